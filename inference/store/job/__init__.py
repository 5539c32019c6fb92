"""A job's own database, and what is stored in it."""
