"""A scanner and a reader to work with, and the person in front of them."""
