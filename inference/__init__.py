"""Duiyi as a library. Internal: the promised import is `duiyi`."""
