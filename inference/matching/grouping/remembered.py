"""Finding the addresses of a new list that earlier decisions are about."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, product
from typing import NamedTuple

from rapidfuzz import fuzz

from inference.matching.comparing.evidence import Evidence
from inference.matching.comparing.scores import EXACT
from inference.matching.grouping.index import keys_of
from inference.matching.matcher import Matcher
from inference.matching.parsing.address import Address
from inference.matching.parsing.parse import parse, parse_once

# Two addresses without recipient or phone, and whether they are the same.
Decisions = Mapping[tuple[str, str], bool]
# Where a side of a decision has many spellings, each is paired with so many of the other side.
_PARTNERS = 4


class _Decision(NamedTuple):
    # As they were written. An alias must not hide which of the two an address is.
    sides: tuple[Address, Address]
    is_same: bool


class _Member(NamedTuple):
    number: int
    # It has the very words that were decided on, and is not only another spelling of them.
    is_literal: bool


def words_of(text: str) -> tuple[str, ...]:
    """The same in whatever order the columns of an address were joined."""
    return tuple(sorted(text.split()))


class Remembered:
    def __init__(self, decisions: Decisions, matcher: Matcher) -> None:
        self._matcher = matcher
        read = lru_cache(None)(parse_once)
        self._decisions = [_Decision((read(a), read(b)), is_same) for (a, b), is_same in decisions.items()]
        self._by_key: dict[object, set[int]] = defaultdict(set)
        for number, pair in enumerate(decisions):
            for text in pair:
                for key in self._keys(matcher.aliases.parse(text, once=True)):
                    self._by_key[key].add(number)

    def __bool__(self) -> bool:
        return bool(self._decisions)

    def _keys(self, address: Address) -> Iterable[object]:
        return (words_of(address.plain), *keys_of(address, self._matcher.level))

    def _near(self, address: Address) -> set[int]:
        return {number for key in self._keys(address) for number in self._by_key.get(key, ())}

    def may_concern(self, address: Address) -> bool:
        return bool(self._near(address))

    def has_words(self, text: str) -> bool:
        return words_of(text) in self._by_key

    def _score(self, a: Address, b: Address) -> float:
        matcher = self._matcher
        if matcher.refusal(a, b):
            return 0
        return 1 if a.signature(matcher.level) == b.signature(matcher.level) else matcher.judge(Evidence(a, b)).score

    def _sides_of(self, address: Address, decision: _Decision) -> Iterator[tuple[int, bool]]:
        """Which sides of a decision an address stands for, and whether literally.

        An Accept holds for what agrees in every part. A Reject also holds for fuller and shorter spellings.
        """
        written = parse(address.text) if address.alias else address
        literal = [words_of(written.plain) == words_of(side.text) for side in decision.sides]
        if any(literal):
            yield from ((side, True) for side in (0, 1) if literal[side])
            return
        closeness = [
            (self._score(written, side), fuzz.ratio(written.standard, side.standard)) for side in decision.sides
        ]
        if max(closeness)[0] >= (1 if decision.is_same else EXACT):
            yield from ((side, False) for side in (0, 1) if closeness[side] == max(closeness))

    def between(
        self, addresses: Iterable[tuple[int, Address]], first_reference: int | None = None
    ) -> dict[tuple[int, int], bool]:
        """The decided pairs among numbered addresses. With a `first_reference`, those of a row and a reference."""
        members: dict[int, tuple[list[_Member], list[_Member]]] = defaultdict(lambda: ([], []))
        for number, address in addresses:
            for near in self._near(address):
                for side, is_literal in self._sides_of(address, self._decisions[near]):
                    members[near][side].append(_Member(number, is_literal))
        # A literal decision beats an inferred one, and otherwise a Reject wins.
        ranks: dict[tuple[int, int], tuple[bool, bool]] = {}
        for near, (ones, others) in members.items():
            is_same = self._decisions[near].is_same
            found = (
                _paired(*([_literal_first(ones), _literal_first(others)] if is_same else [ones, others]))
                if first_reference is None
                else chain(_linked(ones, others, first_reference), _linked(others, ones, first_reference))
            )
            for one, other in found:
                if one.number != other.number:
                    pair = min(one.number, other.number), max(one.number, other.number)
                    rank = one.is_literal and other.is_literal, not is_same
                    ranks[pair] = max(rank, ranks.get(pair, rank))
        return {pair: not is_rejected for pair, (_, is_rejected) in sorted(ranks.items())}


def _literal_first(members: Sequence[_Member]) -> Sequence[_Member]:
    """The literal ones, if there are any."""
    return [member for member in members if member.is_literal] or members


def _paired(ones: Sequence[_Member], others: Sequence[_Member]) -> Iterator[tuple[_Member, _Member]]:
    return chain(product(ones[:_PARTNERS], others), product(ones[_PARTNERS:], others[:_PARTNERS]))


def _linked(ones: Sequence[_Member], others: Sequence[_Member], first: int) -> Iterator[tuple[_Member, _Member]]:
    """A decision on one shop says nothing of another at its address."""
    references = _literal_first([member for member in others if member.number >= first])
    return _paired([member for member in ones if member.number < first], references)
