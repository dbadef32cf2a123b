version: 1
description: >-
  Both papers' tables and figures at their stated sizes. The trade-offs paper has its ten seeds. The
  focal paper states no number, and has three.
seeds: 10
experiments:
  adult-gender: &adult
    use: adult
    sensitive: gender
    only: [norm-train, pca, ppls, plda, alt-up, max-ent, grl, ldp, dpsgd]
  adult-age: {<<: *adult, sensitive: age}
  adult-education: {<<: *adult, sensitive: education}
  utkface-age: {use: utkface, sensitive: age}
  utkface-ethnicity: {use: utkface, sensitive: ethnicity}
  cifar100-fine_class: {use: cifar100, seeds: 3}
  celeba-identity: {use: celeba, seeds: 3}
