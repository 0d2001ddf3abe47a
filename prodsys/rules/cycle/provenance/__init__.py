"""What an engine remembers of how its facts came about, and for how long."""
