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

methods: # Four weights each draw Figure 3's curves. They span those that did best on embeddings.
  norm-train: {}
  alt-up: {lambda: [1, 0.05, 0.1, 0.3]}
  max-ent: {lambda: [1, 0.3, 2, 3]}
  kernel-sarl: {lambda: [0.5, 0.7, 0.78, 0.8]}
  odr: {lambda: [1, 0.1, 0.3, 3]}
  # The KL is averaged over the 64 dimensions. Under a lighter one, the latent grows without bound.
  entropy-vae: {kl: 0.016}
  focal-entropy: {similar: labels, kl: 0.016, beta: [1, 0.1, 0.3, 3]}

resources:
  seeds_per_job: 1
  train: {threads: 4, mem_mb: 16000, minutes: 1440}
  attack: {threads: 8, mem_mb: 16000, minutes: 240}
