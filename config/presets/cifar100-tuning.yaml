version: 1
description: >-
  The settings that were tried for the cifar100 preset, six for each method. Four of focal entropy's
  went on other networks and schedules, and are not repeated here.
seeds: 1
experiments:
  cifar100-fine_class-embedded:
    use: cifar100-embedded
    methods:
      alt-up: {lambda: [0.03, 0.05, 0.1, 0.2, 0.3, 1]}
      max-ent: {lambda: [0.3, 0.5, 1, 2, 3, 10]}
      kernel-sarl: {lambda: [0.3, 0.6, 0.7, 0.75, 0.78, 0.8]}
      odr:
        - {lambda: 0.1, prior: [0.015, 0.03, 0.05, 0.1]}
        - {lambda: 1, prior: [0.02, 0.05]}
      no-sanitiser:
        - {kl: [0.08, 0.13, 0.2], reconstruction: 0.001, beta: 0}
        - {kl: [0.04, 0.07, 0.11], reconstruction: 0, beta: 0}
      entropy-vae:
        - {kl: 0.15, reconstruction: 0.001, beta: [0.1, 1]}
        - {kl: 0.08, reconstruction: 0.001, beta: 0.3}
        - {kl: [0.06, 0.1], reconstruction: 0, beta: 0.1}
        - {kl: 0.05, reconstruction: 0, beta: 0.3}
      focal-entropy: {kl: [0.2, 0.45], reconstruction: 0.001, beta: 3, similar: labels}
