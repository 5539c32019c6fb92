"""Learned scorers of two addresses."""
