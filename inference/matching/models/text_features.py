"""The features that read two addresses as text, for where the parser has cut them differently."""

import re
from collections.abc import Iterator

from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq, Postfix

from inference.matching.comparing.overlap import coverage, longest_run, without_asides
from inference.matching.parsing.address import Address
from inference.matching.parsing.numerals import in_digits
from inference.matching.parsing.sounds import sound

_WITHIN_A_BUILDING = re.compile("[0-9A-Z]{1,6}(?:单元|[层室楼])")
_BUILDING = re.compile("号楼|号院|[栋幢座#]")
_IDLE = re.compile("[往向正]?[东南西北]{0,2}(?:方向)?[0-9]{1,6}米|附近|交叉口|交汇处|小区|有限|公司|社区|街道|办事处")
_SAID_TWICE = re.compile(r"(.{3,20}?)\1")
_NUMBER = re.compile("[A-Z]?[0-9]+|[A-Z](?=[号区])")
_NUMBER_AFTER_A_WORD = re.compile("[^0-9]{2}[0-9]+")


def _site(address: Address) -> str:
    """The text down to the building, without the words that come and go."""
    text = _BUILDING.sub("号", _WITHIN_A_BUILDING.sub("", in_digits(without_asides(address.rest))))
    return _SAID_TWICE.sub(r"\1", _IDLE.sub("", text))


def _by_sound(a: str, b: str) -> tuple[str, str]:
    """Two texts with one character for all that sound alike."""
    first: dict[str, str] = {}
    table = {ord(char): first.setdefault(sound(char), char) for char in a + b}
    return a.translate(table), b.translate(table)


def _one_in_other(one: str, other: str) -> Iterator[tuple[str, float]]:
    yield from (
        ("all", coverage(one, other)),
        ("end_3", coverage(one[-3:], other)),
        ("end_6", coverage(one[-6:], other)),
    )
    yield "ending", next((length for length in range(len(one)) if one[-length - 1 :] not in other), len(one))
    if shared := [at for at in range(len(one) - 1) if one[at : at + 2] in other]:
        yield from (("own_start", shared[0]), ("own_end", len(one) - 2 - shared[-1]))


def text_features(first: Address, second: Address) -> Iterator[tuple[str, float]]:
    sites = _site(first), _site(second)
    for way, (a, b) in (("site", sites), ("spoken", _by_sound(*sites))):
        yield from ((f"{way}_ratio", fuzz.ratio(a, b)), (f"{way}_partial_ratio", fuzz.partial_ratio(a, b)))
        yield from ((f"{way}_ending", Postfix.similarity(a, b)), (f"{way}_run", longest_run(a, b)))
        yield f"{way}_subsequence", LCSseq.similarity(a, b)
        for side, one, other in (("a", a, b), ("b", b, a)):
            yield from ((f"{way}_{side}_{name}", value) for name, value in _one_in_other(one, other))
    numbers = [_NUMBER.findall(site) for site in sites]
    yield "site_numbers", len({*numbers[0]} & {*numbers[1]})
    if all(numbers):
        yield "site_last_numbers", numbers[0][-1] == numbers[1][-1]
    for side, site, side_numbers, theirs in zip("ab", sites, numbers, numbers[::-1], strict=True):
        yield from ((f"site_{side}_length", len(site)), (f"site_{side}_own_numbers", len({*side_numbers} - {*theirs})))
        if side_numbers:
            yield f"site_{side}_last_number", side_numbers[-1] in theirs
    ours, others = ({*_NUMBER_AFTER_A_WORD.findall(site)} for site in sites)
    yield "site_numbers_in_place", len(ours & others)
    yield (
        "site_numbers_changed",
        len({number[:2] for number in ours} & {other[:2] for other in others}) - len(ours & others),
    )
