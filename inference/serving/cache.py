"""The cache of finished work: the most recent in memory, and more on disk or in Redis."""

import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from cachetools import LRUCache

from inference.core import metrics
from inference.core.settings import Settings
from inference.store.erasures import ErasureWatch
from inference.store.phrases import CACHE_FILE, DiskPhrases


class Tier(Protocol):
    """The second level of the cache. When it fails, it has nothing and keeps nothing."""

    name: str
    # How long phrases are gathered for one write.
    write_seconds: float

    def get(self, keys: Sequence[bytes]) -> dict[bytes, str]: ...

    def put(self, phrases: Mapping[bytes, str]) -> None: ...

    def forget(self, keys: Sequence[bytes]) -> None: ...

    def has_news(self) -> bool:
        """Whether a server with another home has erased something since the last call."""

    def close(self) -> None: ...


def second_tier(settings: Settings) -> Tier | None:
    if settings.redis:
        from inference.store.redis_phrases import RedisPhrases

        return RedisPhrases(settings.redis)
    return DiskPhrases(settings.data_folder / CACHE_FILE, settings.disk_cache_mb) if settings.disk_cache_mb else None


class PhraseCache:
    def __init__(
        self, size: int, tier: Tier | None = None, name: str = "translation", home: Path | None = None
    ) -> None:
        """`name` says in the metrics what is cached. What any process erases under `home` leaves memory too."""
        self._tier, self._name = tier, name
        self._erasures = ErasureWatch(home) if home else None
        self._entries: LRUCache[bytes, str] = LRUCache(size)
        self._unwritten: dict[bytes, str] = {}
        self._being_written: dict[bytes, str] = {}
        self._lock, self._write_lock = threading.Lock(), threading.Lock()
        self._writer: threading.Timer | None = None

    def recent(self, keys: Sequence[bytes]) -> dict[bytes, str]:
        """What memory alone holds."""
        with self._lock:
            self._follow_erasures()
            found = {key: self._entries[key] for key in keys if key in self._entries}
            for pending in filter(None, (self._being_written, self._unwritten)):
                found |= {key: pending[key] for key in keys if key in pending}
            return found

    def _follow_erasures(self) -> None:
        """Empty the memory after an erasure, since nothing says which phrases were erased.

        The second tier still has the others.
        """
        if any([source.has_news() for source in (self._erasures, self._tier) if source]):  # noqa: C419 - asks both
            self._entries.clear()
            self._unwritten.clear()

    def get(self, keys: Sequence[bytes]) -> dict[bytes, str]:
        started = time.monotonic()
        found = self.recent(keys)
        self._count("memory", len(found))
        if self._tier and (missing := [key for key in keys if key not in found]):
            stored = self._tier.get(missing)
            self._count(self._tier.name, len(stored))
            self._remember(stored)
            found |= stored
        self._count("miss", len(keys) - len(found))
        metrics.STAGE_SECONDS.labels(self._name, "cache").observe(time.monotonic() - started)
        return found

    def _count(self, level: str, count: int) -> None:
        metrics.CACHE_LOOKUPS.labels(self._name, level).inc(count)

    def put(self, entries: Mapping[bytes, str]) -> None:
        """The second tier gets them a moment later, on another thread, so that no caller waits for it."""
        self._remember(entries)
        with self._lock:
            if self._tier and entries:
                self._unwritten.update(entries)
                if not self._writer:
                    self._writer = threading.Timer(self._tier.write_seconds, self.flush)
                    self._writer.daemon = True
                    self._writer.start()

    def flush(self) -> None:
        with self._write_lock:
            with self._lock:
                self._follow_erasures()
                if self._writer:
                    self._writer.cancel()
                self._being_written, self._unwritten, self._writer = self._unwritten, {}, None
            if self._tier and self._being_written:
                self._tier.put(self._being_written)
            self._being_written = {}

    def _remember(self, entries: Mapping[bytes, str]) -> None:
        with self._lock:
            self._follow_erasures()
            if self._entries.maxsize:
                self._entries.update(entries)

    def forget(self, keys: Sequence[bytes]) -> None:
        """Drop answers that have turned out to be wrong."""
        with self._write_lock:
            with self._lock:
                for key in keys:
                    self._entries.pop(key, None)
                    self._unwritten.pop(key, None)
            if self._tier and keys:
                self._tier.forget(keys)

    def close(self) -> None:
        self.flush()
        if self._tier:
            self._tier.close()

    def __len__(self) -> int:
        return len(self._entries)
