"""The checks on a batch, before it is released. Each kind of protection lists those it needs."""
