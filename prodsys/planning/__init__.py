"""Heuristics, the forward planner, validation, and explanations of failure."""
