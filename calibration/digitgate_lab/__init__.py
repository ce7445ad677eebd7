"""Training, thresholds, evaluation and benchmarks."""
