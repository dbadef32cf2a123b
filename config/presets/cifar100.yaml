version: 1
description: >-
  A scaled-down study, and no reproduction: all of CIFAR-100, but as a frozen model's embeddings, with
  small networks and a short schedule, so that it fits two cores. Each protection that has weights
  was given six tries on validation rows, and runs here at two of them. The networks and the schedule
  were chosen with focal entropy in view. It also started from weights that were known to work, and
  its similar classes come from the labels, which is more supervision for the task.
seeds: 3
experiments:
  cifar100-fine_class-embedded:
    use: cifar100-embedded
    selection: {baseline: no-sanitiser}
    methods: # from cifar100-tuning
      alt-up: {lambda: [0.05, 0.1]}
      max-ent: {lambda: [2, 3]}
      kernel-sarl: {lambda: [0.78, 0.8]}
      odr: {lambda: 0.1, prior: [0.015, 0.03]}
      no-sanitiser: {kl: [0.13, 0.2], reconstruction: 0.001, beta: 0}
      entropy-vae:
        - {kl: 0.15, reconstruction: 0.001, beta: 0.1}
        - {kl: 0.1, reconstruction: 0, beta: 0.1}
      focal-entropy: {kl: [0.45, 0.2], reconstruction: 0.001, beta: 3, similar: labels}
      leace: {}
      channel: {scorer: network, max_accuracy: 0.21}
      match: {given: prediction}
