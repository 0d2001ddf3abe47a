"""Bridges to other tools: PDDL export, a unified-planning engine, and a Pygments lexer."""
