"""Preparing a text for the model and restoring it: masks, splitting, formatting, terms and detection."""
