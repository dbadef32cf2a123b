"""What is found of a user's data: its figures, the verdict on them, and their page."""
