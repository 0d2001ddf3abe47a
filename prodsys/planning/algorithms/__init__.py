"""The searches that need a ground task (lazy alternation, BFWS, partial-expansion A*, lookahead), and stubborn sets."""
