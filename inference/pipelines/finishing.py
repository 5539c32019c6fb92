"""A row that has been through every node, as the output will show it."""

import io
import itertools
import math
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from inference.core.message import chinese
from inference.formats.tables.table import Figure
from inference.formats.tables.xlsx.new_workbook import MAX_CELL
from inference.pipelines.inputs import Layout
from inference.pipelines.node import Attachment
from inference.pipelines.running.items import Item
from inference.store.job.pipeline_rows import StoredFlag

# A longer array becomes a file. As text, one of this length still fits a workbook's cell.
_MAX_ARRAY = 2048
_SHOWN = 1000


def finish(item: Item, layout: Layout, add_file: Callable[[str, bytes], bool]) -> list[StoredFlag]:
    """Leaves it only text and numbers. `add_file` says whether the name was free."""
    if item.is_dropped:
        item.values, item.flags = {}, ()
        return []
    flags = []
    if item.flags:
        order = {name: at for at, name in enumerate(name for phase in layout.phases for name in phase)}
        item.flags = tuple(sorted(item.flags, key=lambda flag: (order.get(flag.node, len(order)), flag[:2])))
        for flag in item.flags:
            value = item.values.get(flag.column or layout.given[0], "")
            flags.append(StoredFlag(item.number, item.place, *flag, value[:_SHOWN] if isinstance(value, str) else ""))
    values = {
        name: item.values[name] for name in (*layout.shown, layout.given[0], layout.result) if name in item.values
    }
    for column, value in values.items():
        if not isinstance(value, str) or (len(value) > MAX_CELL and layout.extensions[0] == ".xlsx"):
            values[column] = _plain(value, f"{column}-{item.number + 1}", add_file)
    item.values = values
    return flags


def _plain(value: Any, stem: str, add_file: Callable[[str, bytes], bool]) -> Any:
    if isinstance(value, np.ndarray):
        if value.ndim == 1 and value.size <= _MAX_ARRAY:
            numbers = (f"{number:.7g}" if isinstance(number, float) else str(int(number)) for number in value.tolist())
            return f"[{','.join(numbers)}]"
        np.save(data := io.BytesIO(), value)
        value = Attachment(f"{stem}.npy", data.getvalue())
    elif isinstance(value, str):
        value = Attachment(f"{stem}.txt", value.encode())
    if isinstance(value, Attachment):
        safe = "".join(char if char.isprintable() and char not in '/\\:*?"<>|' else "_" for char in value.name[-60:])
        path = PurePosixPath(safe.strip(". ") or "file")
        by_row = f"{path.stem}-{stem.rpartition('-')[2]}"
        numbered = (f"{by_row}-{number}{path.suffix}" for number in itertools.count(1))
        names = itertools.chain([path.name, by_row + path.suffix], numbered)
        return next(name for name in names if add_file(name, value.data))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if isinstance(value, float) and not math.isfinite(value) else value


def cell(item: Item, column: str, in_chinese: bool = False) -> str:
    """The text of one column of a finished row. With no column, its flags."""
    say = chinese if in_chinese else str
    if not column:
        places = (f"{flag.node} ({flag.column})" if flag.column else flag.node for flag in item.flags)
        return " ".join(f"{place}: {say(flag.reason)}" for place, flag in zip(places, item.flags, strict=True))
    if isinstance(value := item.values.get(column, ""), str):
        return say(value)
    return Figure(np.format_float_positional(value, trim="0") if isinstance(value, float) else value)
