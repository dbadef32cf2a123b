# Snakemake decides what to run, and DVC versions a copy of the results. Never list Snakemake's own
# folders as outputs: `dvc exp run` would delete whatever in them DVC has not yet seen.
#
# Every stage always runs, and costs seconds if Snakemake finds nothing to do. Otherwise DVC would
# miss a forced job, and `dvc repro --dry` would fail on inputs that do not exist yet.
vars:
  - config/config.yaml:preset

stages:
  # Records the settings, and the keys that name Snakemake's outputs.
  keys:
    cmd: snakemake keys
    always_changed: true
    params:
      - config/config.yaml:
      - config/presets/${preset}.yaml:
      - config/experiments/adult.yaml:
      - config/experiments/celeba.yaml:
      - config/experiments/celeba-small.yaml:
      - config/experiments/cifar100.yaml:
      - config/experiments/cifar100-embedded.yaml:
      - config/experiments/utkface.yaml:
      - config/experiments/utkface-embedded.yaml:
    outs:
      - results/keys

  data:
    cmd: snakemake version_data
    always_changed: true
    deps:
      - results/keys/data.txt
    outs:
      - results/versioned/data

  train:
    cmd: snakemake version_train
    always_changed: true
    deps:
      - results/keys/train.txt
      - results/versioned/data
    outs:
      - results/versioned/train

  report:
    cmd: snakemake all
    always_changed: true
    deps:
      - results/keys/report.txt
      - results/versioned/train
    outs:
      - reports/${preset}/index.html: {persist: true, cache: false}
      - reports/${preset}/results.csv: {persist: true, cache: false}
      - reports/${preset}/groups.csv: {persist: true, cache: false}
      - reports/${preset}/attackers.csv: {persist: true, cache: false}
      - reports/${preset}/provenance.json: {persist: true, cache: false}
      - reports/${preset}/summary.json: {persist: true, cache: false}
      - reports/${preset}/figures: {persist: true, cache: false}
      - reports/${preset}/tables: {persist: true, cache: false}
    metrics:
      - reports/${preset}/metrics: {persist: true, cache: false}

plots:
  - privacy-utility:
      template: workflow/report/by-method.json
      x: attack_accuracy
      y:
        reports/${preset}/results.csv: task_accuracy
      title: Task accuracy against the fresh attack's accuracy
  - reports/${preset}/figures/privacy-utility.png
