"""Strata whose recursion passes through aggregates.

`lifting` gives each such aggregate a relation of its own. `skeleton` drops the values that aggregates compute, which
leaves plain Datalog for what may depend on what. `graph` works out the values in that order, and `cycles` where there
is none. `evaluator` joins these to DRed, and `reasons` serves explanations.
"""
