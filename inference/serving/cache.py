"""The in-memory cache of finished work."""

import threading
from collections.abc import Hashable

from cachetools import LRUCache


class PhraseCache:
    def __init__(self, size: int) -> None:
        self._entries: LRUCache[Hashable, str] = LRUCache(size)
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> str | None:
        with self._lock:
            return self._entries.get(key)

    def put(self, key: Hashable, value: str) -> None:
        if self._entries.maxsize:
            with self._lock:
                self._entries[key] = value

    def __len__(self) -> int:
        return len(self._entries)
