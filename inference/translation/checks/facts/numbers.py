"""Whether a translation has the same numbers as its source."""

from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

import regex

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.facts.check import FactCheck, Wording
from inference.translation.checks.facts.discounts import paid_shares, percentages
from inference.translation.checks.facts.measures import measures
from inference.translation.checks.facts.number_words import speller, spellings
from inference.translation.checks.facts.quantities import KNOWN_SCALES, Quantity, has_same_figures

# Up to here a number often becomes a word that no table lists: a month, "twice", "a dozen".
_SMALL = 12
_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}]+")
# Words that a translator turns into figures, with no figure or numeral in the source.
_VAGUE_AMOUNT = regex.compile(
    r"hundred|thousand|illion|dozen|decade|centur|half|quarter|noon|midnight|night|[百千万萬亿億半成]", regex.I
)


# Figures that a word stands for, in whichever text has that word.
_IMPLIED = {
    regex.compile(pattern, regex.I): frozenset(map(Decimal, figures.split()))
    for pattern, figures in {
        "[双雙](?:十一|11)|光棍|singles'? day|独身の日": "11 11.11",
        "[双雙](?:十二|12)": "12 12.12",
        "全天|[昼晝]夜|日夜|随时|24 ?/ ?7|7 ?[×x*] ?24|around the clock|all day|rund um die uhr": "24 7",
        "ccc": "3",
        r"\bsiglo|siècle|secolo|século|\bвек": "10 11 12 13 14 15 16 17 18 19 20 21",
        "(?:twent|thirt|fort|fift|sixt|sevent|eight|ninet)ies": "20 30 40 50 60 70 80 90",
        r"\baaa?\b|単[34三四]|[57五七][号號]电池": "5 7 3 4",
        "valentin|mid.year": "520 618",
        "全年|year.round": "365",
        "[万萬]向|全方位|全景|[环環][绕繞]|swivel": "360",
        "[纯純全]|正品|百分之?百|pure|genuine|authentic": "100",
        "七分[袖裤褲]|九分[裤褲]": "3 4 7 8",
        "半|half|halb|demi|medi[oa]|пол": "0.5 30 50",
        "一刻|quarter|viertel": "15 25",
    }.items()
}


def changed_numbers(source: Wording, translation: Wording) -> tuple[list[str], list[str]]:
    """The source's numbers that the translation lacks, and the translation's numbers that the source lacks."""
    if not source.quantities and not translation.quantities:
        return [], []
    languages = filter(None, (source.language, translation.language))
    exact = all(language.base in KNOWN_SCALES for language in languages)
    lost, new = _without_counterpart(source, translation, exact), _without_counterpart(translation, source, exact)
    if not (lost and new):
        lost = [quantity for quantity in lost if not _may_be_a_word(quantity, translation.text, translation.language)]
        new = [
            quantity
            for quantity in new
            if not _may_be_a_word(quantity, source.text, source.language) and not _is_small(quantity)
        ]
    return [quantity.written for quantity in lost], [quantity.written for quantity in new]


def _without_counterpart(own: Wording, other: Wording, exact: bool) -> list[Quantity]:
    unmatched = _unmatched(own.quantities, other.quantities, exact)
    if not unmatched:
        return []
    implied = frozenset().union(*(figures for words, figures in _IMPLIED.items() if words.search(other.text)))
    converted = {measure.start for measure in measures(own) if any(map(measure.equals, measures(other)))}
    # A discount has a check of its own.
    shares = [*paid_shares(own), *(percentages(own) if paid_shares(other) else ())]
    return [
        quantity
        for quantity in unmatched
        if not quantity.values & implied
        and quantity.start not in converted
        and not any(share.start <= quantity.start < share.start + len(share.written) for share in shares)
        and not _is_spelled(quantity, other.text, other.language)
    ]


def _unmatched(ours: Sequence[Quantity], other: Sequence[Quantity], exact: bool) -> list[Quantity]:
    def forms(values: frozenset[Decimal]) -> set[object]:
        return {value if exact else value.normalize().as_tuple().digits for value in values}

    found = {form for quantity in other for form in forms(quantity.values | quantity.parts)}
    return [
        quantity
        for quantity in ours
        if not quantity.optional
        and not forms(quantity.values) & found
        and not (quantity.parts and forms(_telling_parts(quantity)) <= found)
    ]


def _telling_parts(quantity: Quantity) -> frozenset[Decimal]:
    """The parts of a quantity that a translation has to keep.

    A date's month may become a word, and an hour may gain twelve.
    """
    return frozenset(part for part in quantity.parts if part > _SMALL) or quantity.parts - {Decimal(0)}


def _is_small(quantity: Quantity) -> bool:
    return any(value <= _SMALL and value % 1 == 0 for value in quantity.values)


def _may_be_a_word(quantity: Quantity, text: str, language: Language | None) -> bool:
    if 1 in quantity.values:
        return True
    is_round = any(len(value.normalize().as_tuple().digits) <= 2 for value in quantity.values)
    if language is not None and (language.is_chinese or speller(language.base)):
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


@lru_cache(4096)
def _spellings(number: int, code: str) -> regex.Pattern[str] | None:
    words = sorted(spellings(number, code))
    # A word may go on (dreijährig), but in an alphabet it may not start inside another (the "ten" of "often").
    return regex.compile(rf"(?<![\p{{Latin}}\p{{Cyrillic}}])(?:{'|'.join(words)})") if words else None


class Numbers(FactCheck):
    """A figure is missing, new or changed."""

    code = "number"

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        if has_same_figures(source.text, translation.text):
            return None
        lost, new = changed_numbers(source, translation)
        if lost and new:
            return self.flag("A number changed: {0} became {1}.", "数字有变：{0} 变成了 {1}。", lost, new)
        if lost:
            return self.flag("A number is missing: {0}.", "缺少数字：{0}。", lost, new)
        return self.flag("A number is not in the source: {1}.", "多出原文没有的数字：{1}。", lost, new) if new else None
