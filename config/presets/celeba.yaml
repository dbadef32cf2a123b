version: 1
description: >-
  A scaled-down study, and no reproduction: 200 of CelebA's identities, with smaller images and
  networks and a short schedule, so that it fits two cores. Focal entropy's main setting is the
  off-centred entropy, which did better than Eq. 10 on validation rows.
seeds: 1
experiments:
  celeba-identity:
    use: celeba
    identities: 200
    image_size: 32
    hidden: [16, 32, 64]
    training: {epochs: 36, batch_size: 100, optimiser: adam, learning_rate: 0.002, decay_every: 30}
    focal: {latent: 32, stream: 128, dropout: 0.2, pretraining: 9, burn_in: 9, probe_every: 6}
    quantised_codes: 16
    selection: {epoch: accuracy}
    methods:
      entropy-vae: {elbo: 10}
      focal-entropy:
        - {elbo: 10, measure: off-centred, k: [16, 1, 2, 5, 64]}
        - {elbo: 10, measure: off-centred, alpha: [0, 1], beta: 0} # the ablation
        - {elbo: 10, measure: kl, mass: [equation, equal]}
    resources:
      train: {threads: 1, mem_mb: 3000, minutes: 30}
      attack: {threads: 1, mem_mb: 3000, minutes: 30}
