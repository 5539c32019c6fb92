"""CSV and TSV. Cells are kept as they were written, quotes and all, and only translated ones are written anew."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from inference.core.segment import Note, Segment
from inference.formats import table
from inference.formats.encoding import decode

# A record: its cells as written, and its line ending.
Record = tuple[list[str], str]

_QUOTED = re.compile(r' *"((?:[^"]++|"")*+)" *')
_LINE = re.compile(r"([^\r\n]*)(\r\n|\n|\r|\Z)")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?(?:\r\n|\n|\r)', re.IGNORECASE)
_FORMULA = re.compile(r'=(?:[A-Za-z][\w.]*\(|\$?[A-Z]{1,3}\$?\d|[\d"(])')
_NUMBER = re.compile(r"[-+][\d.,]*%?")


def _quote(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'


def _records(text: str, delimiter: str, quoting: bool) -> Iterator[Record]:
    """A quote opens a cell only if its closing quote ends that cell; otherwise it is text."""
    mark = re.escape(delimiter)
    cell = re.compile(rf'( *"(?:[^"]++|"")*+" *|[^{mark}\r\n]*+)({mark}|\r\n|\n|\r|\Z)')
    position = 0
    while position < len(text):
        line = _LINE.match(text, position)
        assert line
        if not quoting or '"' not in line[1]:
            position = line.end()
            yield line[1].split(delimiter), line[2]
            continue
        cells, ending = [], delimiter
        while ending == delimiter:
            found = cell.match(text, position)
            assert found
            cells.append(found[1])
            position, ending = found.end(), found[2]
        yield cells, ending


def _choose_delimiter(text: str, usual: str) -> str:
    """The delimiter that gives most rows the same width. Prose in one column has commas too, but unevenly."""

    def merit(delimiter: str) -> tuple[bool, float, bool, int]:
        widths = [len(cells) for cells, _ in islice(_records(text, delimiter, True), 200) if "".join(cells).strip()]
        width, count = max(Counter(w for w in widths if w > 1).items(), key=lambda e: e[::-1], default=(1, 0))
        share = count / max(len(widths), 1)
        in_header = width in widths[:1] or (count > 1 and share > 0.5) or delimiter == usual
        return in_header and count > 0, round(share, 1), delimiter != ",", width

    candidates = ("\t", ",", ";", "|") if usual == "," or "\t" not in text else (usual,)
    best = max(candidates, key=merit)
    if usual == "\t" and merit(best)[1] < 1:
        return usual
    return best if merit(best)[0] else usual


def _uses_quoting(text: str) -> bool:
    """Many tools write TSV with no quoting, and then a quotation mark is the start of a quotation."""
    if '"' not in text:
        return True
    cells = (cell for cells, _ in _records(text, "\t", True) for cell in cells if cell.startswith('"'))
    if not any("\t" in cell or not _QUOTED.fullmatch(cell) for cell in cells):
        return True
    return len({len(cells) for cells, _ in _records(text, "\t", False) if cells != [""]}) > 1


class DelimitedFile:
    def __init__(self, data: bytes, encoding: str = "", *, tabs: bool = False) -> None:
        text = decode(data, encoding)
        hint = _EXCEL_HINT.match(text)
        self._preamble = hint[0] if hint else ""
        text = text[len(self._preamble) :]
        self.delimiter = hint[1] if hint and hint[1] not in '" \r' else _choose_delimiter(text, "\t" if tabs else ",")
        self._quoting = self.delimiter != "\t" or _uses_quoting(text)
        self.records = list(_records(text, self.delimiter, self._quoting))
        self.top = [self.row(index) for index in range(min(len(self.records), 2 * table.HEADER_DEPTH))]
        self.columns: list[str] | None = table.header_names(self.top)

    def row(self, index: int) -> dict[int, str]:
        values = map(self.value, self.records[index][0])
        return {column: value for column, value in enumerate(values) if value.strip()}

    def value(self, cell: str) -> str:
        quoted = self._quoting and '"' in cell and _QUOTED.fullmatch(cell)
        return quoted[1].replace('""', '"') if quoted else cell

    def cell(self, value: str, like: str) -> str:
        """`value` as a cell, quoted if it must be or if the cell `like` is."""
        if value.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(value.strip()):
            value = "'" + value  # or a spreadsheet would run it as a formula
        needs_quotes = self.delimiter in value or any(mark in value for mark in '"\r\n')
        return _quote(value) if self._quoting and (needs_quotes or like[:1] == '"') else value

    def write(self, records: Sequence[Record]) -> bytes:
        # Without the byte-order mark, Excel reads UTF-8 in the local code page.
        lines = (self.delimiter.join(cells) + ending for cells, ending in records)
        return (self._preamble + "".join(lines)).encode("utf-8-sig")

    def preview(self, rows: int) -> list[list[str]]:
        return table.preview_rows(self.top, rows)

    def select(self, columns: Sequence[str]) -> "_Cells":
        header = table.find_header(self.top, columns)
        table.require_columns(columns, [header] if header else [], self.columns or [])
        if header and len(self.records[header.row][0]) == 1:
            self._rejoin_prose(header.row)
        return _Cells(self, header)

    def _rejoin_prose(self, header_row: int) -> None:
        """In a typed list with one column, a comma and a space are part of the sentence."""
        for cells, _ in self.records[header_row + 1 :]:
            if len(cells) > 1 and self.delimiter != "\t" and all(cell.startswith(" ") for cell in cells[1:]):
                cells[:] = [_quote(self.delimiter.join(cells))]


class _Cells:
    def __init__(self, file: DelimitedFile, header: table.Header | None) -> None:
        self._file, self._header = file, header
        self.segments: list[Segment] = []
        self.skipped: list[Note] = []
        self._places: list[tuple[int, int]] = []
        self._header_rows = {header.row} if header else set()
        for index in range(header.row + 1 if header else 0, len(file.records)):
            row = file.row(index)
            if header and header.is_repeated_by(row):
                self._header_rows.add(index)
                continue
            for column in header.chosen if header else row:
                if column in row and not _FORMULA.match(row[column]):
                    self._places.append((index, column))
                    self.segments.append(Segment(f"{table.column_letters(column)}{index + 1}", row[column]))

    def rewrite(self, translations: Sequence[str]) -> bytes:
        records = [(list(cells), ending) for cells, ending in self._file.records]
        for (index, column), segment, translation in zip(self._places, self.segments, translations, strict=True):
            if translation != segment.text:
                cells = records[index][0]
                cells[column] = self._file.cell(translation, cells[column])
        return self._file.write(records)

    def add_neighbours(self, translations: Mapping[str, Sequence[str]]) -> tuple[bytes, list[Note]]:
        header, file = self._header, self._file
        assert header
        names = header.neighbour_names(translations)
        positions = {place: position for position, place in enumerate(self._places)}
        records = file.records[: header.row]
        for index in range(header.row, len(file.records)):
            written, ending = file.records[index]
            cells = list(written)
            for column in reversed(header.chosen):
                if column >= len(written) or written == [""]:
                    continue
                if index in self._header_rows:
                    values = [names[column, language] for language in translations]
                else:
                    position = positions.get((index, column))
                    values = ["" if position is None else texts[position] for texts in translations.values()]
                cells[column + 1 : column + 1] = [file.cell(value, written[column]) for value in values]
            records.append((cells, ending))
        return file.write(records), []
