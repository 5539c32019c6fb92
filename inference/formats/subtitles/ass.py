"""Advanced SubStation Alpha, and the older SSA. Only the text field of each Dialogue line changes."""

import re
from collections.abc import Iterator

from inference.core.errors import InputError
from inference.core.message import Message
from inference.formats.inline import Mark, Token
from inference.formats.spliced import LINE_END, lines_of
from inference.formats.subtitles.timing import Subtitles
from inference.formats.subtitles.wrapping import rewrap, unwrap

_USUAL_FIELDS = 10
_TIME = re.compile(r"\d{1,4}:\d\d:\d\d[.:]\d{1,3}")
_OVERRIDE = re.compile(r"\{[^{}]*\}")
_SWITCH = re.compile(r"\{\\([bius])([01])\}")
_DRAWING = re.compile(r"\\p(\d+)")
_CUT_SHORT = Message("This line has too few fields.", "这一行缺少字段。")
_BRACES = str.maketrans("{}", "()")


class SubStation(Subtitles):
    def __init__(self, data: bytes, encoding: str = "") -> None:
        super().__init__(data, encoding)
        section, fields, number = "", _USUAL_FIELDS, 0
        for start, line in lines_of(self.text):
            name, _, rest = line.partition(":")
            name = name.strip().lower()
            if name.startswith("["):
                section = name
            elif name == "format" and section == "[events]":
                fields = rest.count(",") + 1
            elif name == "dialogue":
                number += 1
                values = rest.split(",", fields - 1)
                if len(values) < fields:
                    self.skip(start, rest, _CUT_SHORT)
                else:
                    self._add_cue(slice(start + len(line) - len(values[-1]), start + len(line)), f"cue {number}")
                    if len(times := _TIME.findall(",".join(values[:-1]))) == 2:
                        self.timings[f"cue {number}"] = times[0], times[1]
        if not section and not number and self.text.strip():
            raise InputError(
                "There are no subtitles in this file: it has no [Events] section.",
                "文件中没有字幕：缺少 [Events] 部分。",
            )

    def _add_cue(self, span: slice, place: str) -> None:
        tokens, was_wrapped = unwrap(list(_tokens(self.text[span])))

        def write(translated: list[Token]) -> list[str]:
            parts = rewrap(translated) if was_wrapped else translated
            return [_escape(part) if isinstance(part, str) else part.value for part in parts]

        self.add_paragraph(span, tokens, write, place)


def _tokens(text: str) -> Iterator[Token]:
    is_drawing = False
    for between, override in zip(_OVERRIDE.split(text), [*_OVERRIDE.findall(text), ""], strict=True):
        if is_drawing:
            yield Mark("atom", between, is_unique=True)
        else:
            yield between.replace("\\N", "\n").replace("\\n", " ").replace("\\h", "\xa0")
        if switch := _SWITCH.fullmatch(override):
            yield Mark("start" if switch[2] == "1" else "end", override, switch[1])
        elif override:
            yield Mark("atom", override, is_unique=True)
        if scales := _DRAWING.findall(override):
            is_drawing = scales[-1].strip("0") != ""


def _escape(text: str) -> str:
    """A text as it is written in a cue. A player would hide whatever stands in braces."""
    return LINE_END.sub(r"\\N", text).replace("\xa0", "\\h").translate(_BRACES)
