version: 1
description: >-
  A scaled-down study, and no reproduction: all of CIFAR-100, but as a frozen model's embeddings, with
  small networks, a short schedule and few settings, so that it fits two cores. Focal entropy's weights
  were chosen on validation rows. Plain entropy has two settings, and the baselines one or two.
seeds: 3
experiments:
  cifar100-fine_class-embedded:
    use: cifar100
    embedding:
      model: facebook/dinov2-small
      revision: ed25f3a31f01632728cabb09d1542f84ab7b0056
      size: 98
    hidden: [256]
    training: {epochs: 10, batch_size: 200, optimiser: adam, learning_rate: 0.001, decay_every: 8, augment: false}
    focal: {latent: 24, stream: 128, pretraining: 1, burn_in: 3, probe_epochs: 6, probe_every: null}
    methods:
      alt-up: {lambda: [0.5, 0.1]}
      max-ent: {lambda: [1, 10]}
      kernel-sarl: {lambda: [0.5, 0.8]}
      odr: {lambda: 1}
      entropy-vae: {elbo: 10, beta: [3, 0.3]}
      focal-entropy: {elbo: 10, beta: 3}
      leace: {}
      channel: {scorer: network, max_accuracy: 0.21}
      match: {given: prediction}
    resources:
      train: {threads: 1, mem_mb: 4000, minutes: 30}
      attack: {threads: 1, mem_mb: 4000, minutes: 30}
