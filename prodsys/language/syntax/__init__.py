"""Text to parse trees: the lexer, the LALR driver and their error hints."""
