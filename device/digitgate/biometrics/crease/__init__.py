"""The default method: the creases of four fingers, as the signs of three line filters."""
