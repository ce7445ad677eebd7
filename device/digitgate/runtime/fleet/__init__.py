"""The door's link to an MQTT broker."""
