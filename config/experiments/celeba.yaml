# The focal paper's CelebA study, at its stated sizes.
version: 1
dataset: celeba
sensitive: identity
image_size: 128
hidden: [64, 128, 256, 512]
training:
  epochs: 1300
  batch_size: 200
  optimiser: sgd
  learning_rate: 0.01
  momentum: 0.9
  weight_decay: 0.0001
  decay_every: 600 # the stated 30 would end all learning soon after the pre-training
focal: {latent: 512, stream: 4096, dropout: 0.5, pretraining: 100, burn_in: 400, probe_epochs: 100, probe_every: 100}
quantised_codes: 64
selection: {epoch: accuracy-under-leak}

methods: # Each baseline has the setting that did best at 32 pixels, in celeba-tuning.
  ml-vae: {style: 10}
  szabo: {lambda: 0.1}
  cycle-vae: {}
  drnet: {lambda: 1}
  lord: {noise: 2}
  d2ae: {reconstruction: 15}
  entropy-vae: {kl: 0.002} # the KL is averaged over the 512 dimensions, as for CIFAR-100
  focal-entropy:
    - {kl: 0.002, k: [16, 1, 2, 64]} # Figure 4
    - {kl: 0.002, alpha: [0, 1], beta: 0} # the ablation

resources:
  seeds_per_job: 1
  train: {threads: 4, mem_mb: 48000, minutes: 2880}
  attack: {threads: 16, mem_mb: 48000, minutes: 1440}
