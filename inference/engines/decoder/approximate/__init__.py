"""Approximate ways to attend to a long background. Each is off unless it is asked for by name."""
