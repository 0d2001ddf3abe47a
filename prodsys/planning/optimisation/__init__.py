"""Plans for a program with invariants or an objective, and says which of them leave it without a plan."""
