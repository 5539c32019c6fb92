"""Joins tables to address matching, as stored work."""
