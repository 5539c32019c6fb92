"""Reading the user's own files, and the rule that an output never replaces an input."""

import logging
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from inference.core.errors import DuiyiError, InputError, TooLarge
from inference.core.message import Message, prefixed, printable

logger = logging.getLogger(__name__)


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Says which file an error is about."""
    try:
        yield
    except OSError as error:
        raise InputError(prefixed(printable(name), unreadable(error))) from error
    except InputError as error:
        raise InputError(prefixed(printable(name), error.message)) from error


@contextmanager
def contained() -> Iterator[None]:
    """Turn whatever one file does to its reader into an `InputError`, so that the other files go on."""
    try:
        yield
    except DuiyiError:
        raise
    except Exception as error:
        if type(error).__module__ == "sqlite3":
            raise
        logger.debug("A format failed", exc_info=True)
        cause = f"{type(error).__name__}: {error}"[:200]
        raise InputError(f"Duiyi cannot handle this file ({cause}).", f"无法处理这个文件（{cause}）。") from error


def unreadable(error: OSError) -> str:
    return Message(f"Cannot read it: {error.strerror}.", f"无法读取：{error.strerror}。")


def check_size(size: int, max_file_mb: int) -> None:
    if size > max_file_mb * 2**20:
        raise TooLarge(
            f"The file is over the limit of {max_file_mb} MB. Split it, or raise --max-file-mb.",
            f"文件超过 {max_file_mb} MB 的上限。请拆分文件，或调大 --max-file-mb。",
        )


def read_stream(stream: IO[bytes], max_file_mb: int) -> bytes:
    """All of a stream, within the size limit. A pipe does not say how long it is."""
    chunks, size = [], 0
    while chunk := stream.read(2**20):
        check_size(size := size + len(chunk), max_file_mb)
        chunks.append(chunk)
    return b"".join(chunks)


def read_file(path: Path, max_file_mb: int) -> bytes:
    check_size(path.stat().st_size, max_file_mb)
    with path.open("rb") as file:
        return read_stream(file, max_file_mb)


class Stamped(NamedTuple):
    """A key for what is made from a file. It changes when the file does."""

    path: Path
    size: int
    modified: int

    @classmethod
    def of(cls, name: str) -> "Stamped":
        path = Path(name).expanduser().absolute()
        with naming(path.name):
            status = path.stat()
        return cls(path, status.st_size, status.st_mtime_ns)


def path_for(wanted: str | None, name: str) -> Path:
    """Where a file that is usually called `name` goes. What is `wanted` may be a file, a folder or nothing."""
    path = Path(wanted or name)
    return path / name if path.is_dir() or str(wanted).endswith(("/", "\\")) else path


def named_files(*names: str | Path | None) -> list[Path]:
    """The paths of those settings or arguments that name one."""
    return [Path(name).expanduser() for name in names if name]


def unused_name(folder: Path, stem: str, ending: str, taken: Collection[Path]) -> Path:
    """Numbered where inputs from different folders share a name."""
    path, number = folder / f"{stem}{ending}", 1
    while path in taken:
        number += 1
        path = folder / f"{stem}-{number}{ending}"
    return path


def _identity(path: Path) -> object:
    """The same for every name of one file, links included."""
    try:
        status = path.stat()
    except OSError:
        return path.resolve()
    return status.st_dev, status.st_ino


def check_outputs(outputs: Iterable[Path], protected: Iterable[Path]) -> None:
    """Refuse outputs that are protected or cannot be written, so that a wrong path is found before the work."""
    taken = set(map(_identity, protected))
    for output in outputs:
        if _identity(output) in taken:
            raise InputError(f"{output} is one of this job's files, and is never overwritten. Choose another name.")
        try:
            _require_writable(output)
        except OSError as error:
            raise InputError(f"Cannot write {output}: {error.strerror}.") from error


def _require_writable(output: Path) -> None:
    exists = output.exists()
    nearest = output if exists else next(folder for folder in output.resolve().parents if folder.exists())
    if nearest.is_dir() == exists or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {output}: {nearest} is in the way, or is read-only.")
