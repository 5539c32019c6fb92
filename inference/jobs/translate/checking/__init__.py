"""The kind of job that judges a table of translations that were made anywhere."""
