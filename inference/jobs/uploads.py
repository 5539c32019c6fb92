"""What a job is given: a file, a zip or a folder."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from inference.core.settings import Settings
from inference.jobs.paths import check_size, naming, path_for, read_file
from inference.store.job.files import PART


class Upload(NamedTuple):
    path: Path
    # For one that came through a pipe or a request, and so cannot be read again.
    data: bytes | None = None

    @property
    def kind(self) -> str:
        if self.data is None and self.path.is_dir():
            return "folder"
        return "zip" if self.path.suffix.lower() == ".zip" else "file"

    @property
    def stored_path(self) -> Path:
        return self.path.resolve() if self.kind == "folder" else self.path.absolute()

    def read(self, settings: Settings) -> bytes:
        return read_file(self.path, settings.max_file_mb) if self.data is None else self.data

    def parts(self, settings: Settings) -> Iterator[bytes]:
        """Its bytes, without holding them all."""
        if self.data is not None:
            yield from (self.data[start : start + PART] for start in range(0, len(self.data), PART))
            return
        check_size(self.path.stat().st_size, settings.max_file_mb)
        with self.path.open("rb") as file:
            yield from iter(partial(file.read, PART), b"")


def upload_from(path: Path, settings: Settings) -> Upload:
    with naming(path.name):
        is_pipe = path.is_fifo() or path.is_char_device()
        return Upload(path, read_file(path, settings.max_file_mb) if is_pipe else None)


def destination(wanted: str | None, upload: Upload, name: str) -> Path | None:
    """Where a new job's one output goes: as `wanted`, or under `name` beside its input. None is standard output."""
    if wanted == "-" or (str(upload.path) == "-" and not wanted):
        return None
    return path_for(wanted, name) if wanted else upload.path.with_name(name)


def have_same_bytes(first: Iterable[bytes], second: Iterable[bytes]) -> bool:
    """Whether two files are the same, however each is cut into parts."""
    digests = hashlib.sha256(), hashlib.sha256()
    for digest, parts in zip(digests, (first, second), strict=True):
        for part in parts:
            digest.update(part)
    return digests[0].digest() == digests[1].digest()
