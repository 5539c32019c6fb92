"""Storing the addresses of a table, and scoring those that may be the same, a batch at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from inference.core.errors import InputError
from inference.core.message import Message, sentences
from inference.jobs.addresses.tables import AddressTable
from inference.matching.comparing.reasons import remarks_on
from inference.matching.comparing.scores import Match
from inference.matching.grouping.distinct import REPORT_EVERY, distinct, fullness
from inference.matching.grouping.edges import batches, likely_pairs
from inference.matching.grouping.index import candidate_pairs
from inference.matching.grouping.linking import References
from inference.matching.grouping.remembered import Decisions, Remembered
from inference.matching.matcher import Matcher
from inference.matching.parsing.address import Address
from inference.matching.parsing.parse import FAULT_NUMBERS, NO_DOOR
from inference.store.job.address_rows import AddressRows, StoredAddress

# The share of the time that goes on reading.
_READ = 2 / 3
_ALL_AGREES = Message("Every part agrees.", "各部分一致。")
ScoreBatch = Callable[[range], Iterator[tuple[int, int, Match]]]


class Candidates(ABC):
    """The addresses below the number `first_reference` are those that candidates are sought for."""

    def __init__(self, rows: AddressRows, matcher: Matcher, advance: Callable[[float], None]) -> None:
        """`advance` is told now and then what share is done, and may raise."""
        self._rows, self._matcher, self._advance = rows, matcher, advance
        self._addresses: list[Address] = []

    @abstractmethod
    def read(self, tables: Sequence[AddressTable]) -> None:
        """Store the table, and then the reference if there is one."""

    @abstractmethod
    def read_again(self) -> None:
        """Go on with what is stored."""

    @abstractmethod
    def _scorer(self, count: int) -> ScoreBatch: ...

    @abstractmethod
    def _decided(self, remembered: Remembered, count: int) -> dict[tuple[int, int], bool]: ...

    def _parsed(self, texts: Iterable[str], share: Callable[[int], float] = lambda done: 0) -> list[Address]:
        addresses: list[Address] = []
        unread = iter(texts)
        while some := list(islice(unread, REPORT_EVERY)):
            self._advance(share(len(addresses)))
            addresses += [self._matcher.aliases.parse(text, once=True) for text in some]
        return addresses

    def score(self, decisions: Decisions) -> None:
        state = self._rows.state()
        count = state["first_reference"]
        score = self._scorer(count)
        for numbers in batches(range(state["scored"], count)):
            pairs = ((a, b, match.score, match.reason, None) for a, b, match in score(numbers))
            self._rows.add_pairs(pairs, numbers.stop)
            self._advance(_READ + (1 - _READ) * numbers.stop / count)
        if not state.get("has_remembered"):
            remembered = Remembered(decisions, self._matcher)
            self._rows.remember(self._decided(remembered, count) if remembered else {}, self._match)

    def _match(self, a: str, b: str) -> tuple[float, str]:
        match = self._matcher.match(a, b)
        return match.score, match.reason


def _stored(address: Address, place: str) -> StoredAddress:
    remarks = list(remarks_on(address))
    return StoredAddress(
        address.text, place, address.standard, sentences(*remarks) if remarks else "", (), fullness(address)
    )


def _first_places(table: AddressTable, rows: Sequence[int], count: int) -> list[str]:
    """For each address, the first row that has it."""
    places = [""] * count
    for place, address in zip(reversed(table.places), reversed(rows), strict=True):
        if address >= 0:
            places[address] = place
    return places


class Duplicates(Candidates):
    """From `first_reference` on come the other spellings, each with one pair, and then the rows without a door."""

    def read(self, tables: Sequence[AddressTable]) -> None:
        (table,) = tables
        found = distinct(table.texts, self._matcher, lambda done: self._advance(_READ * done / len(table.texts)))
        self._addresses, count = found.addresses, len(found.addresses)
        places = iter(_first_places(table, found.rows, count + len(found.spellings) + len(found.doorless)))
        stored = chain(
            (_stored(address, next(places)) for address in found.addresses),
            (StoredAddress(text, next(places)) for _, text in found.spellings),
            (StoredAddress(text, next(places), standard, NO_DOOR) for text, standard in found.doorless),
        )
        pairs = ((head, number, 1, _ALL_AGREES, None) for number, (head, _) in enumerate(found.spellings, count))
        state = {"scored": 0, "first_reference": count, "first_doorless": count + len(found.spellings)}
        self._rows.add_addresses(stored, found.rows, pairs, **state)

    def read_again(self) -> None:
        self._addresses = self._parsed(self._rows.texts()[: self._rows.state()["first_reference"]])

    def _scorer(self, count: int) -> ScoreBatch:
        addresses, matcher = self._addresses, self._matcher
        pairs = candidate_pairs(addresses, matcher.level)

        def score(numbers: range) -> Iterator[tuple[int, int, Match]]:
            found = likely_pairs(addresses, numbers, pairs, matcher)
            return ((a, b, matcher.explained(evidence, scored)) for a, b, evidence, scored in found)

        return score

    def _decided(self, remembered: Remembered, count: int) -> dict[tuple[int, int], bool]:
        near = {number: address for number, address in enumerate(self._addresses) if remembered.may_concern(address)}
        spellings = {b for a, b, *_ in self._rows.scores() if b >= count and a in near}
        for number, text in enumerate(self._rows.texts()[count:], count):
            if number in spellings or remembered.has_words(text):
                near[number] = self._matcher.aliases.parse(text, once=True)
        return remembered.between(near.items())


class Links(Candidates):
    """Each text of the table is an address, and from `first_reference` on each row of the reference."""

    def read(self, tables: Sequence[AddressTable]) -> None:
        table, reference = tables
        texts, level = sorted(set(table.texts)), self._matcher.level
        total = len(texts) + len(reference.texts)
        parsed = self._parsed((*texts, *reference.texts), lambda done: _READ * done / total)
        asked, listed = [address for address in parsed[: len(texts)] if not address.fault], parsed[len(texts) :]
        usable = (row for row, address in enumerate(listed) if not address.fault)
        order = sorted(usable, key=lambda row: listed[row].signature(level))
        if not order:
            raise InputError("The reference holds no addresses in that column.", "参照表的该列中没有地址。")
        numbers = {address.text: FAULT_NUMBERS[address.fault] for address in parsed[: len(texts)] if address.fault}
        numbers.update((address.text, number) for number, address in enumerate(asked))
        rows = [numbers[text] for text in table.texts]
        self._addresses = [*asked, *(listed[row] for row in order)]
        kept = reference.kept or [()] * len(listed)
        stored = chain(
            map(StoredAddress, (address.text for address in asked), _first_places(table, rows, len(asked))),
            (StoredAddress(listed[row].text, reference.places[row], cells=kept[row]) for row in order),
        )
        self._rows.add_addresses(stored, rows, scored=0, first_reference=len(asked))

    def read_again(self) -> None:
        self._addresses = self._parsed(self._rows.texts())

    def _scorer(self, count: int) -> ScoreBatch:
        kept = [address.cells for address in self._rows.addresses(count)]
        references = References(self._addresses[count:], kept, self._matcher)

        def score(numbers: range) -> Iterator[tuple[int, int, Match]]:
            found = references.best_for(self._addresses[numbers.start : numbers.stop])
            return ((numbers.start + row, count + other, match) for row, other, match in found)

        return score

    def _decided(self, remembered: Remembered, count: int) -> dict[tuple[int, int], bool]:
        return remembered.between(enumerate(self._addresses), count)


def candidates_for(kind: str, rows: AddressRows, matcher: Matcher, advance: Callable[[float], None]) -> Candidates:
    return (Links if kind == "link" else Duplicates)(rows, matcher, advance)
