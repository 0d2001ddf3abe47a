"""Compiles conditions, expressions and effects to Python functions."""
