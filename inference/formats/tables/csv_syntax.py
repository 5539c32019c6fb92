"""CSV and TSV. Cells are kept as they were written, quotes and all, and only translated ones are written anew."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import IO

from inference.core.segment import Note, Segment
from inference.formats.document import Edition
from inference.formats.encoding import decode
from inference.formats.tables import headers as table

# A record: its cells as written, and its line ending.
Record = tuple[list[str], str]

_QUOTED = re.compile(r' *"((?:[^"]++|"")*+)" *')
_LINE = re.compile(r"([^\r\n]*)(\r\n|\n|\r|\Z)")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?(?:\r\n|\n|\r)', re.IGNORECASE)
_FORMULA = re.compile(r'=(?:[A-Za-z][\w.]*\(|\$?[A-Z]{1,3}\$?\d|[\d"(])')
# In a streamed file, a quote that is not closed within so many characters is text.
_LONGEST_CELL = 2**20
_NUMBER = re.compile(r"[-+][\d.,]*%?")


def _quote(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'


def _records(text: str, delimiter: str, quoting: bool) -> Iterator[Record]:
    """A quote opens a cell only if its closing quote ends that cell; otherwise it is text."""
    mark = re.escape(delimiter)
    cell = re.compile(rf'( *"(?:[^"]++|"")*+" *|[^{mark}\r\n]*+)({mark}|\r\n|\n|\r|\Z)')
    position = 0
    while position < len(text):
        for line in _LINE.finditer(text, position):
            content, ending = line.groups()
            if not quoting or '"' not in content:
                if content or ending:
                    yield content.split(delimiter), ending
                continue
            parts = content.split('"')
            if len(parts) == 3 and parts[0][-1:] in ("", delimiter) and parts[2][:1] in ("", delimiter):
                # One quoted cell, as most rows with any have.
                before, after = parts[0].split(delimiter), parts[2].split(delimiter)
                before[-1] = f'"{parts[1]}"'
                yield before + after[1:], ending
                continue
            cells, position, ending = [], line.start(), delimiter
            while ending == delimiter:
                found = cell.match(text, position)
                assert found
                cells.append(found[1])
                position, ending = found.end(), found[2]
            yield cells, ending
            if position != line.end():
                break  # a cell went on into later lines
        else:
            return


def _choose_delimiter(text: str, usual: str) -> str:
    """The delimiter that gives most rows the same width. Prose in one column has commas too, but unevenly."""

    def merit(delimiter: str) -> tuple[bool, float, bool, bool, int]:
        rows = [cells for cells, _ in islice(_records(text, delimiter, True), 200) if "".join(cells).strip()]
        widths = [len(cells) for cells in rows]
        # The wrong delimiter cuts through quoted cells.
        is_tidy = not any(cell.count('"') % 2 for cells in rows for cell in cells)
        width, count = max(Counter(w for w in widths if w > 1).items(), key=lambda e: e[::-1], default=(1, 0))
        share = count / max(len(widths), 1)
        in_header = width in widths[:1] or (count > 1 and share > 0.5) or delimiter == usual
        return in_header and count > 0, round(share, 1), is_tidy, delimiter != ",", width

    candidates = ("\t", ",", ";", "|") if usual == "," or "\t" not in text else (usual,)
    best = max(candidates, key=merit)
    if usual == "\t" and merit(best)[1] < 1:
        return usual
    return best if merit(best)[0] else usual


def _uses_quoting(split: Callable[[bool], Iterator[Record]]) -> bool:
    """Many tools write TSV with no quoting, and then a quotation mark is the start of a quotation."""
    cells = (cell for cells, _ in split(True) for cell in cells if cell.startswith('"'))
    if not any("\t" in cell or not _QUOTED.fullmatch(cell) for cell in cells):
        return True
    return len({len(cells) for cells, _ in split(False) if cells != [""]}) > 1


def as_text(value: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    is_formula = value.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(value.strip())
    return "'" + value if is_formula else value


class DelimitedFile:
    """It keeps nothing for each row, so that a long table takes little more memory than its text."""

    _usual_delimiter = ","

    def __init__(self, data: bytes, encoding: str = "") -> None:
        self._begin(decode(data, encoding))

    def _begin(self, text: str, *, is_whole: bool = True) -> None:
        hint = _EXCEL_HINT.match(text)
        self._preamble = hint[0] if hint else ""
        self._text = text = text[len(self._preamble) :]
        self.delimiter = hint[1] if hint and hint[1] not in '" \r' else _choose_delimiter(text, self._usual_delimiter)
        self._quoting = self.delimiter != "\t" or (is_whole and '"' not in text) or _uses_quoting(self._split)
        self._needs_quotes = re.compile(f'[{re.escape(self.delimiter)}"\r\n]')
        self.top = [self.row(cells) for cells, _ in islice(self.records(), 2 * table.HEADER_DEPTH)]
        self.columns: list[str] | None = table.header_names(self.top)

    def records(self) -> Iterator[Record]:
        return self._split(self._quoting)

    def _split(self, quoting: bool) -> Iterator[Record]:
        return _records(self._text, self.delimiter, quoting)

    def row(self, cells: Iterable[str]) -> dict[int, str]:
        return {column: value for column, value in enumerate(map(self.value, cells)) if value.strip()}

    def value(self, cell: str) -> str:
        if '"' not in cell or not self._quoting:
            return cell
        if cell[0] == cell[-1] == '"' and cell.count('"') == 2:
            return cell[1:-1]
        quoted = _QUOTED.fullmatch(cell)
        return quoted[1].replace('""', '"') if quoted else cell

    def cell(self, value: str, like: str) -> str:
        """`value` as a cell, quoted if it must be or if the cell `like` is."""
        value = as_text(value)
        if self._quoting:
            return _quote(value) if like[:1] == '"' or self._needs_quotes.search(value) else value
        return re.sub(r"[\t\r\n]+", " ", value)  # nothing can hold these in a file without quoting

    def write(self, records: Iterable[Record]) -> bytes:
        output = io.BytesIO()
        self.write_to(output, records)
        return output.getvalue()

    def write_to(self, output: IO[bytes], records: Iterable[Record]) -> None:
        # Without the byte-order mark, Excel reads UTF-8 in the local code page.
        output.write(self._preamble.encode("utf-8-sig"))
        output.writelines((self.delimiter.join(cells) + ending).encode() for cells, ending in records)

    def preview(self, rows: int) -> list[list[str]]:
        return table.preview_rows(self.top, rows)

    def select(self, columns: Sequence[str]) -> "_Cells":
        header = table.find_header(self.top, columns)
        table.require_columns(columns, [header] if header else [], self.columns or [])
        return _Cells(self, header)


class TabbedFile(DelimitedFile):
    _usual_delimiter = "\t"


class StreamedFile(DelimitedFile):
    """It holds only the first part of its text, and reads the parts again for each pass."""

    def __init__(self, parts: Callable[[], Iterable[bytes]], encoding: str, usual_delimiter: str) -> None:
        self._parts, self._encoding, self._usual_delimiter = parts, encoding, usual_delimiter
        self._begin(next(codecs.iterdecode(parts(), encoding), ""), is_whole=False)

    def _split(self, quoting: bool) -> Iterator[Record]:
        rest, position = "", len(self._preamble)
        for text in codecs.iterdecode(self._parts(), self._encoding):
            rest, position = (rest + text)[position:], 0
            for cells, ending in _records(rest, self.delimiter, quoting):
                end = position + sum(map(len, cells)) + len(cells) - 1 + len(ending)
                if end > len(rest) - _LONGEST_CELL:
                    break
                yield cells, ending
                position = end
        yield from _records(rest[position:], self.delimiter, quoting)


class _Cells:
    def __init__(self, file: DelimitedFile, header: table.Header | None) -> None:
        self._file, self._header = file, header
        self.skipped: list[Note] = []

    def _read(self) -> Iterator[tuple[Record, Mapping[int, str] | None]]:
        """Each record, and its texts to translate by column: None for a header."""
        file, header = self._file, self._header
        is_prose = False
        for index, (cells, ending) in enumerate(file.records()):
            if header and index <= header.row:
                is_prose = len(cells) == 1 and file.delimiter != "\t"
                yield (cells, ending), None if index == header.row else {}
                continue
            # In a typed list with one column, a comma and a space are part of the sentence.
            if is_prose and len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:]):
                cells = [_quote(file.delimiter.join(cells))]
            texts = {}
            for column in header.chosen if header else range(len(cells)):
                text = file.value(cells[column]) if column < len(cells) else ""
                if text and not text.isspace() and not (text[0] == "=" and _FORMULA.match(text)):
                    texts[column] = text
            is_header = header and header.may_be_repeated_by(texts) and header.is_repeated_by(file.row(cells))
            yield (cells, ending), None if is_header else texts

    @property
    def segments(self) -> Iterator[Segment]:
        for number, (_, texts) in enumerate(self._read(), 1):
            for column, text in texts.items() if texts else ():
                yield Segment(f"{table.column_letters(column)}{number}", text)

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        unread = iter(translations)

        def records() -> Iterator[Record]:
            for (cells, ending), texts in self._read():
                for column, text in texts.items() if texts else ():
                    if (translation := next(unread)) != text:
                        cells[column] = self._file.cell(translation, cells[column])
                yield cells, ending

        return self._file.write(records())

    def add_neighbours(self, translations: Mapping[str, Iterable[str]]) -> tuple[bytes, list[Note]]:
        header, file = self._header, self._file
        assert header
        names = header.neighbour_names(translations)
        unread = [iter(texts) for texts in translations.values()]

        def records() -> Iterator[Record]:
            for index, ((cells, ending), texts) in enumerate(self._read()):
                for order, column in enumerate(header.chosen if index >= header.row and cells != [""] else ()):
                    at = column + order * len(unread)
                    if at >= len(cells):
                        break
                    if texts is None:
                        values = [names[column, language] for language in translations]
                    else:
                        values = [next(own) if column in texts else "" for own in unread]
                    cells[at + 1 : at + 1] = [file.cell(value, cells[at]) for value in values]
                yield cells, ending

        return file.write(records()), []
