"""The door's rules. Nothing here does I/O or reads a clock."""
