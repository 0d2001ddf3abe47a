"""The global database (working memory): tables of facts, their indexes, and the types of their fields."""
