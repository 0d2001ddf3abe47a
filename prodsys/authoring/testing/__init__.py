"""Runs a program's `test` statements."""
