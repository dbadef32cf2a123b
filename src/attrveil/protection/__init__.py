"""Auditing, protecting and releasing a user's own data."""
