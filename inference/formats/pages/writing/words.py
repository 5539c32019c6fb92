"""A translation as words that are shaped and measured, between which a line may break."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import regex

from inference.core.languages import Language
from inference.formats.pages.layout import Kept, Look, Run
from inference.formats.pages.writing.typefaces import Shaped, Typeface, typeface_for

_WIDE = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uff60]"
# Without a dictionary, these are broken between letters, and only where a stretch has no blank for long.
_UNSPACED = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_CLOSING, _OPENING = "，。、；：？！）》」』】”’…,.;:?!)%ーぁぃぅぇぉっゃゅょァィゥェォッャュョ", "（《「『【“‘("
_BREAK = regex.compile(
    rf"(?<=[ \u200b\u0f0b])(?! )|(?<=\p{{L}}{{2}}[-/–])(?=\p{{L}}{{2}})|(?<=—)"
    rf"|(?:(?<={_WIDE})|(?={_WIDE}))(?<![{_OPENING}])(?![ {_CLOSING}])"
)
_LONG_STRETCH = regex.compile(
    rf"(?:(?={_UNSPACED})\X){{10}}(?<![\u0e40-\u0e44\u0ec0-\u0ec4\u17d2\u1039])(?={_UNSPACED}{{4}})"
)
_KEPT = "\ufffc"


class Piece(NamedTuple):
    """What has one font, look and direction."""

    look: Look
    # In sizes of type.
    width: float
    # "L", "R", or "" where its neighbours decide.
    direction: str
    text: str = ""
    typeface: Typeface | None = None
    kept: Kept | None = None

    def glyphs(self, is_right_to_left: bool) -> tuple[Shaped, ...]:
        return self.typeface.shaped(self.text, is_right_to_left) if self.typeface else ()


@dataclass(slots=True)
class Word:
    pieces: list[Piece] = field(default_factory=list)
    width: float = 0
    # Of the blanks at its end, which take no room at the end of a line.
    blank: float = 0
    ends_line: bool = False


def _direction(cluster: str) -> str:
    kind = unicodedata.bidirectional(cluster[0])
    return "R" if kind in ("R", "AL") else "L" if kind in ("L", "EN", "AN") else ""


class Words:
    def __init__(self, runs: Sequence[Run], language: Language) -> None:
        self._language = language
        # The characters that no font has.
        self.missing: list[str] = []
        texts = [_KEPT if run.kept else unicodedata.normalize("NFC", run.text).replace("\t", " ") for run in runs]
        whole = "".join(texts)
        self._is_mixed = language.is_right_to_left or any(_direction(letter) == "R" for letter in set(whole))
        breaks = {found.end() for pattern in (_BREAK, _LONG_STRETCH) for found in pattern.finditer(whole)}
        self.all, start = [Word()], 0
        for run, text in zip(runs, texts, strict=True):
            cuts = [at for at in range(len(text)) if not at or start + at in breaks or "\n" in text[at - 1 : at + 1]]
            for at, end in zip(cuts, [*cuts[1:], len(text)], strict=False):
                if self.all[-1].ends_line or (start + at in breaks and self.all[-1].pieces):
                    self.all.append(Word())
                self._add(self.all[-1], text[at:end], run)
            start += len(text)

    def _add(self, word: Word, text: str, run: Run) -> None:
        if text == "\n":
            word.ends_line = True
            return
        pieces = (
            [Piece(run.look, run.kept.width / run.kept.size, "L", kept=run.kept)]
            if run.kept
            else self._pieces(text, run.look)
        )
        for piece in pieces:
            word.pieces.append(piece)
            word.width += piece.width
            word.blank = word.blank + piece.width if piece.text.isspace() else 0

    def _pieces(self, text: str, look: Look) -> Iterator[Piece]:
        def font_of(letters: str) -> Typeface | None:
            return typeface_for(letters, self._language.script, look.is_bold, look.is_italic, look.is_serif)

        core = text.rstrip(" ")
        if core.isascii() and not self._is_mixed and (latin := font_of("a")) and core.isprintable():
            groups = [((latin, "L"), core)] if core else []
        else:
            clusters = regex.findall(r"\X", core)
            self.missing += [cluster for cluster in clusters if not font_of(cluster)]
            grouped = groupby(
                clusters, lambda cluster: (font_of(cluster), _direction(cluster) if self._is_mixed else "L")
            )
            groups = [((font, direction), "".join(own)) for (font, direction), own in grouped if font]
        for (typeface, direction), own in groups:
            yield Piece(
                look, sum(glyph.advance for glyph in typeface.shaped(own, direction == "R")), direction, own, typeface
            )
        if core != text and (of_blank := font_of(" ")):
            yield Piece(look, of_blank.shaped(" ", False)[0].advance, "", " ", of_blank)


def from_left_to_right(pieces: Sequence[Piece], language: Language) -> list[tuple[Piece, bool]]:
    """A line's pieces in the order in which they are seen, each with whether it runs from the right."""
    usual, strong = "R" if language.is_right_to_left else "L", [piece.direction for piece in pieces]
    if usual == "L" and "R" not in strong:
        return [(piece, False) for piece in pieces]
    directions = [
        own
        or (
            before
            if (before := next(filter(None, reversed(strong[:at])), usual)) == next(filter(None, strong[at:]), usual)
            else usual
        )
        for at, own in enumerate(strong)
    ]
    stretches = [
        [(piece, direction == "R") for piece, _ in own][:: -1 if direction == "R" else 1]
        for direction, own in groupby(zip(pieces, directions, strict=True), lambda pair: pair[1])
    ]
    return [pair for stretch in stretches[:: -1 if usual == "R" else 1] for pair in stretch]
