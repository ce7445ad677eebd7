"""One module for each word that follows `digitgate`."""
