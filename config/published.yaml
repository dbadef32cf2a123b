# Published figures. None of these was computed here.
version: 1
source: >-
  Han Zhao, Jianfeng Chi, Yuan Tian and Geoffrey J. Gordon, "Trade-offs and Guarantees of
  Adversarial Representation Learning for Information Obfuscation", NeurIPS 2020

distributions:
  - {number: 1, dataset: adult, sensitive: gender, counts: [[20988, 9539], [13026, 1669]]}
  - {number: 2, dataset: adult, sensitive: age, counts: [[18042, 2473], [15972, 8735]]}
  - {number: 3, dataset: adult, sensitive: education, counts: [[20447, 4248], [13567, 6960]]}
  - {number: 4, dataset: utkface, sensitive: ethnicity, counts: [[5477, 4601], [6914, 6713]]}
  - {number: 5, dataset: utkface, sensitive: age, counts: [[6889, 8218], [5502, 3096]]}

# An experiment is at the paper's scale if it has these values. Where the paper is silent, they are
# our reading of it. A report also lists other `study.seeds`, and other `settings` of a method.
setups:
  adult:
    study: {seeds: 10}
    selection: {epoch: accuracy}
    max_rows: null
    hidden: [64, 64]
    training:
      epochs: 40
      batch_size: 128
      optimiser: sgd
      learning_rate: 0.001
      momentum: 0.9
      weight_decay: 0
      decay_every: null
  utkface:
    study: {seeds: 10}
    selection: {epoch: accuracy}
    max_rows: null
    image_size: 64
    hidden: [256, 512, 1024, 2048]
    training:
      epochs: 30
      batch_size: 64
      optimiser: sgd
      learning_rate: 0.01
      momentum: 0.9
      weight_decay: 0
      decay_every: 10
      augment: false
    methods:
      pca: {components: 2048}
      ppls: {components: 2048}
      plda: {components: 2048}
  cifar100:
    max_rows: null
    image_size: 32
    training: &focal-training
      epochs: 3000
      batch_size: 200
      optimiser: sgd
      learning_rate: 0.01
      momentum: 0.9
      weight_decay: 0.0001
      decay_every: 30
    focal: {dropout: 0.2, probe_epochs: 100}
    settings:
      entropy-vae: &weights {elbo: 1, kl: null, reconstruction: null, alpha: 1, beta: 1}
      focal-entropy: {<<: *weights, measure: kl, mass: equation, similar: labels}
  celeba:
    max_rows: null
    image_size: 128
    identities: null
    hidden: [64, 128, 256, 512]
    training: {<<: *focal-training, epochs: 1300}
    focal: {latent: 512, stream: 4096, dropout: 0.5, pretraining: 100, probe_epochs: 100}
    settings:
      entropy-vae: *weights
      focal-entropy: {<<: *weights, measure: kl, mass: equation}

focal:
  source: '"Learning Private Representations with Focal Entropy", an anonymous submission'
  rows:
    - {table: table-1, dataset: cifar100, label: Roy and Boddeti 2019, task: "0.71", normal: "0.16"}
    - {table: table-1, dataset: cifar100, label: Sadeghi et al. 2019, task: "0.80", normal: "0.16"}
    - {table: table-1, dataset: cifar100, label: Focal entropy, task: "0.82", normal: "0.16"}
    - {table: table-1, dataset: celeba, label: Szabo et al. 2018, normal: "0.09"}
    - {table: table-1, dataset: celeba, label: Harsh Jha et al. 2018, normal: "0.14"}
    - {table: table-1, dataset: celeba, label: Denton and Birodkar 2017, normal: "0.03"}
    - {table: table-1, dataset: celeba, label: Gabbay and Hoshen 2020, normal: "< 0.01"}
    - {table: table-1, dataset: celeba, label: Bouchacourt et al. 2018, task: "0.88", normal: "0.178"}
    - {table: table-1, dataset: celeba, label: Liu et al. 2015, task: "0.873"}
    - {table: table-1, dataset: celeba, label: Zhang et al. 2014, task: "0.854"}
    - {table: table-1, dataset: celeba, label: Liu et al. 2018, task: "0.878"}
    - {table: table-1, dataset: celeba, label: Focal entropy, task: "0.90", normal: "< 0.01"}
    - {table: table-2, dataset: cifar100, label: Plain entropy, task: "0.70", normal: "0.16"}
    - {table: table-2, dataset: cifar100, label: Focal entropy, task: "0.82", normal: "0.16"}
    - {table: table-2, dataset: celeba, label: Plain entropy, task: "0.90", normal: "0.061"}
    - {table: table-2, dataset: celeba, label: Focal entropy, task: "0.90", normal: "< 0.01"}
    - {table: table-3, dataset: celeba, label: Focal entropy, task: "0.90", normal: "0.007", strong: "0.009"}
    - {table: ablation, dataset: celeba, label: Reconstruction, task: "0.88"}
    - {table: ablation, dataset: celeba, label: Reconstruction and predictors, task: "0.91", normal: "0.751"}
    - {table: ablation, dataset: celeba, label: All, task: "0.90", normal: "< 0.01"}

