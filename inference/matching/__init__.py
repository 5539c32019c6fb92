"""Addresses: normalise, parse, compare, index and group."""
