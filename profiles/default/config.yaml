# Applies to every run and overrides `--profile` key by key, so only neutral keys belong here.
cores: all
rerun-triggers: mtime # the keys in the paths already cover params and code
ignore-incomplete: true # outputs appear whole or not at all, so what exists is finished
scheduler: greedy
show-failed-logs: true
quiet: [host, reason] # the reason is always a missing output
