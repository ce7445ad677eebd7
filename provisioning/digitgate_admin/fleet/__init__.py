"""The site's end of the link to its doors through an MQTT broker."""
