version: 1
source: Made up for this test
distributions: [{number: 1, dataset: adult, sensitive: gender, counts: [[1, 2], [3, 4]]}]
setups: {adult: {hidden: [8]}}
focal:
  source: Made up for this test
  rows: [{table: table-1, dataset: celeba, label: x, task: "1", normal: "1", strong: "1"}]
table_6:
  dataset: adult
  lambdas: [0]
  sweeps: [{sensitive: gender, method: grl, task_accuracy: [[1, 0]], own_adversary_accuracy: [[1, 0]]}]
