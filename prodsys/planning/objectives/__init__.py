"""Invariants and objectives: checks them in a replay, and compiles them away for the searches."""
