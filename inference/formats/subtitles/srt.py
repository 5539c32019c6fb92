"""SubRip and WebVTT. Numbers, timings and everything between the cues stay as they are."""

import html
import re
from collections.abc import Iterator

from inference.core.errors import InputError
from inference.core.message import Message
from inference.formats.inline import Mark, Token
from inference.formats.spliced import LINE_END, lines_of
from inference.formats.subtitles.timing import Subtitles
from inference.formats.subtitles.wrapping import rewrap, unwrap

_TIME = r"\d{1,4}[:：]\d{1,2}(?:[:：]\d{1,2})?(?:[,.:，]\d{1,6})?"
_TIMING = re.compile(rf"\s*({_TIME}) *--?> *({_TIME})")
_MARKUP = re.compile(
    r"<(/?)(b|i|u|s|c|v|font|lang|ruby|rt|span)(?:[.\s][^<>]{0,300})?>|<\d[\d:.]{1,15}>|\{\\[^{}]{0,300}\}", re.I
)
_OUTSIDE = Message("This text belongs to no cue.", "这段文字不属于任何一条字幕。")
_VTT_BLOCK = re.compile(r"WEBVTT|NOTE\b|STYLE\b|REGION\b")


class SubRip(Subtitles):
    _is_vtt = False

    def __init__(self, data: bytes, encoding: str = "") -> None:
        super().__init__(data, encoding)
        lines = list(lines_of(self.text))
        timings = [at for at, (_, line) in enumerate(lines) if _TIMING.match(line)]
        if not timings and self.text.strip() and not self.text.lstrip().startswith("WEBVTT"):
            raise InputError(
                "There are no subtitles in this file: no line looks like 00:00:01,000 --> 00:00:02,000.",
                "文件中没有字幕：没有形如 00:00:01,000 --> 00:00:02,000 的时间行。",
            )
        for number, (timing, following) in enumerate(zip([-1, *timings], [*timings, None], strict=True)):
            text_lines = lines[timing + 1 : following]
            if following is not None and text_lines and self._is_label(text_lines):
                text_lines.pop()
            for order, block in enumerate(_blocks(text_lines)):
                start, end = block[0][0], block[-1][0] + len(block[-1][1])
                if number and (not self._is_vtt or (order == 0 and block[0] is text_lines[0])):
                    self._add_cue(slice(start, end), f"cue {number}")
                    self.timings[f"cue {number}"] = _TIMING.findall(lines[timing][1])[0]
                elif not _VTT_BLOCK.match(block[0][1]):
                    self.skip(start, self.text[start:end], _OUTSIDE)

    def _is_label(self, lines: list[tuple[int, str]]) -> bool:
        """Whether the last line is the number or name of the next cue."""
        last = lines[-1][1].strip().lstrip("\ufeff")
        return last.isdecimal() or (self._is_vtt and len(lines) > 1 and not lines[-2][1].strip())

    def _add_cue(self, span: slice, place: str) -> None:
        tokens, was_wrapped = unwrap(list(self._tokens(LINE_END.sub("\n", self.text[span]))))

        def write(translated: list[Token]) -> list[str]:
            parts = rewrap(translated) if was_wrapped else translated
            text = "".join(self._escape(part) if isinstance(part, str) else part.value for part in parts)
            # A blank line would end the cue.
            return [self.newline.join(line for line in LINE_END.split(text) if line.strip()) or "…"]

        self.add_paragraph(span, tokens, write, place)

    def _tokens(self, text: str) -> Iterator[Token]:
        position = 0
        for tag in _MARKUP.finditer(text):
            yield self._unescape(text[position : tag.start()])
            position = tag.end()
            if tag[2]:
                yield Mark("end" if tag[1] else "start", tag[0], tag[2].lower())
            else:
                yield Mark("atom", tag[0], is_unique=True)
        yield self._unescape(text[position:])

    def _unescape(self, text: str) -> str:
        return html.unescape(text) if self._is_vtt else text

    def _escape(self, text: str) -> str:
        return html.escape(text, quote=False) if self._is_vtt else re.sub(r"(?<=\d)( *)--?>", r"\1→", text)


class WebVtt(SubRip):
    _is_vtt = True


def _blocks(lines: list[tuple[int, str]]) -> Iterator[list[tuple[int, str]]]:
    block: list[tuple[int, str]] = []
    for line in (*lines, (0, "")):
        if line[1].strip():
            block.append(line)
        elif block:
            yield block
            block = []
