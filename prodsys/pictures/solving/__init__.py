"""Pictures of a constraint model's solutions, and of its conflict."""
