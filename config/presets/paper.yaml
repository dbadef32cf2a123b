version: 1
description: Both papers' studies at their stated sizes, with ten seeds.
seeds: 10
experiments:
  adult-gender: {use: adult, sensitive: gender}
  adult-age: {use: adult, sensitive: age}
  adult-education: {use: adult, sensitive: education}
  utkface-age: {use: utkface, sensitive: age}
  utkface-ethnicity: {use: utkface, sensitive: ethnicity}
  cifar100-fine_class: {use: cifar100}
  celeba-identity: {use: celeba}
