"""A generator of a table's rows: sequential trees, which keep the table's rules."""
