"""Joins file formats to translation."""
