"""Nodes that tidy a text, or say what language it is in."""

import html
import re
from collections.abc import Sequence

import regex

from inference.core.message import Message
from inference.pipelines.node import Node, Row, option
from inference.pipelines.nodes import patterns
from inference.translation.text.detection import detect

COLUMN = Message("The column to read.", "要读取的列。")

# Joiners and marks of direction stay: emoji, Persian and Arabic need them.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff]")
# Not the punctuation, which is Chinese text's own.
_WIDE = {
    ord(wide): ord(wide) - 0xFEE0 for wide in map(chr, range(0xFF01, 0xFF5F)) if wide.isalnum() or wide in "－＃＠％＋"
}
_HIDDEN = re.compile(r"<(script|style)\b[^<>]*+>(?:[^<]++|<(?!/?\1))*+</\1\s*>|<!--(?:(?!-->|<!--).)*+-->", re.I | re.S)
_BREAKING = re.compile(r"</?(?:br|p|div|li|tr|td|h[1-6])\b[^<>]*+>", re.I)
_TAG = re.compile(r"</?[A-Za-z][\w:-]*+(?:\s[^<>]*+)?/?>")


class Clean(Node):
    type = "clean"
    title = Message("Clean text", "清理文本")
    summary = Message(
        "Removes stray spaces and invisible characters, and makes wide letters and digits plain.",
        "去掉多余的空格和不可见字符，并把全角字母和数字改为半角。",
    )

    column: str = option(help=COLUMN)
    output: str = option("", Message("Default: COLUMN_clean.", "默认为“列名_clean”。"))
    html: bool = option(False, Message("Take out HTML tags and entities.", "去掉 HTML 标签和实体。"))
    remove: str = option(
        "", Message("A regular expression to take out.", "要去掉的内容（正则表达式）。"), check=patterns.checked_pattern
    )

    def __post_init__(self) -> None:
        self.output = self.output or f"{self.column}_clean"
        self._unwanted = regex.compile(self.remove) if self.remove else None

    def run(self, rows: Sequence[Row]) -> None:
        for row in rows:
            try:
                row[self.output] = self._cleaned(row.text(self.column))
            except TimeoutError:
                row.fail(patterns.TOO_SLOW)

    def _cleaned(self, text: str) -> str:
        if self.html:
            text = html.unescape(_TAG.sub("", _BREAKING.sub(" ", _HIDDEN.sub("", text))))
        if not (text.isascii() and text.isprintable()):
            text = _INVISIBLE.sub("", text).translate(_WIDE)
        if self._unwanted:
            text = self._unwanted.sub("", text, timeout=patterns.SECONDS)
        return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


class Detect(Node):
    type = "detect"
    title = Message("Detect language", "检测语言")
    summary = Message("Writes the code of the text's language, or nothing.", "写入文本的语言代码；无法判断则留空。")

    column: str = option(help=COLUMN)
    output: str = option("language", Message("The column to write.", "要写入的列。"))

    def run(self, rows: Sequence[Row]) -> None:
        for row in rows:
            language = detect(row.text(self.column)).language
            row[self.output] = language.code if language else ""
