"""What Duiyi last wrote to each of the user's paths. Both are kept as digests, because this outlives the jobs."""

import hashlib
from pathlib import Path

from inference.store.home import Home


def _digest(path: Path) -> bytes:
    return hashlib.sha256(bytes(path)).digest()


class Written:
    def __init__(self, home: Home) -> None:
        self._home = home

    def last(self, path: Path) -> bytes | None:
        rows = self._home.rows("SELECT contents FROM written WHERE path = ?", [_digest(path)])
        return bytes(rows[0][0]) if rows else None

    def note(self, path: Path, contents: bytes) -> None:
        with self._home.transaction() as connection:
            connection.execute("INSERT OR REPLACE INTO written VALUES (?, ?)", (_digest(path), contents))
