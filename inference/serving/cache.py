"""The cache of finished work: the most recent in memory, and more on disk."""

import threading
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence

from inference.store.phrases import DiskPhrases

# Keys are spread over the whole index, so one write of many phrases costs little more than one of few.
_WRITE_SECONDS = 3


class PhraseCache:
    def __init__(self, size: int, disk: DiskPhrases | None = None) -> None:
        self._size, self._disk = size, disk
        self._entries: OrderedDict[bytes, str] = OrderedDict()
        self._unwritten: dict[bytes, str] = {}
        self._written_at = time.monotonic()
        self._lock = threading.Lock()

    def recent(self, keys: Sequence[bytes]) -> dict[bytes, str]:
        """What memory alone holds."""
        with self._lock:
            found = {key: self._entries[key] for key in keys if key in self._entries}
            for key in found:
                self._entries.move_to_end(key)
            return found | {key: self._unwritten[key] for key in keys if key in self._unwritten}

    def get(self, keys: Sequence[bytes]) -> dict[bytes, str]:
        found = self.recent(keys)
        if self._disk and len(found) < len(keys):
            stored = self._disk.get([key for key in keys if key not in found])
            self._remember(stored)
            found |= stored
        return found

    def put(self, entries: Mapping[bytes, str]) -> None:
        self._remember(entries)
        if self._disk:
            with self._lock:
                self._unwritten.update(entries)
            if time.monotonic() - self._written_at > _WRITE_SECONDS:
                self.flush()

    def flush(self) -> None:
        with self._lock:
            entries, self._unwritten, self._written_at = self._unwritten, {}, time.monotonic()
        if self._disk and entries:
            self._disk.put(entries)

    def _remember(self, entries: Mapping[bytes, str]) -> None:
        with self._lock:
            self._entries.update(entries)
            while len(self._entries) > self._size:
                self._entries.popitem(last=False)

    def close(self) -> None:
        self.flush()
        if self._disk:
            self._disk.close()

    def __len__(self) -> int:
        return len(self._entries)
