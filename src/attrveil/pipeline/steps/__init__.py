"""One module per rule, each with a `run(job)`."""
