# Account, partition, GPU type and limits are set under `cluster:` in config/config.yaml.
executor: slurm
jobs: 100
retries: 2 # each with twice the memory and time, up to the limits. Carrying on is no retry.
keep-going: true
latency-wait: 60
slurm-status-command: squeue # sacct hangs on clusters without accounting
slurm-init-seconds-before-status-checks: 10
