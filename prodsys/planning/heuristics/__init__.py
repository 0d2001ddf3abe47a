"""Heuristics for ground tasks."""
