version: 1
preset: every-key
seeds: 2
data_dir: null
download: false
gpu: true
cluster: {account: a, partition: p, gpu_partition: g, gpu_model: m}
