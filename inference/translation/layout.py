"""A text as pieces for the model and literal text between them, and the way back."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from inference.core.languages import Language
from inference.translation.masking import HOLE, Masker, MaskStyle, fill_holes, is_decoration
from inference.translation.splitting import split

_LETTER = regex.compile(r"\p{L}")
_BULLET = regex.compile(r"[\s\u200b\ufeff]*(?:[-*•·▪●]\s+)?")
_OPENING_TAG = regex.compile(r"<[A-Za-z]")
# A1, SKU-00731, v2.1, order_17, a hash, a clothing size: but not 3-pack or 2nd.
_CODE = regex.compile(
    r"(?=.*\d)(?!.*[a-z]{3})(?!\d+(?:st|nd|rd|th)$)[!-~×]+|(?=.*\d)\w+_\w+|(?=.*\d)[0-9a-f\-]{12,}|[A-Za-z]|X{1,3}[SL]",
    regex.ASCII,
)
_UNSPACED_SCRIPTS = ("Hans", "Hant", "Jpan")


@dataclass(frozen=True, slots=True)
class Piece:
    masked: str
    spans: Sequence[str]


Layout = list[str | Piece]


def lay_out(text: str, masker: Masker, *, each_sentence: bool) -> Layout:
    holed, all_spans = masker.hide(text)
    unused = iter(all_spans)
    layout: Layout = []
    for part in split(holed, each_sentence=each_sentence):
        spans = [next(unused) for _ in range(part.count(HOLE))]
        if not _needs_model(part):
            layout.append(fill_holes(part, spans))
            continue
        before, core, after = _trim(part, spans)
        first, last = before.count(HOLE), len(spans) - after.count(HOLE)
        piece = Piece(masker.style.number(core), spans[first:last])
        layout += [fill_holes(before, spans[:first]), piece, fill_holes(after, spans[last:])]
    return [part for part in layout if part]


def _needs_model(text: str) -> bool:
    words = (word for word in text.replace(HOLE, " ").split() if _LETTER.search(word))
    return not all(_CODE.fullmatch(word) for word in words)


def _trim(text: str, spans: list[str]) -> tuple[str, str, str]:
    """Set aside what stays at the edges in any language: blanks, a bullet, emoji, and tags around the whole."""
    bullet = _BULLET.match(text)
    start, end = bullet.end() if bullet else 0, len(text.rstrip())
    if text[start] == HOLE == text[end - 1] and len(spans) == 2 and _OPENING_TAG.match(spans[0]) and "</" in spans[1]:
        start, end = start + 1, end - 1
    else:
        leading, trailing = iter(spans), reversed(spans)
        while text[start] == " " or (text[start] == HOLE and is_decoration(next(leading))):
            start += 1
        while text[end - 1] == " " or (text[end - 1] == HOLE and is_decoration(next(trailing))):
            end -= 1
    core = text[start:end].strip()
    start = text.index(core, start)
    return text[:start], core, text[start + len(core) :]


def join(layout: Layout, outputs: Sequence[str], style: MaskStyle, target: Language) -> str:
    """`outputs` has the still masked translation of each piece. Unchanged pieces give back the very same text."""
    remaining = iter(outputs)
    parts: list[str] = []
    after_translation = after_piece = False
    for part in layout:
        if isinstance(part, str):
            parts.append(part)
            after_piece = False
            continue
        output = next(remaining)
        translated = output != part.masked
        # Chinese sentences have no space between them; their English translations need one.
        if after_piece and (translated or after_translation) and target.script not in _UNSPACED_SCRIPTS:
            parts.append(" ")
        parts.append(style.restore(output, part.spans))
        after_piece, after_translation = True, translated
    return "".join(parts)
