"""A program to a packed, propositional task."""
