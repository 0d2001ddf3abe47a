"""Planning without grounding: the lifted state space, its heuristics, and the searches that take turns in it."""
