"""What commands share: options, output and prompts. Importing it loads nothing but click."""
