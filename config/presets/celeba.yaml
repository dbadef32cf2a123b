version: 1
description: >-
  A scaled-down study, and no reproduction: 200 of CelebA's identities, with smaller images and
  networks and a short schedule, so that it fits two cores. Focal and plain entropy were given seven
  tries each on validation rows, and run at the best that keeps the latent alive, and at the paper's
  weights. The others had three. Focal entropy has more settings to choose from, since its k is
  swept too. The networks and the schedule were chosen with focal entropy in view.
seeds: 3
experiments:
  celeba-identity:
    use: celeba-small
    selection: {baseline: no-sanitiser}
    methods: # from celeba-tuning
      ml-vae: {style: 10}
      szabo: {lambda: 0.1}
      cycle-vae: {style: 3}
      drnet: {lambda: 1}
      lord: {decay: 0.001, noise: 2}
      d2ae: {lambda: 0.1, reconstruction: 15}
      no-sanitiser: {kl: 0.003, reconstruction: 0.0001, beta: 0}
      entropy-vae:
        - {kl: 0.003, reconstruction: 0.0001, beta: 0.1}
        - {} # the paper's weights
      focal-entropy:
        - {kl: 0.003, reconstruction: 0.0001, measure: off-centred, beta: 1, k: [16, 1, 2, 64]}
        - {kl: 0.003, reconstruction: 0.0001, measure: off-centred, beta: 0, alpha: [0, 1]} # the ablation
        - {} # the paper's form: Eq. 10, with β = 1
