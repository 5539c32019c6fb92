"""JSON and JSON Lines. Only string values change, so keys, numbers, comments and layout stay as they were written."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.segment import Note, Segment
from inference.formats.document import MAX_NESTING, Edition, malformed, too_deep
from inference.formats.spliced import SplicedText
from inference.formats.strings.values import Path, Value, name_of, read_value
from inference.formats.tables import headers as table

_BLANK = re.compile(r"(?:\s++|//[^\r\n]*+|/\*.*?\*/)*+", re.S)
_TOKEN = re.compile(
    _BLANK.pattern + r'("(?:[^"\\\r\n]++|\\.)*+"|[{}\[\]:,]|-?\d[\d.eE+\-]*+|true|false|null|NaN|-?Infinity|\Z)', re.S
)
_CLOSER = {"{": "}", "[": "]"}
_DECODER = json.JSONDecoder(strict=False)


class _Scalar(NamedTuple):
    # From the top value, whose number comes first.
    path: Path
    span: slice
    text: str
    is_string: bool


class JsonFile:
    """A list of objects is a table, and their keys are its columns."""

    def __init__(self, data: bytes, encoding: str = "") -> None:
        self.file = SplicedText(data, encoding)
        names: dict[str, None] = {}
        self.is_lines, self._is_list = False, self.file.text.startswith("[", self._skip_blank(0))
        self._top: list[_Scalar] = []
        for scalar in self.scalars():  # Damage must show now, not after the model has done its work.
            self.is_lines |= scalar.path[0] != 0
            if len(self._top) < 2000:
                self._top.append(scalar)
            if (name := self.column_of(scalar)) is not None and len(names) < 1000:
                names[name] = None
        self.columns: list[str] | None = list(names) if names and self._has_rows() else None

    def _has_rows(self) -> bool:
        return self.is_lines or self._is_list

    def column_of(self, scalar: _Scalar) -> str | None:
        key = scalar.path[-1]
        return key if len(scalar.path) == 2 + self._is_list and isinstance(key, str) else None

    def _skip_blank(self, position: int) -> int:
        blank = _BLANK.match(self.file.text, position)
        return blank.end() if blank else position

    def _error(self, position: int, cause: str) -> InputError:
        return malformed("JSON", self.file.line_at(self._skip_blank(position)), cause)

    def scalars(self) -> Iterator[_Scalar]:
        """Comments and trailing commas are allowed, as editors allow them."""
        text, position = self.file.text, 0
        path: list[str | int] = [0]
        closers: list[str] = []
        expected = "value"
        while True:
            found = _TOKEN.match(text, position)
            if not found:
                start = self._skip_blank(position)
                raise self._error(position, f"cannot read {text[start : start + 20].splitlines()[0]!r}")
            token = found[1]
            if not token:
                if closers:
                    raise self._error(position, f"it ends without its {closers[-1]}")
                return
            ends_value = True
            if (
                closers
                and token == closers[-1]
                and (expected in ("comma", "key") or (expected, token) == ("value", "]"))
            ):
                del closers[-1], path[-1]
            elif (expected, token) == ("comma", ","):
                expected, ends_value = "key" if closers[-1] == "}" else "value", False
                path[-1] = path[-1] + 1 if isinstance(path[-1], int) else ""
            elif (expected, token) == ("colon", ":"):
                expected, ends_value = "value", False
            elif expected == "key" and token[0] == '"':
                path[-1], expected, ends_value = self._string(token, position), "colon", False
            elif expected == "value" and token in _CLOSER:
                if len(closers) >= MAX_NESTING:
                    raise too_deep()
                closers.append(_CLOSER[token])
                path.append("" if token == "{" else 0)
                expected, ends_value = "key" if token == "{" else "value", False
            elif expected == "value" and token[0] not in "}]:,":
                is_string = token[0] == '"'
                value = self._string(token, position) if is_string else token
                yield _Scalar(tuple(path), slice(*found.span(1)), value, is_string)
            else:
                raise self._error(position, f"a {expected} should come before {token[:20]!r}")
            position = found.end()
            if ends_value:
                expected = "comma" if closers else "value"
                path[0] = int(path[0]) + (not closers)

    def _string(self, token: str, position: int) -> str:
        try:
            return str(_DECODER.decode(token)) if "\\" in token else token[1:-1]
        except ValueError as error:
            raise self._error(position, "a string has an unknown escape") from error

    def preview(self, rows: int) -> list[list[str]]:
        if self.columns is None:
            return [[segment.text] for segment in islice(self.select(()).segments, rows)]
        records: dict[Path, dict[str | None, str]] = {}
        for scalar in self._top:
            records.setdefault(scalar.path[: 1 + self._is_list], {})[self.column_of(scalar)] = scalar.text
        names = self.columns[:40]
        return [names, *([record.get(name, "") for name in names] for record in islice(records.values(), rows))]

    def select(self, columns: Sequence[str]) -> "_Strings":
        if self.columns is None:
            return _Strings(self, None)
        header = table.find_header([dict(enumerate(self.columns))], columns)
        table.require_columns(columns, [header] if header else [], self.columns)
        return _Strings(self, header)


class JsonLines(JsonFile):
    def _has_rows(self) -> bool:
        return True


class _Strings:
    """It keeps nothing for each value, so that a long file takes little more memory than its text."""

    def __init__(self, document: JsonFile, header: table.Header | None) -> None:
        self._document, self._header = document, header
        self._chosen = {header.cells[column]: column for column in header.chosen} if header else None

    def _read(self) -> Iterator[tuple[_Scalar, Value | Note | None]]:
        document, file = self._document, self._document.file
        for scalar in document.scalars():
            if scalar.is_string and (self._chosen is None or document.column_of(scalar) in self._chosen):
                line = file.place_at(scalar.span.start) if document.is_lines or len(scalar.path) == 1 else ""
                place = ", ".join(filter(None, (line, name_of(scalar.path[1:]))))
                is_chosen = self._chosen is not None
                yield scalar, read_value(scalar.text, place, scalar.path, scalar.span, _spell, is_chosen=is_chosen)

    @property
    def segments(self) -> Iterator[Segment]:
        return (segment for _, found in self._read() if isinstance(found, Value) for segment in found.segments)

    @property
    def skipped(self) -> Iterator[Note]:
        return (found for _, found in self._read() if isinstance(found, Note))

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        unread = iter(translations)
        values = ((found, found.translated(unread)) for _, found in self._read() if isinstance(found, Value))
        return self._document.file.replaced((value.span, _spell(text)) for value, text in values if text is not None)

    def add_neighbours(self, translations: Mapping[str, Iterable[str]]) -> tuple[bytes, list[Note]]:
        assert self._header and self._chosen
        names, chosen = self._header.neighbour_names(translations), self._chosen
        unread = {language: iter(texts) for language, texts in translations.items()}

        def additions() -> Iterator[tuple[slice, str]]:
            for scalar, found in self._read():
                for language, texts in unread.items():
                    text = found.translated(texts) if isinstance(found, Value) else None
                    name = names[chosen[str(scalar.path[-1])], language]
                    value = self._document.file.text[scalar.span] if text is None else _spell(text)
                    yield slice(scalar.span.stop, scalar.span.stop), f", {_spell(name)}: {value}"

        return self._document.file.replaced(additions()), []


def _spell(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()
