"""The syntax of CSV and TSV as people write them: delimiters, quotes, and text that must not be run."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

# A line of a table: its cells as written, and its ending. A quoted cell may hold line breaks.
Line = tuple[list[str], str]
# The usual one, by a file's extension.
DELIMITERS = {".csv": ",", ".tsv": "\t"}

_QUOTED = re.compile(r' *"((?:[^"]++|"")*+)" *')
_LINE = re.compile(r"([^\r\n]*)(\r\n|\n|\r|\Z)")
_NUMBER = re.compile(r"[-+][\d.,]*%?")


def quote(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'


def unquote(cell: str) -> str:
    if cell[:1] == cell[-1:] == '"' and cell.count('"') == 2:
        return cell[1:-1]
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def split_lines(text: str, delimiter: str, quoting: bool) -> Iterator[Line]:
    """The lines of a text. A quote opens a cell only if its closing quote ends that cell."""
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


def choose_delimiter(text: str, usual: str) -> str:
    """The delimiter that gives most rows the same width. Prose in one column has commas too, but unevenly."""

    def merit(delimiter: str) -> tuple[bool, float, bool, bool, int]:
        rows = [cells for cells, _ in islice(split_lines(text, delimiter, True), 200) if "".join(cells).strip()]
        widths = [len(cells) for cells in rows]
        # The wrong delimiter cuts through quoted cells.
        is_tidy = not any(cell.count('"') % 2 for cells in rows for cell in cells)
        counts = Counter(width for width in widths if width > 1)
        width, count = max(counts.items(), key=lambda entry: entry[::-1], default=(1, 0))
        share = count / max(len(widths), 1)
        in_header = width in widths[:1] or (count > 1 and share > 0.5) or delimiter == usual
        return in_header and count > 0, round(share, 1), is_tidy, delimiter != ",", width

    candidates = ("\t", ",", ";", "|") if usual == "," or "\t" not in text else (usual,)
    best = max(candidates, key=merit)
    if usual == "\t" and merit(best)[1] < 1:
        return usual
    return best if merit(best)[0] else usual


def uses_quoting(split: Callable[[bool], Iterator[Line]]) -> bool:
    """Whether a tsv quotes its cells. Many tools write none, and then a quotation mark starts a quotation."""
    cells = (cell for cells, _ in split(True) for cell in cells if cell.startswith('"'))
    if not any("\t" in cell or not _QUOTED.fullmatch(cell) for cell in cells):
        return True
    return len({len(cells) for cells, _ in split(False) if cells != [""]}) > 1


def as_text(value: str) -> str:
    """A text for a cell, with an apostrophe before what a spreadsheet would run as a formula."""
    is_formula = value.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(value.strip())
    return "'" + value if is_formula else value
