# Snakemake decides what to run, and DVC versions the results. Outputs persist, so that a stage
# redoes only the jobs whose keys changed.
vars:
  - config/config.yaml:preset

stages:
  # The later stages depend on the very keys that name Snakemake's outputs. Those cover code
  # wherever it is installed, which no list of files here could.
  keys:
    cmd: snakemake keys
    always_changed: true
    params:
      - config/config.yaml:
      - config/presets/${preset}.yaml:
      - config/experiments/adult.yaml:
      - config/experiments/celeba.yaml:
      - config/experiments/cifar100.yaml:
      - config/experiments/cifar100-embedded.yaml:
      - config/experiments/utkface.yaml:
      - config/experiments/utkface-embedded.yaml:
    outs:
      - results/keys

  data:
    cmd: snakemake data
    deps:
      - results/keys/data.txt
    outs:
      - results/data: {persist: true}

  train:
    cmd: snakemake train attack
    deps:
      - results/keys/train.txt
      - results/data
    outs:
      - results/models: {persist: true}
      - results/attacks: {persist: true}

  report:
    cmd: snakemake all
    deps:
      - results/keys/report.txt
      - results/attacks
    outs:
      - reports/${preset}/index.html: {persist: true, cache: false}
      - reports/${preset}/results.csv: {persist: true, cache: false}
      - reports/${preset}/groups.csv: {persist: true, cache: false}
      - reports/${preset}/attackers.csv: {persist: true, cache: false}
      - reports/${preset}/provenance.json: {persist: true, cache: false}
      - reports/${preset}/figures: {persist: true, cache: false}
      - reports/${preset}/tables: {persist: true, cache: false}
    metrics:
      - reports/${preset}/metrics: {persist: true, cache: false}

plots:
  - privacy-utility:
      template: scatter
      x: attack_accuracy
      y:
        reports/${preset}/results.csv: task_accuracy
      title: Task accuracy against the fresh attack's accuracy
  - reports/${preset}/figures/privacy-utility.png
