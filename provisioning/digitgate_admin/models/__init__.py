"""A site's recognition models, from signing to retirement."""
