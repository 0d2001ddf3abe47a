"""Backward chaining: conditions that are true, false or open, evaluated top-down with tabling."""
