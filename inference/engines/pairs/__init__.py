"""Classifiers of two texts, such as MGeo."""
