"""Cutting text into parts that a model handles well. Joined together, the parts are the text."""

import re
from collections.abc import Iterator

import regex

from inference.translation.text.measure import weight

# In Latin letters. Far inside any model's context, and past it translations start to lose clauses.
MAX_PIECE = 500

# No piece holds one of these, so no translation of a piece may.
BREAK = r"[\r\n\t\v\f\x85\u2028\u2029]"

_LINE_BREAK = regex.compile(f"({BREAK}+)")
_ABBREVIATIONS = (
    "Mr|Mrs|Ms|Dr|Prof|St|Sr|Jr|Gen|Gov|Sen|Rep|Rev|Lt|Col|Sgt|Capt|Mt|Ft|No|Nr|Art|Fig|Vol|Inc|Ltd|Co|Corp|vs|etc|ca"
    "|approx|incl|max|min|bzw|Jan|Feb|Aug|Sep|Sept|Oct|Nov|Dec"
)
_CLOSERS = r"[\"'”’»)）」』]{0,3}+"
_SPACED_END = rf"(?:[!?…]|\.(?<!\b(?:{_ABBREVIATIONS}|\p{{L}}|\d\d?)\.)){_CLOSERS}\s++"
_ANY_SPACED_END = regex.compile(_SPACED_END)
_FULL_STOPS = "。！？।॥؟۔။។།።"
_INNER_END = re.compile(rf"[.!?…][^\w.].|[{_FULL_STOPS}].")
# From the best place to cut to the worst. A cut falls at the end of a match.
_BOUNDARIES = (
    regex.compile(
        rf"{_SPACED_END}(?=[\"'“‘«„¿¡(]?[\p{{Lu}}\p{{Lo}}\ufffc])"
        rf"|[{_FULL_STOPS}]++{_CLOSERS}\s*+"
    ),
    regex.compile(r"[;:]\s+|[；：؛]\s*"),
    regex.compile(r",\s+|[，、،]\s*"),
    regex.compile(r"\s+|[་\u200b]"),
    regex.compile(r"\X"),
    regex.compile(r"(?s)."),
)


def split(text: str, *, each_sentence: bool) -> Iterator[str]:
    """A text in parts for the model.

    A line break or tab is always a part of its own, since a model would merge the lines around it.
    """
    for line in _LINE_BREAK.split(text):
        for part in _cut(line, 0) if each_sentence else [line]:
            if part:
                yield from _fit(part, 0)


def possible_sentences(text: str) -> Iterator[str]:
    """A text cut at sentences, also where what follows a full stop does not start like one."""
    for part in split(text, each_sentence=True):
        start = 0
        for boundary in _ANY_SPACED_END.finditer(part):
            yield part[start : boundary.end()]
            start = boundary.end()
        if part[start:]:
            yield part[start:]


def is_one_sentence(text: str) -> bool:
    """A quick look, which may say no where it is."""
    return not _INNER_END.search(text) and is_one_part(text, each_sentence=False)


def is_one_part(text: str, *, each_sentence: bool) -> bool:
    """A quick look, which may say no where `split` would not cut."""
    is_short = len(text) * 4 <= MAX_PIECE or weight(text) <= MAX_PIECE
    return is_short and text.isprintable() and not (each_sentence and _BOUNDARIES[0].search(text))


def _cut(text: str, level: int) -> Iterator[str]:
    start = 0
    for boundary in _BOUNDARIES[level].finditer(text):
        yield text[start : boundary.end()]
        start = boundary.end()
    yield text[start:]


def _fit(text: str, level: int) -> Iterator[str]:
    """Pack `text` into as few parts of at most MAX_PIECE as this level's boundaries allow."""
    if weight(text) <= MAX_PIECE:
        yield text
        return
    packed, size = "", 0.0
    for part in _cut(text, level):
        part_size = weight(part)
        if packed and size + part_size > MAX_PIECE:
            yield packed
            packed, size = "", 0.0
        if part_size > MAX_PIECE:
            yield from _fit(part, level + 1)
        else:
            packed, size = packed + part, size + part_size
    if packed:
        yield packed
