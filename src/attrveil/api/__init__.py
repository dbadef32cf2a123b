"""The commands as Python calls, and as a scikit-learn transformer. They only translate."""
