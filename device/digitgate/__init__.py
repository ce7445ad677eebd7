"""What runs at the door."""
