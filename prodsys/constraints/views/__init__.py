"""A solution in the terms of its program: the shapes of its variables, its intervals, its routes and its costs."""
