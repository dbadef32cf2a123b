"""Attacking a table as its recipient sees it: the cells as they are, and not a model's features.

`readings` lists the ways to look at a column, each of which is a clue. `features` turns the clues
that show a sign of the attribute into inputs for the usual attackers. `examine` runs it all.
"""
