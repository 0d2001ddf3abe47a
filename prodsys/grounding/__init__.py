"""Grounding: a program to a packed, propositional task."""
