version: 1
description: >-
  A scaled-down study, and no reproduction: 200 of CelebA's identities, with smaller images and
  networks and a short schedule, so that it fits two cores.
seeds: 1
experiments:
  celeba-identity:
    use: celeba
    identities: 200
    image_size: 64
    hidden: [16, 32, 64, 128]
    training: {epochs: 80, batch_size: 100, optimiser: adam, learning_rate: 0.001, decay_every: 70}
    focal: {latent: 32, stream: 256, pretraining: 20, burn_in: 20, probe_epochs: 40, probe_every: 10}
    quantised_codes: 16
    resources:
      train: {threads: 1, mem_mb: 4000, minutes: 60}
      attack: {threads: 1, mem_mb: 4000, minutes: 30}
