"""Local search: simulated annealing over complete assignments, with weights on the constraints that they violate."""
