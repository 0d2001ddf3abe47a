"""The `prodsys` command: arguments to calls, and results to the terminal."""
