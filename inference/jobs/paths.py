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


def check_output(output: Path, protected: Iterable[Path]) -> None:
    """So that a wrong path is found before the work, not after it."""
    exists, real = output.exists(), output.resolve()
    if any(
        output.samefile(path) if exists and path.exists() else real.name == path.name and real == path.resolve()
        for path in protected
    ):
        raise InputError(f"{output} is already one of this job's files, and is never overwritten. Choose another name.")
    nearest = output if exists else next(folder for folder in real.parents if folder.exists())
    if nearest.is_dir() == exists or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {output}: {nearest} is in the way, or is read-only.")


def write_output(path: Path, data: bytes) -> None:
    try:
        write_whole(path, data)
    except OSError as error:
        raise DuiyiError(f"Cannot write {path}: {error.strerror}.", f"无法写入 {path}：{error.strerror}。") from error
