"""Recognising the back of one finger joint, from a camera over a rest."""
