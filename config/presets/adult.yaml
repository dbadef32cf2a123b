version: 1
description: The trade-offs paper's whole Adult study, with its networks, epochs and ten seeds.
seeds: 10
experiments:
  adult-gender: {use: adult, sensitive: gender}
  adult-age: {use: adult, sensitive: age}
  adult-education: {use: adult, sensitive: education}
