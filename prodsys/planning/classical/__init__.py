"""The textbook planners: goal-stack, and partial-order (non-linear) planning."""
