"""PDDL to the same `Program` that pddl-lite gives."""
