# The UTKFace study of Zhao et al. 2020, at its stated sizes. Presets choose the attribute to hide.
version: 1
dataset: utkface
image_size: 64
hidden: [256, 512, 1024, 2048] # a Wide ResNet whose output is as wide as the linear filters'
training:
  epochs: 30
  batch_size: 64
  optimiser: sgd
  learning_rate: 0.01
  momentum: 0.9
  decay_every: 10
quantised_codes: 16

methods:
  norm-train: {}
  pca: {components: 2048}
  ppls: {components: 2048}
  plda: {components: 2048}
  alt-up:
    lambda: [0.1, 1, 5]
  max-ent:
    lambda: [0.1, 1, 5]
  grl:
    lambda: [0.1, 1, 5]
  ldp:
    noise: [0.2, 2]
  dpsgd:
    noise: [0.45, 1]

resources:
  seeds_per_job: 1
  gpu: true
  train: {threads: 8, mem_mb: 24000, minutes: 360}
  attack: {threads: 8, mem_mb: 24000, minutes: 240}
