"""Constraint satisfaction problems (CSP) and their optimisation: one integer model, and the solvers behind it."""
