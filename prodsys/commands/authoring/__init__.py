"""The commands for writing programs."""
