"""Finding events, and showing them."""
