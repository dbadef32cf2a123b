version: 1
description: >-
  Every headline table of both papers, from pixels and at their stated sizes. The images have one
  seed and one setting of each method, so there is no sweep, no ablation and no spread over seeds.
seeds: 1
experiments:
  adult-gender: &adult
    use: adult
    sensitive: gender
    seeds: 10
    only: [norm-train, pca, ppls, plda, alt-up, max-ent, grl, ldp, dpsgd]
  adult-age: {<<: *adult, sensitive: age}
  adult-education: {<<: *adult, sensitive: education}
  utkface-age: &utkface
    use: utkface
    sensitive: age
    methods:
      alt-up: {lambda: 1}
      max-ent: {lambda: 1}
      grl: {lambda: 1}
  utkface-ethnicity: {<<: *utkface, sensitive: ethnicity}
  cifar100-fine_class:
    use: cifar100
    only: [norm-train, max-ent, kernel-sarl, entropy-vae, focal-entropy]
    methods:
      max-ent: {lambda: 2}
      kernel-sarl: {lambda: 0.78}
      focal-entropy: {beta: 1}
  celeba-identity:
    use: celeba
    # d2ae is left out: the paper has no leak for it.
    only: [ml-vae, szabo, cycle-vae, drnet, lord, entropy-vae, focal-entropy]
    methods:
      focal-entropy: {kl: 0.002}
