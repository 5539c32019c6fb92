"""Engines that run in other processes: starting, pooling and supervising them."""
