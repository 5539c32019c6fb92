"""Writing into the user's folders. A person's work is never written over, and no copy is more open than its source."""

import hashlib
import itertools
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from inference.core.errors import StorageError
from inference.core.message import Message, printable
from inference.core.privacy import Access
from inference.core.segment import Note
from inference.core.storage import whole_file
from inference.store.home import Home
from inference.store.written import Written

logger = logging.getLogger(__name__)

# A name may have 255 bytes, and the ending of a kept file needs some of them.
_LONGEST_STEM = 220


def access_to(inputs: Iterable[Path]) -> Access:
    """What the originals allow. Standard input says nothing."""
    return Access.of(path for path in inputs if path.name != "-")


class Delivery:
    def __init__(self, home: Home, writer: str = "") -> None:
        """A job gives its id as the `writer`, so that it clears away the drafts that it left when it was killed."""
        self._written, self._writer = Written(home), writer
        # One for each file that was moved out of the way.
        self.notes: list[Note] = []

    @contextmanager
    def writing(self, path: Path, access: Access) -> Iterator[IO[bytes]]:
        try:
            with whole_file(path, access, self._writer, self._make_way) as file:
                yield file
        except BrokenPipeError:
            raise
        except OSError as error:
            raise StorageError(
                f"Cannot write {path}: {error.strerror}.", f"无法写入 {path}：{error.strerror}。"
            ) from error

    def write(self, path: Path, data: bytes, access: Access) -> None:
        with self.writing(path, access) as file:
            file.write(data)

    def _make_way(self, path: Path, draft: Path) -> None:
        new = _digest(draft)
        if path.exists() and path.stat().st_size and _digest(path) not in (new, self._written.last(path)):
            path.rename(kept := _name_beside(path))
            old_name, new_name = printable(path.name), printable(kept)
            reason = Message(
                f"{old_name} was not as Duiyi left it, so it is kept as {new_name}",
                f"{old_name} 与对译上次写入的不同，已另存为 {new_name}",
            )
            logger.warning("%s", "".join(filter(str.isprintable, reason)))
            self.notes.append(Note("output", "", reason))
        # Without the record the file is only kept once more, so a full or read-only home does not stop the output.
        with suppress(StorageError):
            self._written.note(path, new)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _name_beside(path: Path) -> Path:
    stem = os.fsencode(path.stem)[:_LONGEST_STEM].decode("utf-8", "ignore")
    endings = itertools.chain([".kept"], (f".kept-{number}" for number in itertools.count(2)))
    names = (path.with_name(f"{stem}{ending}{path.suffix}") for ending in endings)
    return next(name for name in names if not os.path.lexists(name))
