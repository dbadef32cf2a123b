"""One module per rule, each with a `run` that takes its job's settings."""
