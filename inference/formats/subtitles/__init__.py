"""Subtitles: one segment a cue, so that no text moves to another time."""
