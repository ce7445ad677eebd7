"""The door as an OSDP reader, for a site whose access panel makes the decisions."""
