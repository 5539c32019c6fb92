"""The tuned engine for decoder-only models."""
