"""The formatter: one layout for pddl-lite."""
