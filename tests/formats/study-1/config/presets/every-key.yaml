version: 1
description: Each key of format 1.
seeds: 3
tolerance: {task_accuracy: 0.01, own_adversary_accuracy: 0.05}
headline_budget: 0.1
experiments:
  table: {use: table}
  own:
    use: table
    only: [grl]
    dataset: ../protection-1/rows.csv
    sensitive: sex
    target: repaid
    id: client
    drop: [height]
    pool: ["A,B"]
    leave_out: [C]
    label_table: null
  faces:
    dataset: celeba
    sensitive: identity
    image_size: 32
    identities: 200
    embedding: {model: facebook/dinov2-small, revision: main, size: 98}
    focal: {latent: 8, stream: 16, dropout: 0.1, pretraining: 1, burn_in: 1, probe_epochs: 2, probe_every: 2}
    methods:
      entropy-vae: {elbo: 1, alpha: 1, beta: 1}
      focal-entropy:
        - {elbo: 1, alpha: 1, beta: 1, similar: [on-the-fly, pretrained], k: 4}
        - {mass: [equation, equal], measure: [kl, off-centred]}
      kernel-sarl: {lambda: 0.5, landmarks: 100}
      odr: {lambda: 1, prior: 0.1, growth: 2}
      ml-vae: {group: 5, style: 1}
