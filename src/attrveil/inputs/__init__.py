"""From a user's own table, embeddings or images to a Dataset."""
