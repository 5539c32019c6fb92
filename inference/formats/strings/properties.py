"""Java's `.properties` files."""

import re
from collections.abc import Sequence
from functools import partial

from inference.core.languages import Language
from inference.core.message import Message
from inference.formats.outline import Entry
from inference.formats.strings.icu import is_icu
from inference.formats.strings.values import ValuesFile, read_value

_ESCAPED = r"\\(?:(?:\r\n|\n|\r)[ \t\f]*+|.|\Z)"
_LINE = re.compile(
    rf"[ \t\f]*+(?:[#!](?P<comment>[^\r\n]*+)|(?P<key>(?:{_ESCAPED}|[^\s=:\\])*+)[ \t\f]*+[=:]?[ \t\f]*+"
    rf"(?P<value>(?:{_ESCAPED}|[^\r\n\\])*+))(?:\r\n|\n|\r|\Z)"
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "f": "\f"}
_SPELLINGS = str.maketrans({"\\": "\\\\"} | {character: f"\\{letter}" for letter, character in _ESCAPES.items()})
# A text with one of these is a pattern for MessageFormat, in which an apostrophe is written twice.
_ARGUMENT = re.compile(r"\{\d+\}")
_CHOICE = Message("The words within a choice format are not translated.", "choice 格式中的文字未翻译。")


def _plain(written: str) -> str:
    def plain(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else _ESCAPES.get(found[2], found[2] or "")

    text = re.sub(r"\\u([0-9A-Fa-f]{4})|\\(?:(?:\r\n|\n|\r)[ \t\f]*|(.)|\Z)", plain, written)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class Properties(ValuesFile):
    def __init__(self, data: bytes, encoding: str = "", targets: Sequence[Language] = ()) -> None:
        super().__init__(data, encoding, targets)
        # Before Java 9 these files were read as Latin-1, which escapes suit as well as UTF-8.
        self._is_escaped, self.has_mark, comment = self.text.isascii() or self.text.encode() not in data, False, ""
        for found in _LINE.finditer(self.text):
            if found["key"]:
                self._add(found, comment)
            comment = f"{comment} {found['comment']}"[-1000:] if found["comment"] else ""

    def _add(self, found: re.Match[str], comment: str) -> None:
        key, text, span = _plain(found["key"]), _plain(found["value"]), slice(*found.span("value"))
        self.entries[key,] = Entry(found.start("key"), span.start, span.stop)
        is_pattern = bool(_ARGUMENT.search(text)) and not is_icu(text)
        if choice := re.search(r"\{\s*\d+\s*,\s*choice\s*,(.*)\}", text):
            self.skip(span.start, choice[1], _CHOICE)
        spell = partial(self._spell, is_pattern=is_pattern, has_quotes=is_icu(text))
        shown = text.replace("''", "'") if is_pattern else text
        self.keep(read_value(shown, key[:80], (key,), span, spell, comment=comment, targets=self.targets))

    def _spell(self, text: str, *, is_pattern: bool, has_quotes: bool) -> str:
        if is_pattern or has_quotes:
            # One beside a brace quotes it.
            text = re.sub(r"''|'[{}]+'|'", lambda found: "''" if found[0] == "'" else found[0], text)
        return re.sub("^[ =:]", r"\\\g<0>", text.translate(_SPELLINGS))

    def encode(self, text: str) -> bytes:
        def escaped(found: re.Match[str]) -> str:
            return "".join(f"\\u{unit}" for unit in found[0].encode("utf-16-be").hex(" ", 2).upper().split())

        return super().encode(re.sub(r"[^\x00-\x7f]", escaped, text) if self._is_escaped else text)
