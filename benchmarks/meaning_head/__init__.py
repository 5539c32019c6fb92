"""Fits the heads of the check of meaning."""
