"""A job's rows as a workbook, and that workbook read again."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.message import Message
from inference.formats.package import xml_text
from inference.formats.tables.contents import read_sheets
from inference.formats.tables.headers import fold
from inference.formats.tables.table import TableRow
from inference.formats.tables.xlsx.new_workbook import MAX_CELL, table_as_xlsx
from inference.jobs.paths import read_file

# The format's version, the job, and what its kind of job says of the row.
_ROW_ID = re.compile(r"v1:([0-9a-f]{8}):(.*)")


def checksum(text: str) -> str:
    """A short digest of a cell. It ignores line endings and blanks, which spreadsheets change without being asked."""
    return f"{zlib.crc32(' '.join(xml_text(text[:MAX_CELL]).split()).encode()):08x}"


class SheetLine(NamedTuple):
    number: int
    # By header. A column that the person has deleted is empty.
    cells: Mapping[str, str]
    # The last part of the row's id. None if the id is missing, or belongs to another job.
    name: str | None

    def differs(self, header: str, text: str) -> bool:
        """Whether a cell that should not have been changed is there, and holds another text."""
        return bool(self.cells[header]) and checksum(self.cells[header]) != checksum(text)


@dataclass(frozen=True)
class ReviewSheet:
    # Each header, and its column's width. The last column holds the row's id.
    widths: Mapping[Message, int]
    # The columns that a person fills in. A sheet is known by the first of them and that of the ids.
    editable: Sequence[Message]
    # The answers that a column offers in a drop-down.
    choices: Mapping[Message, Sequence[Message]]
    # For the terminal: the task, how to do it in the sheet, and what its count is of.
    task: str
    instruction: str
    outcome: str

    def write(self, job_id: str, rows: Iterable[tuple[Sequence[str], str]], say: Callable[[str], str]) -> bytes:
        return table_as_xlsx(
            {say(header): width for header, width in self.widths.items()},
            ((*cells, f"v1:{job_id}:{name}") for cells, name in rows),
            [column for column, header in enumerate(self.widths) if header in self.editable],
            {list(self.widths).index(header): list(map(say, answers)) for header, answers in self.choices.items()},
        )

    def read(self, job_id: str, path: Path, max_file_mb: int) -> Iterator[SheetLine]:
        """The rows below the header, which may be in either language and on any row."""
        answer, identifier = self.editable[0], list(self.widths)[-1]
        has_header = False
        for rows in read_sheets(path.name, read_file(path, max_file_mb)):
            columns: dict[str, int] = {}
            for row in rows:
                found = self._headers_in(row)
                if answer in found and identifier in found:
                    columns, has_header = found, True
                elif columns:
                    cells = {str(header): row.cells.get(columns.get(header, -1), "") for header in self.widths}
                    row_id = _ROW_ID.fullmatch(cells[identifier].strip())
                    yield SheetLine(row.number, cells, row_id[2] if row_id and row_id[1] == job_id else None)
        if not has_header:
            raise InputError(
                f"This is not a review sheet: it has no columns {answer} and {identifier}.",
                f"这不是审校表：没有“{answer.zh}”和“{identifier.zh}”两列。",
            )

    def _headers_in(self, row: TableRow) -> dict[str, int]:
        columns = {fold(text): column for column, text in row.cells.items()}
        names = ((header, fold(name)) for header in self.widths for name in (header.zh, header))
        return {header: columns[name] for header, name in names if name in columns}
