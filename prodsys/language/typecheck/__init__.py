"""Type inference, and the mismatches that it finds."""
