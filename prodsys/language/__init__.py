"""Text to checked, immutable statements with source positions."""
