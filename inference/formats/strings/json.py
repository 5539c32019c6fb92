"""JSON and JSON Lines. Only string values change, so keys, numbers, comments and layout stay as they were written."""

import json
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from inference.core.errors import InputError
from inference.core.languages import Language
from inference.core.segment import Key, KeyPath, Note, Segment
from inference.formats.document import MAX_NESTING, Edition, WholeDocument, malformed, too_deep
from inference.formats.outline import Entry, Outline
from inference.formats.spliced import SplicedText
from inference.formats.strings.plural_keys import Member, group_of, with_plurals
from inference.formats.strings.values import Value, name_of, read_value, spelled, texts_by_key

_BLANK = re.compile(r"(?:\s++|//[^\r\n]*+|/\*.*?\*/)*+", re.S)
_TOKEN = re.compile(
    _BLANK.pattern + r'("(?:[^"\\\r\n]++|\\.)*+"|[{}\[\]:,]|-?\d[\d.eE+\-]*+|true|false|null|NaN|-?Infinity|\Z)', re.S
)
_CLOSER = {"{": "}", "[": "]"}
_MAX_KEYS = 1000
_DECODER = json.JSONDecoder(strict=False)


class Scalar(NamedTuple):
    # From the top value, whose number comes first.
    path: KeyPath
    span: slice
    text: str
    is_string: bool
    # Where its key starts.
    start: int


