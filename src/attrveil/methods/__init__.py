"""One module per method: `alt-up` is the Method defined in `alt_up.py`."""
