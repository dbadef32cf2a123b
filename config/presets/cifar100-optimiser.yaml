version: 1
description: >-
  A scaled-down study, and no reproduction: focal entropy with the paper's optimiser and weights, but
  on a frozen model's embeddings of CIFAR-100, with small networks, and for 100 of its 3,000 epochs.
seeds: 1
experiments:
  cifar100-paper-optimiser:
    use: cifar100-embedded
    training: {epochs: 100, optimiser: sgd, learning_rate: 0.01, decay_every: 80}
    focal: {latent: 64, pretraining: 3, burn_in: 13}
    only: [focal-entropy]
    methods:
      focal-entropy: {similar: labels}
