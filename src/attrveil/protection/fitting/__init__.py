"""From a table to a protection, with its audit before and after."""
