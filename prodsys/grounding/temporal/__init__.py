"""Grounds programs with durations: a classical task to search, and beside it what each move means for a schedule."""
