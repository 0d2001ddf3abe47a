"""Finds statements that can give one key two values, and an input on which they do."""
