"""A row that has been through every node, as the output will show it."""

import io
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
from inference.store.pipeline_rows import StoredFlag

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
    values = {own: item.values[own] for own in (*layout.shown, layout.given[0], layout.result) if own in item.values}
    for column, value in values.items():
        if not isinstance(value, str) or (len(value) > MAX_CELL and layout.extensions[0] == ".xlsx"):
            values[column] = _plain(value, f"{column}-{item.number + 1}", add_file)
    item.values = values
    return flags


def _plain(value: Any, stem: str, add_file: Callable[[str, bytes], bool]) -> Any:
    if isinstance(value, np.ndarray):
        if value.ndim == 1 and value.size <= _MAX_ARRAY:
            return f"[{','.join(f'{own:.7g}' if isinstance(own, float) else str(int(own)) for own in value.tolist())}]"
        np.save(data := io.BytesIO(), value)
        value = Attachment(f"{stem}.npy", data.getvalue())
    elif isinstance(value, str):
        value = Attachment(f"{stem}.txt", value.encode())
    if isinstance(value, Attachment):
        safe = "".join(own if own.isprintable() and own not in '/\\:*?"<>|' else "_" for own in value.name[-60:])
        path = PurePosixPath(safe.strip(". ") or "file")
        name, number = path.name, 0
        while not add_file(name, value.data):
            name, number = (
                f"{path.stem}-{stem.rpartition('-')[2]}{f'-{number}' * bool(number)}{path.suffix}",
                number + 1,
            )
        return name
    return (
        str(value).lower()
        if isinstance(value, bool)
        else ""
        if isinstance(value, float) and not math.isfinite(value)
        else value
    )


def cell(item: Item, column: str, in_chinese: bool = False) -> str:
    """Of a finished row. With no column, its flags."""
    say = chinese if in_chinese else str
    if not column:
        return " ".join(f"{own.node}{f' ({own.column})' * bool(own.column)}: {say(own.reason)}" for own in item.flags)
    if isinstance(value := item.values.get(column, ""), str):
        return say(value)
    return Figure(np.format_float_positional(value, trim="0") if isinstance(value, float) else value)
