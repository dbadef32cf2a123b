"""What a protection keeps on disk: its folder, and its secret key."""
