"""Batching and caching. Knows neither languages nor tensors."""
