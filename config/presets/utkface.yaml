version: 1
description: >-
  A scaled-down study, and no reproduction: all of UTKFace and all nine methods, but smaller images,
  networks and filters, a short schedule and fewer settings, so that it fits two cores.
seeds: 3
headline_budget: 0.08
experiments:
  utkface-age: &small
    use: utkface
    sensitive: age
    image_size: 32
    hidden: [16, 32, 64]
    training: {epochs: 6, optimiser: adam, learning_rate: 0.002, decay_every: 5}
    methods:
      pca: {components: 64}
      ppls: {components: 64}
      plda: {components: 64}
      alt-up: {lambda: 1}
      max-ent: {lambda: 1}
      grl: {lambda: 1}
      ldp: {noise: 2}
      dpsgd: {noise: 0.45}
    resources:
      train: {threads: 1, mem_mb: 4000, minutes: 30}
      attack: {threads: 1, mem_mb: 4000, minutes: 30}
  utkface-ethnicity:
    <<: *small
    sensitive: ethnicity
  utkface-age-embedded: {use: utkface-embedded, sensitive: age}
  utkface-ethnicity-embedded: {use: utkface-embedded, sensitive: ethnicity}
