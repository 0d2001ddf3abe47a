"""Numeric state variables: fields that the rest of their fact determines, kept as numbers in a packed state.

`dependencies` finds them, `extraction` takes them out of the program, `arithmetic` grounds what is computed from them
into `terms`, with decimals as `amounts`, and `influence` tells the relaxation which steps
may make a comparison hold.
"""
