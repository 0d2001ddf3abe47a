"""The positions that a search moves through: of a Python game, of a program, or of its ground form."""
