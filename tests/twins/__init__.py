"""Slow, obvious twins of the engines, and generators of programs to compare them on."""
