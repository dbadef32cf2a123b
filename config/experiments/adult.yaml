# The Adult study of Zhao et al. 2020. Presets choose the attribute to hide.
version: 1
dataset: adult
hidden: [64, 64]
training:
  epochs: 40
  batch_size: 128
  optimiser: sgd
  learning_rate: 0.001
  momentum: 0.9
quantised_codes: 16

methods:
  norm-train: {}
  pca: {}
  ppls: {}
  plda: {}
  alt-up:
    lambda: [0.1, 1, 5]
  max-ent:
    lambda: [0.1, 1, 5]
  grl:
    lambda: [0.1, 1, 5]
  ldp:
    noise: [0.5, 5]
  dpsgd:
    noise: [0.45, 4]
  leace: {}
  fare:
    max_advantage: &budgets [0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4]
  channel:
    codes: [null, 8] # the predicted class, and a graded score
    max_advantage: *budgets
  match: {}

resources:
  seeds_per_job: 10
  gpu: true
  train: {threads: 1, mem_mb: 3000, minutes: 30}
  attack: {threads: 1, mem_mb: 3000, minutes: 30}
