version: 1
description: >-
  A scaled-down study, and no reproduction: all of CIFAR-100 from pixels, with the focal paper's
  optimiser and weights, but narrower networks and 16 of its 3,000 epochs, so that it fits two
  cores. It shows whether this path learns, before GPUs are spent on it.
seeds: 1
experiments:
  cifar100-fine_class:
    use: cifar100
    hidden: [32, 64, 128]
    training: {epochs: 16, decay_every: 13}
    focal: {stream: 256, pretraining: 3, burn_in: 3, probe_every: null}
    only: [norm-train, entropy-vae, focal-entropy]
    methods:
      focal-entropy: {beta: 1}
    resources:
      train: {threads: 1, mem_mb: 4000, minutes: 60}
      attack: {threads: 1, mem_mb: 4000, minutes: 30}
