"""Where outputs go, and the rule that they never replace an input."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from inference.core.errors import DuiyiError, InputError
from inference.core.storage import write_whole


def output_name(folder: Path, source: Path, languages: Sequence[str], taken: Collection[Path]) -> Path:
    """NAME.LANG.EXT, numbered where inputs from different folders share a name."""
    ending = f".{'+'.join(languages[:8])}{source.suffix}"
    path, number = folder / f"{source.stem}{ending}", 1
    while path in taken:
        number += 1
        path = folder / f"{source.stem}-{number}{ending}"
    return path


def _identity(path: Path) -> object:
    """The same for every name of one file, links included."""
    try:
        status = path.stat()
    except OSError:
        return path.resolve()
    return status.st_dev, status.st_ino


def check_outputs(outputs: Iterable[Path], protected: Iterable[Path]) -> None:
    """So that a wrong path is found before the work, not after it."""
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


def write_output(path: Path, data: bytes) -> None:
    try:
        write_whole(path, data)
    except OSError as error:
        raise DuiyiError(f"Cannot write {path}: {error.strerror}.", f"无法写入 {path}：{error.strerror}。") from error
