"""The door on this machine: its status, a live view, and the way in for SSH."""
