"""A door's first config."""
