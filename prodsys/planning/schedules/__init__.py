"""Plans in time, as data: their schedules, their replay, and what their steps touch."""
