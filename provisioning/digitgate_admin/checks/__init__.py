"""What `digitgate doctor` and `digitgate door test` look at."""
