"""A Table with roles becomes a Dataset."""
