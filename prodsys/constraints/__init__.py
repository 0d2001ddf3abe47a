"""Constraint problems: one intermediate model, and the solvers behind it."""
