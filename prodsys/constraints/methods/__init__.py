"""The methods that solve a model."""
