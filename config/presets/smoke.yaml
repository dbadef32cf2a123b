version: 1
description: A few steps of every method of the paper preset, at full size, to learn what it costs.
seeds: 1
rehearses: paper
