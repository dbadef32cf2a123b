version: 1
description: >-
  The settings that were tried for the celeba preset: seven each for focal and plain entropy, and
  three for each other method.
seeds: 1
experiments:
  celeba-identity:
    use: celeba-small
    focal: {probe_every: null}
    methods:
      no-sanitiser: {kl: [0.003, 0.01, 0.03], reconstruction: 0.0001, beta: 0}
      entropy-vae:
        - {} # the paper's weights
        - {kl: [0.003, 0.01, 0.03], reconstruction: 0.0001, beta: 1}
        - {kl: 0.003, reconstruction: 0.0001, beta: [0.1, 3]}
        - {kl: 0.001, reconstruction: 0.0001, beta: 10}
      focal-entropy:
        - {} # the paper's form: Eq. 10, with β = 1
        - {kl: [0.003, 0.01, 0.03], reconstruction: 0.0001, beta: 1}
        - {kl: 0.003, reconstruction: 0.0001, beta: 0.1}
        - {kl: 0.003, reconstruction: 0.0001, beta: 1, measure: off-centred}
        - {kl: 0.001, reconstruction: 0.0001, beta: 10}
      ml-vae: {style: [1, 3, 10]}
      szabo: {lambda: [0.01, 0.1, 0.04]}
      cycle-vae:
        - {style: [3, 10]}
        - {style: 1, cycle: 1}
      drnet: {lambda: [0.1, 1, 10]}
      lord:
        - {decay: [0.001, 0.0001]}
        - {decay: 0.001, noise: 2}
      d2ae:
        - {lambda: [0.1, 1]}
        - {lambda: 0.1, reconstruction: 15}
