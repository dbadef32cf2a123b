# Override any of these with `--config key=value`. docs/config.md lists every key.
version: 1
preset: quick # a file in config/presets/
seeds: null # null: as many as the preset says
data_dir: null # a folder with your own copies of the data
download: false # true: fetch Adult from UCI instead of using the packaged copy
gpu: true # false: never ask for or use a GPU

# For `--profile slurm`. null leaves the choice to Slurm.
cluster:
  account: null
  partition: null
  gpu_partition: null
  gpu_model: null
  max_minutes: null # only if your account's limits are below the partition's
  max_mem_mb: null
