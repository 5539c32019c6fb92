"""A file that changes whenever cached text is erased, so that other processes drop what they hold of it in memory."""

import os
from pathlib import Path

from inference.core.privacy import PRIVATE
from inference.core.storage import write_whole

_NAME = "cache.erased"
_FORMAT = 1


def announce_erasure(home: Path) -> None:
    write_whole(home / _NAME, f"{_FORMAT} {os.urandom(8).hex()}\n".encode(), PRIVATE)


class ErasureWatch:
    def __init__(self, home: Path) -> None:
        self._path = home / _NAME
        self._seen = self._look()

    def _look(self) -> tuple[int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns

    def has_news(self) -> bool:
        """Whether something has been erased since the last call."""
        before, self._seen = self._seen, self._look()
        return before != self._seen
