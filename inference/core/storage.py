"""Writing a file or a folder so that it appears whole or not at all."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from inference.core.errors import StorageError


@contextmanager
def whole_file(path: Path, writer: str = "") -> Iterator[IO[bytes]]:
    """A named `writer` always uses the same draft, so that it clears away the one that it left when it was killed."""
    if path.exists() and not path.is_file():
        # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    token = hashlib.sha256(os.fsencode(writer + path.name)).digest()[:12] if writer else os.urandom(12)
    draft = path.with_name(f".{token.hex()}.part")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with whole_file(path) as file:
        file.write(data)


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """Gives an empty draft. If another process makes the same folder first, that one stays."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as holder:
            (draft := Path(holder, "draft")).mkdir()
            yield draft
            draft.rename(folder)
    except OSError as error:
        if not folder.is_dir():
            raise StorageError.at(folder, error) from error


def nearest_existing(path: Path) -> Path:
    return next(own for own in (path.absolute(), *path.absolute().parents) if os.path.lexists(own))
