# Not in the paper: UTKFace as a frozen model's embeddings, with a certified release.
version: 1
dataset: utkface
image_size: 98
embedding:
  model: facebook/dinov2-small
  revision: ed25f3a31f01632728cabb09d1542f84ab7b0056
  size: 98
hidden: [64, 64]
training: {epochs: 20, batch_size: 128, optimiser: sgd, learning_rate: 0.01, momentum: 0.9}

methods:
  norm-train: {}
  channel:
    scorer: trees # embeddings get networks by default
    max_advantage: [0.05, 0.08, 0.1, 0.2]
  match: {}
