"""Aliases in a table of two columns, with or without a header."""

from collections.abc import Sequence
from pathlib import Path

from inference.core.errors import InputError
from inference.core.message import Message, prefixed
from inference.formats.table import fold
from inference.jobs.paths import naming, read_file
from inference.matching.aliases import Alias, checked

_HEADERS = (
    *(
        "name",
        "alias",
        "same_as",
        "same as",
        "address",
        "canonical",
        "a",
        "b",
        "from",
        "to",
        "place",
        "source",
        "target",
    ),
    *("名称", "别名", "地址", "等同于", "标准地址", "标准名称", "地点"),
)


def read_aliases(path: Path, max_file_mb: int) -> list[Alias]:
    """A row of three or more names ties them all."""
    from inference.formats.grid import read_grids

    aliases: list[Alias] = []
    with naming(path.name):
        grids = read_grids(path.name, read_file(path, max_file_mb))
        for grid in grids:
            for number, cells in grid:
                texts = list(cells.values())
                if any(fold(text) in _HEADERS for text in texts) or (len(texts) == 1 and not aliases):
                    continue  # a header, or a title
                try:
                    if len(texts) < 2:
                        raise InputError("An alias needs two names.", "别名需要两个名称。")
                    aliases += [checked(Alias(texts[0], other)) for other in texts[1:]]
                except InputError as error:
                    raise InputError(prefixed(Message(f"Row {number}", f"第 {number} 行"), error.message)) from error
        if not aliases and any(len(grid) > 1 for grid in grids):
            raise InputError("It has no row with two names.", "其中没有含两个名称的行。")
    return aliases


def aliases_as_csv(aliases: Sequence[tuple[str, str]]) -> bytes:
    from inference.formats.grid import write_csv

    return write_csv([Alias._fields, *aliases])
