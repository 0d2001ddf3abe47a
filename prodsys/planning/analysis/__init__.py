"""What can be proved of a task without search: mutexes, stubborn sets and unreachable goals."""
