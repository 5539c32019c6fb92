"""The check of meaning: an encoder aligns a source with its translation, and a small head weighs what is left over."""
