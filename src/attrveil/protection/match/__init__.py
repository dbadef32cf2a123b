"""How `match` is fitted on a table of the user, and how it releases one."""
