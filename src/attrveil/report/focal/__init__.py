"""The focal paper's tables, figures and claims, for one experiment at a time."""
