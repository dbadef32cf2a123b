version: 1
description: >-
  A scaled-down study: all of Adult with the trade-offs paper's networks and epochs, but two seeds
  for its ten, fewer settings, and only a few methods on age and education.
seeds: 2
experiments:
  adult-gender:
    use: adult
    sensitive: gender
    methods:
      max-ent: {lambda: 1}
      ldp: {noise: 5}
      dpsgd: {noise: 0.45}
      channel: {codes: null}
  adult-age:
    use: adult
    sensitive: age
    only: [grl, channel, match]
    methods: &few
      grl: {lambda: 1}
      channel: {codes: null}
  adult-education:
    use: adult
    sensitive: education
    only: [grl, channel, match]
    methods: *few
