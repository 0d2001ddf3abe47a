"""The machine that runs join plans: expressions and steps over a frame of registers, each a word."""
