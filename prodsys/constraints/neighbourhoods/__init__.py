"""Large neighbourhood search: solve a part of the best solution again, and keep the rest."""
