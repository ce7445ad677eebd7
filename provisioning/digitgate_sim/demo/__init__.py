"""`digitgate demo`: the real daemon, on virtual devices."""
