version: 1
dataset: adult
sensitive: gender
max_rows: 1000
hidden: [8]
training:
  {epochs: 3, batch_size: 8, optimiser: adam, learning_rate: 0.1, momentum: 0.5, weight_decay: 0, decay_every: 2, augment: false}
quantised_codes: 4
methods:
  norm-train: {}
  leace: {}
  grl: {lambda: 1}
  alt-up: {lambda: 1}
  max-ent: {lambda: 1, objective: [entropy, both]}
  pca: {components: 2}
  ppls: {components: 2, lambda: 1}
  plda: {components: 2, ridge: 0.1}
  ldp: {noise: 1, clip: 1}
  dpsgd: {noise: 1, clip: 1, delta: 0.001}
  fare: {max_advantage: 0.1, max_leaves: 4}
  channel: {max_advantage: [0.1, 0.2], max_accuracy: 0.7, codes: [null, 4], folds: 2, scorer: [trees, network]}
  focal-entropy: {similar: labels}
resources:
  seeds_per_job: 1
  gpu: false
  train: &needs {threads: 1, mem_mb: 100, minutes: 1}
  attack: *needs
  embed: *needs
