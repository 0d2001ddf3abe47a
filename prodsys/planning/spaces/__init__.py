"""A planning problem as the searches see it: in its ground space, or else in the lifted one."""
