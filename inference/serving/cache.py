"""The cache of finished work: the most recent in memory, and more on disk or in Redis."""

import threading
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Protocol

from inference.core import metrics
from inference.core.settings import Settings
from inference.store.phrases import DiskPhrases


class Tier(Protocol):
    """When it fails, it has nothing and keeps nothing."""

    name: str
    # How long phrases are gathered for one write.
    write_seconds: float

    def get(self, keys: Sequence[bytes]) -> dict[bytes, str]: ...

    def put(self, phrases: Mapping[bytes, str]) -> None: ...

    def close(self) -> None: ...


def second_tier(settings: Settings) -> Tier | None:
    if settings.redis:
        from inference.store.redis_phrases import RedisPhrases

        return RedisPhrases(settings.redis)
    return (
        DiskPhrases(settings.data_folder / "cache.sqlite", settings.disk_cache_mb) if settings.disk_cache_mb else None
    )


class PhraseCache:
    def __init__(self, size: int, tier: Tier | None = None, name: str = "translation") -> None:
        """`name` says in the metrics what is cached."""
        self._size, self._tier, self._name = size, tier, name
        self._entries: OrderedDict[bytes, str] = OrderedDict()
        self._unwritten: dict[bytes, str] = {}
        self._being_written: dict[bytes, str] = {}
        self._lock, self._write_lock = threading.Lock(), threading.Lock()
        self._writer: threading.Timer | None = None

    def recent(self, keys: Sequence[bytes]) -> dict[bytes, str]:
        """What memory alone holds."""
        with self._lock:
            found = {key: self._entries[key] for key in keys if key in self._entries}
            for key in found:
                self._entries.move_to_end(key)
            for pending in filter(None, (self._being_written, self._unwritten)):
                found |= {key: pending[key] for key in keys if key in pending}
            return found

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
                if self._writer:
                    self._writer.cancel()
                self._being_written, self._unwritten, self._writer = self._unwritten, {}, None
            if self._tier and self._being_written:
                self._tier.put(self._being_written)
            self._being_written = {}

    def _remember(self, entries: Mapping[bytes, str]) -> None:
        with self._lock:
            self._entries.update(entries)
            while len(self._entries) > self._size:
                self._entries.popitem(last=False)

    def close(self) -> None:
        self.flush()
        if self._tier:
            self._tier.close()

    def __len__(self) -> int:
        return len(self._entries)
