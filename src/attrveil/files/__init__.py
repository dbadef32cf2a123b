"""Any format becomes a Table, and a Table any format. Nothing else knows how files are saved."""
