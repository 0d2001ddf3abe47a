"""Conditions and effects to Python functions: the one matcher that every engine uses."""
