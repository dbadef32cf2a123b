# The focal paper's CIFAR-100 comparison on a frozen model's embeddings, small enough for two cores.
version: 1
dataset: cifar100
sensitive: fine_class
embedding:
  model: facebook/dinov2-small
  revision: ed25f3a31f01632728cabb09d1542f84ab7b0056
  size: 98
hidden: [256, 128, 128]
training:
  epochs: 12
  batch_size: 200
  optimiser: adam
  learning_rate: 0.001
  weight_decay: 0.0001
  decay_every: 10
focal: {latent: 24, stream: 128, pretraining: 1, burn_in: 3}
quantised_codes: 64
selection: {epoch: accuracy-under-leak, max_leak: 0.04}
aliases: {no-sanitiser: entropy-vae}

methods:
  norm-train: {}

resources:
  seeds_per_job: 1
  train: {threads: 1, mem_mb: 4000, minutes: 60}
  attack: {threads: 1, mem_mb: 4000, minutes: 30}
