# The focal paper's CelebA comparison on 200 identities at 32 pixels, small enough for two cores.
version: 1
dataset: celeba
sensitive: identity
identities: 200
image_size: 32
hidden: [16, 32, 64]
training:
  epochs: 36
  batch_size: 100
  optimiser: adam
  learning_rate: 0.002
  weight_decay: 0.0001
  decay_every: 30
focal: {latent: 32, stream: 128, dropout: 0.2, pretraining: 9, burn_in: 9, probe_every: 6}
quantised_codes: 16
selection: {epoch: accuracy-under-leak}
aliases: {no-sanitiser: entropy-vae}

methods:
  norm-train: {}

resources:
  seeds_per_job: 1
  train: {threads: 1, mem_mb: 3000, minutes: 30}
  attack: {threads: 1, mem_mb: 3000, minutes: 30}
