"""Why a model has no solution: the constraints that conflict, and the facts that they came from."""
