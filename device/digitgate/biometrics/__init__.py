"""From a scan to a score: arrays in, arrays out."""
