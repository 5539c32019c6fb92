"""Storing the distinct addresses of a table, and scoring those that may be the same, a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from inference.core.errors import InputError
from inference.core.message import sentences
from inference.jobs.addresses.pair_scoring import Decided, decision_on
from inference.matching.comparing.reasons import remarks_on
from inference.matching.comparing.scores import Match
from inference.matching.grouping.distinct import distinct
from inference.matching.grouping.groups import batches, likely_pairs
from inference.matching.grouping.index import ReferenceIndex, candidate_pairs
from inference.matching.grouping.linking import best_candidates
from inference.matching.matcher import Matcher
from inference.matching.parsing.address import Address
from inference.matching.parsing.parse import FAULTS
from inference.store.address_rows import AddressRows, StoredAddress

# The share of the time that goes on reading.
_READ = 2 / 3
_FAULT_NUMBERS = {fault: number for number, fault in FAULTS.items()}


class Candidates:
    def __init__(self, rows: AddressRows, matcher: Matcher, advance: Callable[[float], None]) -> None:
        """`advance` is told now and then what share is done, and may raise."""
        self._rows, self._matcher, self._advance = rows, matcher, advance

    def read(self, tables: Sequence[Sequence[tuple[str, str]]]) -> list[Address]:
        """The place and text of each row: of the table, and then of the reference if there is one."""
        total, before = sum(map(len, tables)) or 1, 0
        addresses: list[Address] = []
        places: list[str] = []

        def tick(done: int) -> None:
            self._advance(_READ * (before + done) / total)

        for table in tables:
            found = distinct((text for _, text in table), self._matcher, tick)
            first = {found.numbers.get(text): place for place, text in reversed(table)}
            places += [first[number] for number in range(len(found.addresses))]
            addresses += found.addresses
            before += len(table)
            if table is tables[0]:
                count = len(addresses)
                rows = [
                    found.numbers[text] if text in found.numbers else _FAULT_NUMBERS[found.faults[text]]
                    for _, text in table
                ]
            elif not found.addresses:
                raise InputError("The reference holds no addresses in that column.", "参照表的该列中没有地址。")
        stored = (
            StoredAddress(address.text, place, address.standard, sentences(*remarks_on(address)))
            for address, place in zip(addresses, places, strict=True)
        )
        self._rows.add_addresses(stored, rows, scored=0, first_reference=count)
        return addresses

    def read_again(self) -> list[Address]:
        addresses: list[Address] = []
        stored = iter([address.text for address in self._rows.addresses()])
        while texts := list(islice(stored, 2000)):
            addresses += [self._matcher.aliases.parse(text, once=True) for text in texts]
            self._advance(0)
        return addresses

    def score(self, kind: str, addresses: Sequence[Address], decided: Decided) -> None:
        matcher, count = self._matcher, self._rows.state()["first_reference"]
        if kind == "link":
            index = ReferenceIndex(addresses[count:], matcher.level)

            def score(numbers: range) -> Iterator[tuple[int, int, Match]]:
                return best_candidates(addresses, numbers, count, index, matcher)
        else:
            pairs = candidate_pairs(addresses, matcher.level)

            def score(numbers: range) -> Iterator[tuple[int, int, Match]]:
                found = likely_pairs(addresses, numbers, pairs, matcher)
                return ((a, b, matcher.explained(evidence, scored)) for a, b, evidence, scored in found)

        for numbers in batches(range(self._rows.state()["scored"], count)):
            scored = (
                (a, b, match.score, match.reason, decision_on(addresses[a], addresses[b], decided))
                for a, b, match in score(numbers)
            )
            self._rows.add_pairs(scored, numbers.stop)
            self._advance(_READ + (1 - _READ) * numbers.stop / count)
