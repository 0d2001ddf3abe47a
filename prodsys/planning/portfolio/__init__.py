"""The default planner on a ground task: several searches that take turns."""
