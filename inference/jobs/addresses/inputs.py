"""What the page gives an address job: pasted pairs, and a first look at an upload."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.formats import extension_of, read_document
from inference.formats.tables.csv_syntax import as_text
from inference.formats.tables.document import TableDocument
from inference.formats.tables.opening import require_table
from inference.jobs.addresses.spread import companions
from inference.jobs.paths import check_size, contained, naming, read_file
from inference.jobs.uploads import Upload
from inference.matching.parsing.parse import parse

PASTED_COLUMNS = ("address_a", "address_b")
_ROWS_SHOWN = 5


class Look(NamedTuple):
    rows: list[list[str]]
    # None for a list of lines. Otherwise every column, and those that seem to hold addresses, the likeliest first.
    columns: list[str] | None
    likely: list[str]
    # The number and cells of each row that could be the header.
    first_rows: Sequence[tuple[int, list[str]]] = ()

    def columns_for(self, task: str) -> list[str]:
        """Those to offer: the two likeliest for pairs, and otherwise all that belong to the likeliest address."""
        chosen = self.likely[: 2 if task == "pairs" else 1]
        others = companions(chosen, self.columns or ()) if chosen and task != "pairs" else []
        return [name for name in self.columns or () if name in chosen or name in others]


def pasted_pairs(text: str, settings: Settings) -> Upload:
    """Pasted pairs as a csv file. Two cells that are copied from a spreadsheet have a tab between them."""
    check_size(len(text), settings.max_file_mb)
    rows = []
    for number, line in enumerate(text.splitlines(), 1):
        cells = line.split("\t") if "\t" in line else re.split("[|｜]", line)
        if len(cells) == 2:
            rows.append([as_text(cell.strip()) for cell in cells])
        elif line.strip():
            raise InputError(
                f"Line {number} needs two addresses, with one tab or | between them.",
                f"第 {number} 行需要两个地址，中间用一个制表符或 | 分隔。",
            )
    if not rows:
        raise InputError("Paste some pairs first.", "请先粘贴地址。")
    output = io.StringIO()
    csv.writer(output, quoting=csv.QUOTE_ALL).writerows([PASTED_COLUMNS, *rows])
    return Upload(Path("pasted.csv"), output.getvalue().encode("utf-8-sig", "replace"))


def look_at(path: Path, settings: Settings) -> Look:
    with naming(path.name), contained():
        require_table(path.name)
        document = read_document(
            path.name, read_file(path, settings.max_file_mb), settings.encoding, settings.header_row
        )
        rows = document.preview(30)
    if extension_of(path.name) == ".txt" or not rows:
        return Look(rows[:_ROWS_SHOWN], None, [])
    parts = {name.strip(): sum(map(_parts, cells)) for name, *cells in zip(*rows, strict=True)}
    columns = document.columns or []
    likely = sorted(filter(parts.get, columns), key=lambda name: -parts[name])
    return Look(
        rows[: _ROWS_SHOWN + 1], columns, likely, document.first_rows() if isinstance(document, TableDocument) else ()
    )


def _parts(text: str) -> int:
    address = parse(text)
    return (
        0 if address.fault else bool(address.road) + bool(address.number) + bool(address.names) + bool(address.sequence)
    )
