"""The state spaces of a planning problem, ground and lifted."""
