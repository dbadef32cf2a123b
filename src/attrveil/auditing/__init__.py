"""Does it leak? A table is attacked as its recipient sees it, and not as a model's features.

`cells` lists the ways to look at a column, each of which is a reading. `features` turns those that
show a sign of the attribute into inputs for the usual attackers. `examination` runs it all.
"""
