"""Formats that cannot be patched. They are turned into one that can, and come back as that."""
