"""The two lists of what people want: the glossary's terms, and corrections of whole segments."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from sqlite3 import Connection

from inference.core.pair import Pair
from inference.core.tags import without_tags
from inference.store.home import Home
from inference.store.searching import holds

_COLUMNS = ", ".join(Pair._fields)


class PairList(ABC):
    _table: str
    # The condition for the pairs that one replaces, given its two languages and its source.
    _replaced: str

    def __init__(self, home: Home) -> None:
        self._home = home

    @abstractmethod
    def _insert(self, connection: Connection, pairs: Iterable[Pair]) -> None:
        """Insert pairs. Each replaces the pair with its source and languages."""

    def save(self, pairs: Iterable[Pair], *, replacing: int | None = None) -> None:
        with self._home.changing(self._table) as connection:
            connection.execute(f"DELETE FROM {self._table} WHERE id = ?", (replacing,))
            self._insert(connection, pairs)

    def delete(self, number: int) -> None:
        self.save((), replacing=number)

    @property
    def revision(self) -> str:
        return self._home.revision(self._table)

    def all(self) -> list[Pair]:
        return list(map(Pair._make, self._home.rows(f"SELECT {_COLUMNS} FROM {self._table} ORDER BY id")))

    def search(self, text: str, start: int, count: int) -> tuple[int, list[tuple[int, Pair]]]:
        """How many pairs hold `text`, and some of them with their numbers, the newest first."""
        condition, values = holds(text, "source", "target")
        matching = f"FROM {self._table} WHERE {condition}"
        rows = self._home.rows(f"SELECT id, {_COLUMNS} {matching} ORDER BY id DESC LIMIT ?, ?", (*values, start, count))
        return self._home.rows(f"SELECT count(*) {matching}", values)[0][0], [(row[0], Pair(*row[1:])) for row in rows]

    def get(self, number: int) -> Pair | None:
        return next(
            map(Pair._make, self._home.rows(f"SELECT {_COLUMNS} FROM {self._table} WHERE id = ?", [number])), None
        )

    def replaced_by(self, pair: Pair) -> list[tuple[int, Pair]]:
        """The stored pairs, with their numbers, that saving a pair would replace."""
        query = f"SELECT id, {_COLUMNS} FROM {self._table} WHERE {self._replaced}"
        return [(row[0], Pair(*row[1:])) for row in self._home.rows(query, pair[:3])]


class Terms(PairList):
    _table = "terms"
    _replaced = "source_language = ?1 AND target_language = ?2 AND source = ?3"

    def _insert(self, connection: Connection, pairs: Iterable[Pair]) -> None:
        connection.executemany(f"INSERT OR REPLACE INTO terms ({_COLUMNS}) VALUES (?, ?, ?, ?)", pairs)

    def replace_all(self, pairs: Iterable[Pair]) -> None:
        with self._home.changing(self._table) as connection:
            connection.execute("DELETE FROM terms")
            self._insert(connection, pairs)

    def into(self, language: str) -> list[Pair]:
        query = f"SELECT {_COLUMNS} FROM terms WHERE target_language IN ('', ?) ORDER BY target_language, id"
        return list(map(Pair._make, self._home.rows(query, [language])))


class Corrections(PairList):
    _table = "corrections"
    _replaced = "(source_language IN ('', ?1) OR ?1 = '') AND target_language = ?2 AND source = ?3"

    def _insert(self, connection: Connection, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            key = _key(pair.source)
            connection.execute(
                f"DELETE FROM corrections WHERE key = ?4 AND {self._replaced}",
                (*pair[:3], key),
            )
            connection.execute(f"INSERT INTO corrections ({_COLUMNS}, key) VALUES (?, ?, ?, ?, ?)", (*pair, key))

    def forget(self, language: str, source: str, target: str) -> Pair | None:
        """Delete a correction and return it, unless it has been changed since."""
        found, values = (
            "FROM corrections WHERE target_language = ? AND key = ? AND source = ? AND target = ?",
            (language, _key(source), source, target),
        )
        with self._home.changing(self._table) as connection:
            stored = connection.execute(f"SELECT {_COLUMNS} {found}", values).fetchone()
            connection.execute(f"DELETE {found}", values)
        return Pair._make(stored) if stored else None

    def find(self, texts: Sequence[str], language: str) -> dict[int, list[Pair]]:
        """The corrections of each text that has any, by its position, whatever their tags. The newest come first."""
        if not self._home.rows("SELECT 1 FROM corrections WHERE target_language = ? LIMIT 1", [language]):
            return {}
        keys = list(map(_key, texts))
        query = f"SELECT key, {_COLUMNS} FROM corrections WHERE target_language = ? AND key IN ({{}}) ORDER BY id DESC"
        found: dict[int, list[Pair]] = {}
        for key, *pair in self._home.rows_among(query, list(set(keys)), language):
            found.setdefault(key, []).append(Pair(*pair))
        return {position: found[key] for position, key in enumerate(keys) if key in found}


def _key(text: str) -> int:
    """Part of the stored format: changing it needs a migration."""
    plain = " ".join(without_tags(text).split()).encode("utf-8", "replace")
    return int.from_bytes(hashlib.blake2b(plain, digest_size=8).digest(), signed=True)
