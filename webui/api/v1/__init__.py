"""Duiyi's own routes."""
