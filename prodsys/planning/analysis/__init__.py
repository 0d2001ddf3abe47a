"""What can be proved of a task without search: mutexes and unreachable goals."""
