"""A text as pieces for the model and literal text between them, and the way back."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import regex

from inference.core.languages import Language
from inference.translation.text.glossary import MAX_HINTS, Glossary, Hit
from inference.translation.text.letters import SPACED_LETTER
from inference.translation.text.masking import HOLE, Masker, MaskStyle, fill_holes, is_decoration
from inference.translation.text.splitting import is_one_part, split

_LETTER = regex.compile(r"\p{L}")
_BULLET = regex.compile(r"[\s\u200b\ufeff]*(?:[-*•·▪●]\s+)?")
_OPENING_TAG = regex.compile(r"<[A-Za-z]")
# A1, SKU-00731, v2.1, order_17, a hash, a clothing size: but not 3-pack or 2nd.
_CODE = regex.compile(
    r"(?=.*\d)(?!.*[a-z]{3})(?!\d+(?:st|nd|rd|th)$)[!-~×]+|(?=.*\d)\w+_\w+|(?=.*\d)[0-9a-f\-]{12,}|[A-Za-z]|X{1,3}[SL]",
    regex.ASCII,
)
_UNSPACED_SCRIPTS = ("Hans", "Hant", "Jpan")
# These mark a term's edges until the text is joined, so that it can be given its spaces.
_TERM_START, _TERM_END = "\ufdd0", "\ufdd1"
_TERM_SEAM = regex.compile(
    rf"(?<=(?:{SPACED_LETTER.pattern}|\d)\ufdd1?|[,.;:!?])(?=\ufdd0{SPACED_LETTER.pattern})"
    rf"|(?<={SPACED_LETTER.pattern}\ufdd1)(?={SPACED_LETTER.pattern}|\d)",
    regex.V1,
)
_NO_TERM_EDGES = str.maketrans("", "", _TERM_START + _TERM_END)


class Terms(Enum):
    """How a glossary's terms reach the model. Names that are never translated are masked, unless written in."""

    PROMPTED = auto()
    MASKED = auto()
    WRITTEN_IN = auto()


class Piece(NamedTuple):
    masked: str
    spans: Sequence[str]
    # The source and target of each term that its translation must hold.
    terms: Sequence[tuple[str, str]] = ()

    @property
    def masks_terms(self) -> bool:
        return any(span.startswith(_TERM_START) for span in self.spans)


class Kept(str):
    """Sentences that are in the target language already."""


Layout = list[str | Piece]


def lay_out(
    text: str, masker: Masker, *, each_sentence: bool, glossary: Glossary | None = None, terms: Terms = Terms.MASKED
) -> Layout:
    holed, all_spans = masker.hide(text)
    expected: dict[str, tuple[str, str]] = {}
    if glossary and (hits := glossary.find(holed, plurals=terms is Terms.PROMPTED)):
        holed, all_spans, expected = _apply_terms(holed, all_spans, hits, terms, masker)
    if not all_spans and holed[:1].isalnum() and holed[-1] != " " and is_one_part(holed, each_sentence=each_sentence):
        # Most rows. There is nothing to cut, trim or number.
        return (
            [Piece(holed, all_spans, list(expected.values())[:MAX_HINTS] if expected else ())]
            if _needs_model(holed)
            else [holed]
        )
    unused = iter(all_spans)
    layout: Layout = []
    for part in split(holed, each_sentence=each_sentence):
        spans = [next(unused) for _ in range(part.count(HOLE))]
        if not _needs_model(part):
            layout.append(fill_holes(part, spans))
            continue
        before, core, after = _trim(part, spans)
        first, last = before.count(HOLE), len(spans) - after.count(HOLE)
        hints = [term for written, term in expected.items() if written in core][:MAX_HINTS] if expected else ()
        piece = Piece(masker.style.number(core), spans[first:last], hints)
        layout += [fill_holes(before, spans[:first]), piece, fill_holes(after, spans[last:])]
    return [part for part in layout if part]


def _apply_terms(
    holed: str, spans: list[str], hits: Sequence[Hit], terms: Terms, masker: Masker
) -> tuple[str, list[str], dict[str, tuple[str, str]]]:
    """The new text and spans, and the terms to look for in the translation, by their spelling in that text."""
    if terms is Terms.PROMPTED and not any(hit.is_name or _must_hide(hit, holed, masker) for hit in hits):
        return holed, spans, {holed[hit.start : hit.end]: (hit.source, hit.target) for hit in hits}
    unused, position = iter(spans), 0
    parts: list[str] = []
    new_spans: list[str] = []
    expected = {}
    for hit in hits:
        between, written = holed[position : hit.start], holed[hit.start : hit.end]
        new_spans += [next(unused) for _ in range(between.count(HOLE))]
        position = hit.end
        if _must_hide(hit, holed, masker) or terms is Terms.MASKED or (terms is Terms.PROMPTED and hit.is_name):
            opens_text = not holed[: hit.start].strip() if hit is hits[0] else False
            is_capitalised = opens_text and written[0].isupper() and hit.source[0].islower() and hit.target.islower()
            new_spans.append(_TERM_START + (hit.target.capitalize() if is_capitalised else hit.target) + _TERM_END)
            parts += [between, HOLE]
        else:
            shown = written if terms is Terms.PROMPTED else hit.target
            expected[shown] = (hit.source, hit.target)
            parts += [between, shown]
    return "".join(parts) + holed[position:], [*new_spans, *unused], expected


def _must_hide(hit: Hit, holed: str, masker: Masker) -> bool:
    """A text that is only a term needs no model, and a term with a control token in it cannot be shown to one."""
    return hit.end - hit.start == len(holed.strip()) or bool(masker.hide(hit.target)[1])


def _needs_model(text: str) -> bool:
    for word in text.replace(HOLE, " ").split():
        if (len(word) > 4 and word.isalpha()) or (_LETTER.search(word) and not _CODE.fullmatch(word)):
            return True
    return False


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
    """A text from its layout.

    `outputs` has the still masked translation of each piece. Unchanged pieces give back the very same text.
    """
    if len(layout) == 1 and isinstance(only := layout[0], Piece) and not only.spans:
        return outputs[0]
    remaining = iter(outputs)
    parts: list[str] = []
    after_translation = after_piece = False
    is_spaced = target.script not in _UNSPACED_SCRIPTS
    for part in layout:
        if isinstance(part, str):
            is_sentence = isinstance(part, Kept)
            if is_sentence and after_piece and after_translation and is_spaced and not part[0].isspace():
                parts.append(" ")
            parts.append(part)
            after_piece, after_translation = is_sentence and not part[-1].isspace(), False
            continue
        output = next(remaining)
        translated = output != part.masked
        # Chinese sentences have no space between them; their English translations need one.
        if after_piece and (translated or after_translation) and is_spaced:
            parts.append(" ")
        parts.append(style.restore(output, part.spans))
        after_piece, after_translation = True, translated
    text = "".join(parts)
    return _TERM_SEAM.sub(" ", text).translate(_NO_TERM_EDGES) if _TERM_START in text else text
