"""Checks of a translation's facts, by rules that need no model."""
