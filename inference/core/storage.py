"""Writing a file or a folder so that it appears whole or not at all."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from inference.core.errors import StorageError
from inference.core.privacy import PRIVATE, Access, close_tree, make_private_folder


@contextmanager
def whole_file(
    path: Path, access: Access, writer: str = "", make_way: Callable[[Path, Path], None] | None = None
) -> Iterator[IO[bytes]]:
    """The file allows no more than `access`, nor than the one that it replaces.

    A named `writer` always uses the same draft, so that it clears away the one that it left when it was killed.
    `make_way` is given the path and the finished draft, just before the one replaces the other.
    """
    if path.exists() and not path.is_file():
        # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    token = hashlib.sha256(os.fsencode(writer + path.name)).digest()[:12] if writer else os.urandom(12)
    draft = path.with_name(f".{token.hex()}.part")
    access &= Access.of([path] if path.exists() else [])
    try:
        draft.unlink(missing_ok=True)
        draft.touch(access.mode & 0o666 | 0o600, exist_ok=False)
        access.apply(draft)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if make_way:
            make_way(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes, access: Access) -> None:
    if access == PRIVATE:
        make_private_folder(path.parent)
    with whole_file(path, access) as file:
        file.write(data)


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty draft of a private folder, which appears under its name once it is whole.

    If another process makes the same folder first, that one stays.
    """
    try:
        make_private_folder(folder.parent)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as holder:
            (draft := Path(holder, "draft")).mkdir()
            yield draft
            close_tree(draft)
            draft.rename(folder)
    except OSError as error:
        if not folder.is_dir():
            raise StorageError.at(folder, error) from error


def nearest_existing(path: Path) -> Path:
    return next(candidate for candidate in (path.absolute(), *path.absolute().parents) if os.path.lexists(candidate))
