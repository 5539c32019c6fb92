"""Finding a glossary's terms in a text, at a cost that does not grow with their number."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import ahocorasick
import regex

from inference.core.languages import Language
from inference.core.pair import Pair
from inference.translation.text.detection import detect
from inference.translation.text.letters import SPACED_LETTER

# Models cannot attend to more, and each one lengthens the prompt.
MAX_HINTS = 20
_PLURAL = re.compile(r"e?s\b")
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
# Chinese, Japanese and Korean add whole characters to a word. Alphabets change its last letters.
_INFLECTED = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}]{5,}")


class Hit(NamedTuple):
    start: int
    end: int
    source: str
    # For a name that is never translated, as it is written in the text.
    target: str
    is_name: bool


def _lower(text: str) -> str:
    """Letter for letter, so that positions hold: the Turkish İ would become two."""
    return text.replace("İ", "i").lower().replace("\xa0", " ")


class Glossary:
    def __init__(self, pairs: Iterable[Pair], source: Language | None, target: Language) -> None:
        """Of two pairs for one term, the later counts."""
        self._source = source
        self._automaton = ahocorasick.Automaton()
        entries: dict[str, list[Pair]] = {}
        for pair in pairs:
            fits = not source or pair.source_language in ("", source.code)
            if fits and pair.target_language in ("", target.code) and pair.source_language != target.code:
                entries.setdefault(_lower(pair.source), []).append(pair)
        for key, terms in entries.items():
            self._automaton.add_word(key, terms)
        self._automaton.make_automaton()

    def __bool__(self) -> bool:
        return len(self._automaton) > 0

    def find(self, text: str, *, plurals: bool) -> list[Hit]:
        """Whole words, in order. Where terms overlap, the first and then the longest counts."""
        hits = []
        for last, pairs in self._automaton.iter(_lower(text)):
            start, end = last + 1 - len(pairs[0].source), last + 1
            if start and text[start - 1] != " " and _joined(text, start):
                continue
            is_plural = text[end : end + 1] not in " ,." and _joined(text, end)
            if is_plural and not (plurals and _PLURAL.match(text, end)):
                continue
            written = text[start:end]
            if pair := self._choose(pairs, written, text):
                is_name = pair.is_name
                if not (is_name and is_plural):
                    hits.append(Hit(start, end, pair.source, written if is_name else pair.target, is_name))
        if len(hits) < 2:
            return hits
        kept: list[Hit] = []
        for hit in sorted(hits, key=lambda hit: (hit.start, -hit.end)):
            if not kept or hit.start >= kept[-1].end:
                kept.append(hit)
        return kept

    def _choose(self, pairs: Sequence[Pair], written: str, text: str) -> Pair | None:
        if len(pairs) > 1 or written != pairs[0].source:
            pairs = [pair for pair in pairs if written in (pair.source, pair.source.upper()) or not _minds_case(pair)]
        if pairs and not self._source and written.isascii():
            # A German Gift is not an English one.
            language, is_sure = detect(text)
            fitting = [pair for pair in pairs if pair.source_language in ("", language and language.code)]
            pairs = fitting if fitting or is_sure else pairs
        if len(pairs) > 1:
            pairs = [pair for pair in pairs if pair.source == written] or pairs
        return pairs[-1] if pairs else None


def _minds_case(pair: Pair) -> bool:
    """Whether a term matches only in its own letter case. The Apple of a name is no apple, and IT is not it."""
    return pair.source.isupper() or (pair.is_name and not pair.source.islower())


def _joined(text: str, at: int) -> bool:
    """Whether a word goes on across this position."""
    pair = text[at - 1 : at + 1]
    return len(pair) == 2 and (pair.isalnum() if pair.isascii() else all(map(SPACED_LETTER.match, pair)))


def missing_terms(terms: Iterable[tuple[str, str]], translation: str) -> list[str]:
    """A target counts as present with another ending, or as part of a compound."""
    return [term for _, term in terms if term not in translation and not _is_inflected(term, translation.casefold())]


def _is_inflected(term: str, text: str) -> bool:
    words = _WORD.findall(term.casefold())
    stems = (word[: max(4, len(word) - 2)] if _INFLECTED.fullmatch(word) else word for word in words)
    return bool(words) and all(stem in text for stem in stems)
