"""Game-tree search: alpha-beta, expectimax and retrograde analysis."""
