"""Planning with numeric state variables: what steps do to them, and the heuristics and searches that weigh them."""
