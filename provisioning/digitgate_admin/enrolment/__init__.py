"""Giving a person a way in: consent, scans, the card, and a test entry."""
