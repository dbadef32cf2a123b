version: 1
description: The settings that were tried for the celeba preset, three for each method.
seeds: 1
experiments:
  celeba-identity:
    use: celeba-small
    focal: {probe_every: null}
    methods:
      no-sanitiser: {kl: [0.003, 0.01, 0.03], reconstruction: 0.0001, beta: 0}
      entropy-vae:
        - {kl: [0.003, 0.01], reconstruction: 0.0001, beta: 0.1}
        - {kl: 0.003, reconstruction: 0.0001, beta: 1}
      focal-entropy:
        - {kl: 0.01, reconstruction: 0.0001, beta: 0.1, measure: [kl, off-centred]}
        - {kl: 0.003, reconstruction: 0.0001, beta: 1, measure: off-centred}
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
