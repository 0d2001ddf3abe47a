"""Hierarchical task network planning: progression on the compiled matcher, with no grounding."""