class JsonFile(WholeDocument):
    """A JSON file, whose strings are its segments.

    It keeps nothing for each value, so that a long file takes little more memory than its text.
    """

    def __init__(self, data: bytes, encoding: str = "", targets: Sequence[Language] = ()) -> None:
        self.source, self._targets = SplicedText(data, encoding), targets
        self._plurals: Counter[KeyPath | None] = Counter()
        # What Flutter's files say of each key.
        self._comments: dict[KeyPath, str] = {}
        self.is_list = self.source.text.startswith("[", self._skip_blank(0))
        # It has several values at the top, as JSON Lines does.
        self.is_lines = False
        keys: dict[str, None] = {}
        for scalar in self.scalars():  # Damage must show now, not after the model has done its work.
            self.is_lines |= scalar.path[0] != 0
            if scalar.path[0] == 0 and not self.is_list:
                self._plurals[group_of(scalar.path[1:])] += 1
                *holder, name = scalar.path[1:] or ("",)
                if name == "description" and holder:
                    # Chrome's have the text under "message".
                    self._comments |= dict.fromkeys(
                        [(str(holder[-1]).removeprefix("@"),)]
                        if str(holder[-1]).startswith("@")
                        else [(*holder, "message")],
                        scalar.text,
                    )
            if (key := self.key_of(scalar)) is not None and len(keys) < _MAX_KEYS:
                keys[key] = None
        # Those of the objects at the top, or in the list at the top.
        self.keys = list(keys)

    def object_of(self, scalar: Scalar) -> KeyPath:
        """The path of the value at the top, or in the list at the top, that a scalar lies in."""
        return scalar.path[: 2 if self.is_list else 1]

    def key_of(self, scalar: Scalar) -> str | None:
        """A scalar's key, if it lies directly in such an object."""
        key = scalar.path[-1]
        return key if len(scalar.path) == (3 if self.is_list else 2) and isinstance(key, str) else None

    def _skip_blank(self, position: int) -> int:
        blank = _BLANK.match(self.source.text, position)
        return blank.end() if blank else position

    def _error(self, position: int, cause: str) -> InputError:
        return malformed("JSON", self.source.line_at(self._skip_blank(position)), cause)

    def scalars(self, entries: dict[KeyPath, Entry] | None = None) -> Iterator[Scalar]:
        """Every string, number and constant in order. Comments and trailing commas are allowed, as in editors.

        `entries` gains each member of an object.
        """
        text, position = self.source.text, 0
        path: list[str | int] = [0]
        closers: list[str] = []
        expected = "value"
        # For each step of the path, where its key and its value start.
        starts = [[0, 0]]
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
                del closers[-1], path[-1], starts[-1]
            elif (expected, token) == ("comma", ","):
                expected, ends_value = "key" if closers[-1] == "}" else "value", False
                path[-1] = path[-1] + 1 if isinstance(path[-1], int) else ""
            elif (expected, token) == ("colon", ":"):
                expected, ends_value = "value", False
            elif expected == "key" and token[0] == '"':
                path[-1], expected, ends_value = self._string(token, position), "colon", False
                starts[-1][0] = found.start(1)
            elif expected == "value" and token in _CLOSER:
                if len(closers) >= MAX_NESTING:
                    raise too_deep()
                closers.append(_CLOSER[token])
                starts[-1][1] = found.start(1)
                starts.append([0, 0])
                path.append("" if token == "{" else 0)
                expected, ends_value = "key" if token == "{" else "value", False
            elif expected == "value" and token[0] not in "}]:,":
                is_string = token[0] == '"'
                value = self._string(token, position) if is_string else token
                starts[-1][1] = found.start(1)
                yield Scalar(tuple(path), slice(*found.span(1)), value, is_string, starts[-1][0])
            else:
                raise self._error(position, f"a {expected} should come before {token[:20]!r}")
            position = found.end()
            if ends_value:
                if entries is not None and closers and "]" not in closers:
                    entries[tuple(path[1:])] = Entry(starts[-1][0], starts[-1][1], position, is_listed=True)
                expected = "comma" if closers else "value"
                path[0] = int(path[0]) + (not closers)

    def _string(self, token: str, position: int) -> str:
        try:
            return str(_DECODER.decode(token)) if "\\" in token else token[1:-1]
        except ValueError as error:
            raise self._error(position, "a string has an unknown escape") from error

    def read_string(self, scalar: Scalar, *, is_chosen: bool = False) -> Value | Note | None:
        line = self.source.place_at(scalar.span.start) if self.is_lines or len(scalar.path) == 1 else ""
        place = ", ".join(filter(None, (line, name_of(scalar.path[1:]))))
        path = scalar.path[1:]
        return read_value(
            scalar.text,
            place,
            path,
            scalar.span,
            spell,
            is_text=is_chosen,
            comment=self._comments.get(path, ""),
            targets=self._targets,
        )

    def _strings(self) -> Iterator[Value | Note | None]:
        strings = (scalar for scalar in self.scalars() if scalar.is_string)
        if self.is_list or self.is_lines or not any(self._plurals):
            return map(self.read_string, strings)
        members = (
            Member(
                one.path[1:],
                Entry(one.start, one.span.start, one.span.stop, True),
                one.text,
                spell,
                partial(self.read_string, one),
            )
            for one in strings
        )
        return with_plurals(members, self._plurals, self.source.text, self._targets)

    @property
    def segments(self) -> Iterator[Segment]:
        return (segment for found in self._strings() if isinstance(found, Value) for segment in found.segments)

    @property
    def skipped(self) -> Iterator[Note]:  # type: ignore[override]
        return (found for found in self._strings() if isinstance(found, Note))

    def rewrite(self, translations: Iterable[str], edition: Edition) -> bytes:
        changes = list(spelled((found for found in self._strings() if isinstance(found, Value)), translations, edition))
        for scalar in islice(self.scalars(), 3) if changes else ():
            if scalar.path[1:] == ("@@locale",):  # Flutter refuses a file that names another language than its own name
                changes = sorted(
                    [*changes, (scalar.span, spell(edition.language.code.replace("-", "_")))],
                    key=lambda change: change[0].start,
                )
        return self.source.replaced(changes)

    def outline(self) -> Outline:
        entries: dict[KeyPath, Entry] = {}
        deque(self.scalars(entries), maxlen=0)
        return Outline(self.source.text, entries)

    def translations(self, language: Language) -> Mapping[Key, str]:
        return texts_by_key(self.segments, self.outline())

    def encode(self, text: str) -> bytes:
        return self.source.encode(text)


def spell(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()
