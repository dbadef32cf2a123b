# The focal paper's CIFAR-100 study, at its stated sizes.
version: 1
dataset: cifar100
sensitive: fine_class
image_size: 32
hidden: [64, 128, 256, 512]
training:
  epochs: 3000
  batch_size: 200
  optimiser: sgd
  learning_rate: 0.01
  momentum: 0.9
  weight_decay: 0.0001
  decay_every: 1200 # the stated 30 would end all learning within 200 epochs
  augment: true
focal: {latent: 64, stream: 512, dropout: 0.2, pretraining: 100, burn_in: 400, probe_epochs: 100, probe_every: 200}
quantised_codes: 64
selection: {epoch: accuracy-under-leak, max_leak: 0.04}
aliases: {no-sanitiser: entropy-vae}

methods: # The last setting of each did best on the embeddings, in cifar100-tuning.
  norm-train: {}
  alt-up: {lambda: [1, 0.1, 0.3, 3, 0.05]}
  max-ent: {lambda: [1, 0.1, 0.3, 3, 2]}
  kernel-sarl: {lambda: [0.5, 0, 0.7, 0.8, 0.78]}
  odr:
    - lambda: [1, 0.1, 0.3, 3]
    - {lambda: 0.1, prior: 0.015}
  no-sanitiser:
    - beta: 0
    - {kl: [0.04, 0.08, 0.2, 0.13], reconstruction: 0.001, beta: 0}
  entropy-vae:
    - beta: [1, 0.1, 0.3, 3]
    - {kl: 0.15, reconstruction: 0.001, beta: 0.1}
  focal-entropy:
    - {similar: labels, beta: [1, 0.1, 0.3, 3]}
    - {similar: labels, kl: 0.45, reconstruction: 0.001, beta: 3}

resources:
  seeds_per_job: 1
  train: {threads: 4, mem_mb: 16000, minutes: 1440}
  attack: {threads: 8, mem_mb: 16000, minutes: 240}
