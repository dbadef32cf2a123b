"""Attacks, bounds and certificates. They see arrays, never a method."""
