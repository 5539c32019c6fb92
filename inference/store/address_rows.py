"""An address job's addresses, its scored pairs, and how far it has come."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from inference.core.message import Message, chinese, printable
from inference.store.job_database import JobDatabase

BINS = 50
_PAIRS = """SELECT pair.id, a, b, score, reason, reason_zh, decision, is_doubtful,
    one.text, one.place, other.text, other.place
    FROM address_pairs AS pair JOIN addresses AS one ON one.id = a JOIN addresses AS other ON other.id = b"""
# Which pairs each list has, and in what order. A decision does not move a pair, or the list would jump under the hand.
_LISTS = {
    "doubtful": ("is_doubtful OR decision IS NOT NULL", "score DESC"),
    "open": ("is_doubtful AND decision IS NULL", "score DESC"),
    "exact": ("score >= ?1 AND NOT is_doubtful", "score"),
    "all": ("?1", "pair.id"),
}


class StoredAddress(NamedTuple):
    text: str
    place: str
    standard: str = ""
    remark: str = ""


class StoredPair(NamedTuple):
    id: int
    a: int
    b: int
    score: float
    reason: str
    decision: bool | None
    is_doubtful: bool
    a_text: str
    a_place: str
    b_text: str
    b_place: str


def _pair(row: Sequence[Any]) -> StoredPair:
    decision = None if row[6] is None else bool(row[6])
    return StoredPair._make((*row[:4], Message(*row[4:6]), decision, bool(row[7]), *row[8:]))


class AddressRows:
    def __init__(self, database: JobDatabase) -> None:
        self._database = database

    def state(self) -> dict[str, Any]:
        return dict(self._database.rows("SELECT name, value FROM address_state"))

    def add_addresses(self, addresses: Iterable[StoredAddress], rows: Iterable[int], **state: object) -> None:
        """Store addresses, which are numbered from 0. `rows` has the number of each row's address."""
        values = (
            (number, *map(printable, address), chinese(address.remark)) for number, address in enumerate(addresses)
        )
        with self._database.transaction() as connection:
            connection.executemany("INSERT INTO addresses VALUES (?, ?, ?, ?, ?, ?)", values)
            connection.executemany("INSERT INTO address_rows VALUES (?, ?)", enumerate(rows))
            connection.executemany("INSERT OR REPLACE INTO address_state VALUES (?, ?)", state.items())

    def addresses(self) -> Iterator[StoredAddress]:
        for row in self._database.stream("SELECT text, place, standard, remark, remark_zh FROM addresses ORDER BY id"):
            yield StoredAddress(row[0], row[1], row[2], row[3] and Message(*row[3:]))

    def text_of(self, address: int) -> str:
        return str(self._database.rows("SELECT text FROM addresses WHERE id = ?", [address])[0][0])

    def row_addresses(self) -> list[int]:
        return [row[0] for row in self._database.stream("SELECT address FROM address_rows ORDER BY id")]

    def add_pairs(self, pairs: Iterable[tuple[int, int, float, str, bool | None]], scored: int) -> None:
        """Store scored pairs. `scored` is how many addresses now have all their pairs."""
        rows = [(a, b, score, str(reason), chinese(reason), decision) for a, b, score, reason, decision in pairs]
        with self._database.transaction() as connection:
            connection.executemany("INSERT INTO address_pairs VALUES (NULL, ?, ?, ?, ?, ?, ?, 0)", rows)
            connection.execute("INSERT OR REPLACE INTO address_state VALUES ('scored', ?)", [scored])

    def scores(self) -> Iterator[tuple[int, int, float, bool | None]]:
        for a, b, score, decision in self._database.stream(
            "SELECT a, b, score, decision FROM address_pairs ORDER BY id"
        ):
            yield a, b, score, None if decision is None else bool(decision)

    def reasons(self) -> Iterator[tuple[tuple[int, int], tuple[str, str]]]:
        """Each pair with its reason, in English and in Chinese."""
        rows = self._database.stream("SELECT a, b, reason, reason_zh FROM address_pairs ORDER BY id")
        return ((row[:2], row[2:]) for row in rows)

    def pair_count(self) -> int:
        return int(self._database.rows("SELECT coalesce(max(id), 0) FROM address_pairs")[0][0])

    def pair(self, number: int) -> StoredPair | None:
        return next(map(_pair, self._database.rows(f"{_PAIRS} WHERE pair.id = ?", [number])), None)

    def listing(self, name: str, threshold: float, start: int = 0, count: int = -1) -> tuple[int, list[StoredPair]]:
        condition, order = _LISTS[name]
        where = f"WHERE ?1 AND ({condition})"
        rows = self._database.rows(
            f"{_PAIRS} {where} ORDER BY {order}, pair.id LIMIT ?2, ?3", (threshold, start, count)
        )
        return self._database.rows(f"SELECT count(*) FROM address_pairs {where}", [threshold])[0][0], list(
            map(_pair, rows)
        )

    def decide(self, decisions: Iterable[tuple[int, bool | None]]) -> None:
        with self._database.transaction() as connection:
            connection.executemany("UPDATE address_pairs SET decision = ?2 WHERE id = ?1", decisions)

    def set_doubtful(self, pairs: Iterable[tuple[int, int]]) -> None:
        wanted = set(pairs)
        with self._database.transaction() as connection:
            rows = connection.execute("SELECT id, a, b, is_doubtful FROM address_pairs")
            changes = [(not was, number) for number, a, b, was in rows if was != ((a, b) in wanted)]
            connection.executemany("UPDATE address_pairs SET is_doubtful = ? WHERE id = ?", changes)

    def open_count(self) -> int:
        return int(
            self._database.rows("SELECT count(*) FROM address_pairs WHERE is_doubtful AND decision IS NULL")[0][0]
        )

    def histogram(self) -> list[int]:
        """How many pairs score in each fiftieth, from 0 up."""
        query = (
            f"SELECT min(CAST(score * {BINS} + 1e-9 AS INTEGER), {BINS - 1}), count(*) FROM address_pairs GROUP BY 1"
        )
        counts = dict(self._database.rows(query))
        return [counts.get(number, 0) for number in range(BINS)]
