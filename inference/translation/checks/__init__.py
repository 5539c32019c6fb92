"""Judging a model's output, with one check a file."""
