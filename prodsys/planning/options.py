"""The planner's choices by name, apart from the planner so that the command line starts without it."""

HEURISTICS = ("blind", "goal-count", "max", "add", "ff", "lmcut", "file")
ADMISSIBLE = ("blind", "max", "lmcut")
LIFTED_HEURISTICS = ("blind", "goal-count", "file")
