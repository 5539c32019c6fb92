"""The cache of finished work: the most recent in memory, and more on disk."""

import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence

from inference.store.phrases import DiskPhrases


class PhraseCache:
    def __init__(self, size: int, disk: DiskPhrases | None = None) -> None:
        self._size, self._disk = size, disk
        self._entries: OrderedDict[bytes, str] = OrderedDict()
        self._lock = threading.Lock()

    def recent(self, keys: Sequence[bytes]) -> dict[bytes, str]:
        """What memory alone holds."""
        with self._lock:
            found = {key: self._entries[key] for key in keys if key in self._entries}
            for key in found:
                self._entries.move_to_end(key)
        return found

    def get(self, keys: Sequence[bytes]) -> dict[bytes, str]:
        found = self.recent(keys)
        if self._disk and len(found) < len(keys):
            stored = self._disk.get([key for key in keys if key not in found])
            self._remember(stored)
            found |= stored
        return found

    def put(self, entries: Mapping[bytes, str]) -> None:
        self._remember(entries)
        if self._disk and entries:
            self._disk.put(entries)

    def _remember(self, entries: Mapping[bytes, str]) -> None:
        with self._lock:
            self._entries.update(entries)
            while len(self._entries) > self._size:
                self._entries.popitem(last=False)

    def close(self) -> None:
        if self._disk:
            self._disk.close()

    def __len__(self) -> int:
        return len(self._entries)
