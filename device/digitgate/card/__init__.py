"""DESFire over a bytes-in, bytes-out link, and the signed record that a card carries."""
