"""`--update`: keeping the translations that exist, and making only those that are missing or out of date."""
