"""What people have said about addresses: aliases, and decisions on doubtful pairs."""

from collections.abc import Iterable

from inference.store.home import Home
from inference.store.searching import holds

Two = tuple[str, str]
_OF_PAIR = "level = ?1 AND (a = ?2 AND b = ?3 OR a = ?3 AND b = ?2)"


class AliasList:
    def __init__(self, home: Home) -> None:
        self._home = home

    @property
    def revision(self) -> str:
        return self._home.revision("aliases")

    def all(self) -> list[Two]:
        return self._home.rows("SELECT name, same_as FROM aliases ORDER BY id")

    def search(self, text: str, start: int, count: int) -> tuple[int, list[tuple[int, str, str]]]:
        """How many aliases hold `text`, and some of them with their numbers, the newest first."""
        condition, values = holds(text, "name", "same_as")
        matching = f"FROM aliases WHERE {condition}"
        rows = self._home.rows(
            f"SELECT id, name, same_as {matching} ORDER BY id DESC LIMIT ?, ?", (*values, start, count)
        )
        return self._home.rows(f"SELECT count(*) {matching}", values)[0][0], rows

    def get(self, number: int) -> Two | None:
        return next(iter(self._home.rows("SELECT name, same_as FROM aliases WHERE id = ?", [number])), None)

    def save(self, aliases: Iterable[Two], *, replacing: int | None = None) -> None:
        with self._home.changing("aliases") as connection:
            connection.execute("DELETE FROM aliases WHERE id = ?", [replacing])
            connection.executemany("INSERT OR IGNORE INTO aliases VALUES (NULL, ?, ?)", aliases)


class Decisions:
    def __init__(self, home: Home, level: str) -> None:
        self._home, self._level = home, level

    def all(self) -> dict[Two, bool]:
        rows = self._home.rows("SELECT a, b, is_same FROM decisions WHERE level = ? ORDER BY a, b", [self._level])
        return {(a, b): bool(is_same) for a, b, is_same in rows}

    def save(self, decisions: Iterable[tuple[Two, bool | None]]) -> None:
        """Store decisions. None takes one back. An alias that was kept with an Accept goes when that does."""
        with self._home.changing("aliases") as connection:
            for pair, is_same in decisions:
                values = (self._level, *pair)
                if (
                    is_same
                    and connection.execute(f"SELECT 1 FROM decisions WHERE is_same AND {_OF_PAIR}", values).fetchone()
                ):
                    continue
                connection.execute(
                    f"DELETE FROM aliases WHERE id IN (SELECT alias FROM decisions WHERE {_OF_PAIR})", values
                )
                connection.execute(f"DELETE FROM decisions WHERE {_OF_PAIR}", values)
                if is_same is not None:
                    connection.execute("INSERT INTO decisions VALUES (?, ?, ?, ?, NULL)", (*values, is_same))

    def keep_alias(self, pair: Two, alias: Two) -> None:
        """Store the alias that follows from an accepted pair."""
        with self._home.changing("aliases") as connection:
            added = connection.execute("INSERT OR IGNORE INTO aliases VALUES (NULL, ?, ?)", alias)
            if added.rowcount:
                connection.execute(
                    f"UPDATE decisions SET alias = ?4 WHERE {_OF_PAIR}", (self._level, *pair, added.lastrowid)
                )
