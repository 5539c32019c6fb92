"""An address job's addresses, its scored pairs, and how far it has come."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

from inference.core.message import Message, chinese, printable
from inference.store.job.database import JobDatabase

BINS = 50
_ADDRESSES = "SELECT text, place, standard, remark, remark_zh, cells, fullness FROM addresses"
_PAIRS = """SELECT pair.id, a, b, score, reason, reason_zh, decision, is_doubtful,
    one.text, one.place, other.text, other.place, choice, other.cells
    FROM address_pairs AS pair JOIN addresses AS one ON one.id = a JOIN addresses AS other ON other.id = b"""
# The pairs of a choice stay together, at the place of the first.
_BEST_FIRST = (
    "coalesce((SELECT score FROM address_pairs WHERE id = pair.choice), score) DESC, coalesce(choice, pair.id)"
)
# Which pairs each list has, and in what order. A decision does not move a pair, or the list would jump under the hand.
_LISTS = {
    "doubtful": ("is_doubtful OR decision IS NOT NULL", _BEST_FIRST),
    "open": ("is_doubtful AND decision IS NULL", _BEST_FIRST),
    "exact": ("score >= ?1 AND NOT is_doubtful", "score"),
    "all": ("?1", "pair.id"),
}
# Two addresses by their numbers, their score, its reason, and any decision.
NewPair = tuple[int, int, float, str, bool | None]
# It starts with the numbers of two addresses.
Ends = tuple[int, int, *tuple[Any, ...]]


class StoredAddress(NamedTuple):
    text: str
    place: str
    standard: str = ""
    remark: str = ""
    # What it adds to a row of the result.
    cells: Sequence[str] = ()
    # The fullest address of a group stands for it. 0 where that has not been worked out.
    fullness: int = 0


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
    # Pairs that exclude each other have the id of the first of them here.
    choice: int | None
    b_cells: Sequence[str]


def _cells(stored: str) -> Sequence[str]:
    return json.loads(stored) if stored else ()


def _address(row: Sequence[Any]) -> StoredAddress:
    return StoredAddress(row[0], row[1], row[2], row[3] and Message(row[3], row[4]), _cells(row[5]), row[6])


def _pair(row: Sequence[Any]) -> StoredPair:
    decision = None if row[6] is None else bool(row[6])
    return StoredPair._make((*row[:4], Message(*row[4:6]), decision, bool(row[7]), *row[8:13], _cells(row[13])))


def _insert_pairs(connection: Connection, pairs: Iterable[NewPair]) -> None:
    rows = ((a, b, score, str(reason), chinese(reason), decision) for a, b, score, reason, decision in pairs)
    connection.executemany("INSERT INTO address_pairs VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, NULL)", rows)


class AddressRows:
    def __init__(self, database: JobDatabase) -> None:
        self._database = database

    def state(self) -> dict[str, Any]:
        return dict(self._database.rows("SELECT name, value FROM address_state"))

    def add_addresses(
        self, addresses: Iterable[StoredAddress], rows: Iterable[int], pairs: Iterable[NewPair] = (), **state: object
    ) -> None:
        """Store addresses, which are numbered from 0. `rows` has the number of each row's address."""
        values = (
            (
                number,
                printable(text),
                printable(place),
                printable(standard),
                str(remark),
                chinese(remark),
                json.dumps(cells) if cells else "",
                fullness,
            )
            for number, (text, place, standard, remark, cells, fullness) in enumerate(addresses)
        )
        with self._database.transaction() as connection:
            connection.executemany("INSERT INTO addresses VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)
            connection.executemany("INSERT INTO address_rows VALUES (?, ?)", enumerate(rows))
            _insert_pairs(connection, pairs)
            connection.executemany("INSERT OR REPLACE INTO address_state VALUES (?, ?)", state.items())

    def addresses(self, first: int = 0) -> Iterator[StoredAddress]:
        return map(_address, self._database.stream(f"{_ADDRESSES} WHERE id >= ? ORDER BY id", [first]))

    def address(self, number: int) -> StoredAddress:
        return _address(self._database.rows(f"{_ADDRESSES} WHERE id = ?", [number])[0])

    def texts(self) -> list[str]:
        return [row[0] for row in self._database.stream("SELECT text FROM addresses ORDER BY id")]

    def row_addresses(self) -> list[int]:
        return [row[0] for row in self._database.stream("SELECT address FROM address_rows ORDER BY id")]

    def add_pairs(self, pairs: Iterable[NewPair], scored: int) -> None:
        """Store scored pairs. `scored` is how many addresses now have all their pairs."""
        pairs = list(pairs)  # before the database is locked
        with self._database.transaction() as connection:
            _insert_pairs(connection, pairs)
            connection.execute("INSERT OR REPLACE INTO address_state VALUES ('scored', ?)", [scored])

    def remember(self, decided: Mapping[tuple[int, int], bool], match: Callable[[str, str], tuple[float, str]]) -> None:
        """Take over decisions from earlier jobs. `match` scores the texts of a pair that is not there yet."""
        rows = self._database.stream("SELECT id, a, b FROM address_pairs") if decided else ()
        known = {(a, b): number for number, a, b in rows if (a, b) in decided}
        new = [
            (a, b, *match(self.address(a).text, self.address(b).text), is_same)
            for (a, b), is_same in decided.items()
            if (a, b) not in known
        ]
        with self._database.transaction() as connection:
            changes = [(decided[pair], number) for pair, number in known.items()]
            connection.executemany("UPDATE address_pairs SET decision = coalesce(decision, ?) WHERE id = ?", changes)
            _insert_pairs(connection, new)
            connection.execute("INSERT OR REPLACE INTO address_state VALUES ('has_remembered', 1)")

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

    def decided(self) -> list[StoredPair]:
        return list(map(_pair, self._database.rows(f"{_PAIRS} WHERE decision IS NOT NULL ORDER BY pair.id")))

    def of_choice(self, choice: int) -> list[StoredPair]:
        return list(
            map(_pair, self._database.rows(f"{_PAIRS} WHERE choice = ? ORDER BY score DESC, pair.id", [choice]))
        )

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

    def set_open(self, doubtful: Iterable[Ends], choices: Iterable[Sequence[Ends]], overruled: Iterable[Ends]) -> None:
        """Bring the review list up to date. An answered pair stays in its choice, so that it can be undone."""
        wanted, reopened = {pair[:2] for pair in doubtful}, {pair[:2] for pair in overruled}
        with self._database.transaction() as connection:
            ids, changes = {}, []
            for number, a, b, was in connection.execute("SELECT id, a, b, is_doubtful FROM address_pairs"):
                if (a, b) in wanted or (a, b) in reopened:
                    ids[a, b] = number
                if was != ((a, b) in wanted):
                    changes.append((not was, number))
            connection.executemany("UPDATE address_pairs SET is_doubtful = ? WHERE id = ?", changes)
            connection.executemany(
                "UPDATE address_pairs SET decision = NULL WHERE id = ?", [(ids[pair],) for pair in reopened]
            )
            connection.executemany(
                "UPDATE address_pairs SET choice = (SELECT coalesce(choice, id) FROM address_pairs WHERE id = ?1) "
                "WHERE id = ?2",
                [(ids[choice[0][:2]], ids[pair[:2]]) for choice in choices for pair in choice],
            )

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
