"""One self-contained HTML page, with the same figures as JSON beside it."""
