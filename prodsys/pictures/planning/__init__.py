"""Pictures of plans and schedules."""
