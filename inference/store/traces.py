"""Where a job's text has gone besides its own database, so that deleting the job can remove it there too."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from inference.store.job.database import JobDatabase

KEY_BYTES = 16


class Traces:
    def __init__(self, database: JobDatabase) -> None:
        self._database = database

    def _add(self, kind: str, values: Iterable[bytes]) -> None:
        with self._database.transaction() as connection:
            connection.executemany("INSERT INTO traces VALUES (?, ?)", ((kind, value) for value in values))

    def _of_kind(self, kind: str) -> list[bytes]:
        return [row[0] for row in self._database.rows("SELECT DISTINCT value FROM traces WHERE kind = ?", [kind])]

    def add_phrases(self, keys: Sequence[bytes]) -> None:
        self._add("phrases", [b"".join(keys)])

    def phrases(self) -> list[bytes] | None:
        """The cache keys of the job's phrases. None for a job that was stored without a list of them."""
        if self._of_kind("unlisted phrases"):
            return None
        batches = self._of_kind("phrases")
        return list({keys[at : at + KEY_BYTES] for keys in batches for at in range(0, len(keys), KEY_BYTES)})

    def add_redis(self, address: str) -> None:
        self._add("redis", [address.encode()])

    def redis_addresses(self) -> list[str]:
        return [value.decode() for value in self._of_kind("redis")]

    def add_upload(self, path: Path) -> None:
        """Record an upload that is not among the job's inputs, such as its background."""
        self._add("upload", [bytes(path)])

    def uploads(self) -> list[Path]:
        return [Path(value.decode("utf-8", "surrogateescape")) for value in self._of_kind("upload")]
