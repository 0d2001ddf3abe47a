"""The interactive prompt over a live engine."""
