"""Whether a translation has the same numbers as its source."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cache, lru_cache

import regex
from unicode_rbnf import FormatPurpose, RbnfEngine

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.quantities import KNOWN_SCALES, Quantity, has_same_figures, read_quantities

# Up to here a number often becomes a word that no table lists: a month, "twice", "a dozen".
_SMALL = 12
_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}]+")
# Words that a translator turns into figures, with no figure or numeral in the source.
_VAGUE_AMOUNT = regex.compile(
    r"hundred|thousand|illion|dozen|decade|centur|half|quarter|noon|midnight|night|[百千万萬亿億半成]", regex.I
)


def changed_numbers(
    source: str, output: str, source_language: Language | None, target: Language
) -> tuple[list[str], list[str]]:
    """The source's numbers that the output lacks, and the output's numbers that the source lacks."""
    before, after = read_quantities(source), read_quantities(output)
    if not before and not after:
        return [], []
    exact = target.base in KNOWN_SCALES and (source_language is None or source_language.base in KNOWN_SCALES)
    lost = [q for q in _unmatched(before, after, exact) if not _is_spelled(q, output, target)]
    new = [q for q in _unmatched(after, before, exact) if not _is_spelled(q, source, source_language)]
    if not (lost and new):
        lost = [q for q in lost if not _may_be_a_word(q, output, target)]
        new = [q for q in new if not _may_be_a_word(q, source, source_language) and not _is_small(q)]
    return [quantity.written for quantity in lost], [quantity.written for quantity in new]


def _unmatched(ours: Sequence[Quantity], other: Sequence[Quantity], exact: bool) -> list[Quantity]:
    def forms(values: frozenset[Decimal]) -> set[object]:
        return {value if exact else value.normalize().as_tuple().digits for value in values}

    found = {form for quantity in other for form in forms(quantity.values | quantity.parts)}
    return [
        quantity
        for quantity in ours
        if not quantity.optional
        and not forms(quantity.values) & found
        and not any(_converts(quantity, twin) or _converts(twin, quantity) for twin in other)
        and not (quantity.parts and forms(_telling_parts(quantity)) <= found)
    ]


def _telling_parts(quantity: Quantity) -> frozenset[Decimal]:
    """The parts of a quantity that a translation has to keep.

    A date's month may become a word, and an hour may gain twelve.
    """
    return frozenset(part for part in quantity.parts if part > _SMALL) or quantity.parts - {Decimal(0)}


def _converts(imperial: Quantity, metric: Quantity) -> bool:
    return any(abs(float(value) - exact) <= 0.03 * exact for exact in imperial.converted for value in metric.values)


def _is_small(quantity: Quantity) -> bool:
    return any(value <= _SMALL and value % 1 == 0 for value in quantity.values)


def _may_be_a_word(quantity: Quantity, text: str, language: Language | None) -> bool:
    if 1 in quantity.values:
        return True
    is_round = any(len(value.normalize().as_tuple().digits) <= 2 for value in quantity.values)
    if language is not None and (language.is_chinese or _speller(language.base)):
        return is_round and bool(_VAGUE_AMOUNT.search(text))
    return is_round


def _is_spelled(quantity: Quantity, text: str, language: Language | None) -> bool:
    if language is not None and language.is_chinese:
        return False  # its numerals have been read as numbers already
    letters = _NOT_LETTERS.sub(" ", text.casefold())
    for value in quantity.values:
        if value < 10**15 and value % 1 == 0:
            whole = int(value)
            # "two million" shows as "two".
            while whole >= 1000 and whole % 1000 == 0:
                whole //= 1000
            pattern = _spellings(whole, language.base if language else "en")
            if pattern and pattern.search(letters):
                return True
    return False


@cache
def _speller(code: str) -> RbnfEngine | None:
    code = {"nb": "no", "tl": "fil"}.get(code, code)
    return RbnfEngine.for_language(code) if code in RbnfEngine.get_supported_languages() else None


@lru_cache(4096)
def _spellings(number: int, code: str) -> regex.Pattern[str] | None:
    speller = _speller(code)
    words: set[str] = set()
    for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL):
        try:
            words |= set(speller.format_number(number, purpose).text_by_ruleset.values()) if speller else set()
        except Exception:  # the library has no rule for this number in this language
            continue
    plain = {_NOT_LETTERS.sub(" ", word.replace("\xad", "").casefold()).strip() for word in words} - {""}
    # A word may go on (dreijährig), but in an alphabet it may not start inside another (the "ten" of "often").
    return regex.compile(rf"(?<![\p{{Latin}}\p{{Cyrillic}}])(?:{'|'.join(sorted(plain))})") if plain else None


def check_numbers(source: str, text: str, source_language: Language | None, target: Language) -> Flag | None:
    if has_same_figures(source, text):
        return None
    lost, new = (", ".join(numbers[:3]) for numbers in changed_numbers(source, text, source_language, target))
    if lost and new:
        return Flag.of("number", f"A number changed: {lost} became {new}.", f"数字有变：{lost} 变成了 {new}。")
    if lost:
        return Flag.of("number", f"A number is missing: {lost}.", f"缺少数字：{lost}。")
    if new:
        return Flag.of("number", f"A number is not in the source: {new}.", f"多出原文没有的数字：{new}。")
    return None
