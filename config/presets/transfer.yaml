version: 1
description: >-
  What else each release is good for. On all of Adult, every method is fitted for income, and one
  probe then asks its release for other targets. It has three seeds, and is in neither paper.
seeds: 3
experiments:
  adult-gender: &transfer
    use: adult
    sensitive: gender
    other_targets: [over-35, degree, over-40-hours, private-sector, married]
    only: [unprotected, grl, leace, fare, channel, match]
    selection: {baseline: unprotected}
    methods:
      unprotected: {}
      grl: {lambda: 1}
      fare: {max_advantage: [0.05, 0.2]}
      channel: {codes: 8, max_advantage: [0.05, 0.2]}
  adult-age:
    <<: *transfer
    sensitive: age
    other_targets: [degree, over-40-hours, private-sector, married]
  adult-education:
    <<: *transfer
    sensitive: education
    other_targets: [over-35, over-40-hours, private-sector, married]
