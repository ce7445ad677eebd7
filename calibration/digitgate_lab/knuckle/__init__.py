"""Training and measuring the methods of the knuckle paper."""
