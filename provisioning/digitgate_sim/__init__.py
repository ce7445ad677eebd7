"""Virtual devices, synthetic hands and the demo."""
