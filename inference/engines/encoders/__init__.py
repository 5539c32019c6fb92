"""Models that read a text and give numbers: vectors, or the scores of a pair."""
