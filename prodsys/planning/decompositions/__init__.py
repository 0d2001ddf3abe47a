"""The result of hierarchical planning: the tree, its replay, its files, and the account of a failure."""
