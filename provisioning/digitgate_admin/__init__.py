"""The `digitgate` command."""
