"""Plain text: one segment a line."""

import codecs
import re
from collections.abc import Sequence
from typing import Self

from inference.core.segment import Note, Segment
from inference.formats.encoding import decode

_LINE_END = re.compile(r"(\r\n|\n|\r)")


class TextFile:
    columns: list[str] | None = None

    def __init__(self, data: bytes, encoding: str = "") -> None:
        self._parts = _LINE_END.split(decode(data, encoding))
        self._has_mark = data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self._used = [index for index in range(0, len(self._parts), 2) if self._parts[index].strip()]
        self.segments = [Segment(f"line {index // 2 + 1}", self._parts[index]) for index in self._used]
        self.skipped: list[Note] = []

    def preview(self, rows: int) -> list[list[str]]:
        return [[segment.text] for segment in self.segments[:rows]]

    def select(self, columns: Sequence[str]) -> Self:
        return self

    def rewrite(self, translations: Sequence[str]) -> bytes:
        parts = list(self._parts)
        for index, translation in zip(self._used, translations, strict=True):
            parts[index] = translation
        return "".join(parts).encode("utf-8-sig" if self._has_mark else "utf-8")