table_6:
  dataset: adult
  lambdas: [0, 0.1, 1, 5]
  sweeps: # [mean, standard deviation] over ten seeds, at each λ
    - sensitive: gender
      method: alt-up
      task_accuracy: [[0.8501, 0.0010], [0.8496, 0.0013], [0.8483, 0.0010], [0.8456, 0.0014]]
      own_adversary_accuracy: [[0.7408, 0.0096], [0.6682, 0.0026], [0.6627, 0.0021], [0.6737, 0.0005]]
    - sensitive: gender
      method: grl
      task_accuracy: [[0.8501, 0.0010], [0.8465, 0.0017], [0.8449, 0.0010], [0.8387, 0.0019]]
      own_adversary_accuracy: [[0.7408, 0.0096], [0.6677, 0.0060], [0.6677, 0.0039], [0.6764, 0.0054]]
    - sensitive: gender
      method: max-ent
      task_accuracy: [[0.8501, 0.0010], [0.8450, 0.0038], [0.8411, 0.0055], [0.7891, 0.0449]]
      own_adversary_accuracy: [[0.7408, 0.0096], [0.6928, 0.0084], [0.6897, 0.0038], [0.5695, 0.1679]]
    - sensitive: age
      method: alt-up
      task_accuracy: [[0.8467, 0.0011], [0.8468, 0.0009], [0.8472, 0.0011], [0.8451, 0.0008]]
      own_adversary_accuracy: [[0.7190, 0.010], [0.6516, 0.0038], [0.5422, 0.0133], [0.5573, 0.0438]]
    - sensitive: age
      method: grl
      task_accuracy: [[0.8467, 0.0011], [0.8444, 0.0009], [0.8445, 0.0012], [0.8422, 0.0013]]
      own_adversary_accuracy: [[0.7190, 0.010], [0.6486, 0.0067], [0.5361, 0.0134], [0.5381, 0.0133]]
    - sensitive: age
      method: max-ent
      task_accuracy: [[0.8467, 0.0011], [0.8379, 0.0056], [0.8194, 0.0345], [0.7795, 0.0406]]
      own_adversary_accuracy: [[0.7190, 0.0100], [0.6633, 0.0669], [0.6201, 0.0820], [0.5400, 0.0316]]
    - sensitive: education
      method: alt-up
      task_accuracy: [[0.8494, 0.0008], [0.8498, 0.0004], [0.8497, 0.0012], [0.8494, 0.0015]]
      own_adversary_accuracy: [[0.7088, 0.0080], [0.6062, 0.0108], [0.6044, 0.0145], [0.5462, 0.0358]]
    - sensitive: education
      method: grl
      task_accuracy: [[0.8494, 0.0008], [0.8525, 0.0010], [0.8518, 0.0007], [0.8500, 0.0013]]
      own_adversary_accuracy: [[0.7088, 0.0080], [0.6082, 0.0119], [0.6015, 0.0154], [0.5528, 0.0260]]
    - sensitive: education
      method: max-ent
      task_accuracy: [[0.8494, 0.0008], [0.8365, 0.0033], [0.8253, 0.0376], [0.8087, 0.0468]]
      own_adversary_accuracy: [[0.7088, 0.0080], [0.5790, 0.0383], [0.5484, 0.0001], [0.5386, 0.0305]]
