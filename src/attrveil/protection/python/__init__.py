"""The commands as Python calls: `audit`, `protect` and `load`."""
