"""Turns conditions, expressions and effects into plans for the machine. No Python source is ever made."""
