"""One module per source of data, each giving the same Dataset."""
