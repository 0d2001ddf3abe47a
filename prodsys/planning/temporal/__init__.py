"""The temporal planner. It searches for a sequence of moves, and a timeline gives each its earliest time."""
