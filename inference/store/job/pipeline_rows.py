"""A pipeline job's rows between its passes, and at their end their flags and files."""

import json
from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

from inference.core.message import Message, chinese
from inference.store.job.database import JobDatabase

# The phase of a row that has been through every node.
FINISHED = -1
_PAGE, _PAGE_BYTES = 500, 2**24


class StoredFlag(NamedTuple):
    row: int
    place: str
    node: str
    column: str
    code: str
    reason: str
    # What its column holds.
    value: str


class PipelineRows:
    def __init__(self, database: JobDatabase) -> None:
        self._database = database

    def state(self) -> dict[str, Any]:
        return {
            name: json.loads(value) for name, value in self._database.rows("SELECT name, value FROM pipeline_state")
        }

    def set_state(self, connection: Connection, **state: object) -> None:
        values = ((name, json.dumps(value)) for name, value in state.items())
        connection.executemany("INSERT OR REPLACE INTO pipeline_state VALUES (?, ?)", values)

    def add(self, connection: Connection, rows: Iterable[tuple[int, str, str]]) -> None:
        """Store rows. Each is a number, a place and a state."""
        connection.executemany("INSERT OR IGNORE INTO pipeline_rows VALUES (?, ?, 0, ?)", rows)

    def in_phase(self, phase: int) -> Iterator[tuple[int, str, str]]:
        """The rows of a phase in order, read a page at a time, so that rows may be written meanwhile."""
        query = "SELECT id, place, state FROM pipeline_rows WHERE id > ? AND phase = ? ORDER BY id LIMIT ?"
        last, count = -1, 8
        while page := self._database.rows(query, (last, phase, count)):
            last, size = page[-1][0], max(len(row[2]) for row in page)
            count = max(min(_PAGE, _PAGE_BYTES // size), 1)
            yield from page

    def move(self, connection: Connection, phase: int, rows: Iterable[tuple[int, str]]) -> None:
        values = ((phase, state, number) for number, state in rows)
        connection.executemany("UPDATE pipeline_rows SET phase = ?, state = ? WHERE id = ?", values)

    def add_flags(self, connection: Connection, flags: Sequence[StoredFlag]) -> None:
        values = ((flag.row, *flag[2:5], str(flag.reason), chinese(flag.reason), flag.value) for flag in flags)
        connection.executemany("INSERT INTO pipeline_flags VALUES (?, ?, ?, ?, ?, ?, ?)", values)

    def flags(self, start: int = 0, count: int = -1) -> Iterator[StoredFlag]:
        query = """SELECT row, place, node, name, code, reason, reason_zh, value
            FROM pipeline_flags JOIN pipeline_rows ON id = row ORDER BY row, pipeline_flags.rowid LIMIT ?, ?"""
        for row in self._database.stream(query, (start, count)):
            yield StoredFlag._make((*row[:5], Message(*row[5:7]), row[7]))

    def failures(self, nodes: Sequence[str], codes: Sequence[str]) -> tuple[int, StoredFlag | None]:
        """How many rows have failed in any node, or have one of these flags from one of these; and the first flag."""
        listed_nodes, listed_codes = (",".join("?" * len(values)) for values in (nodes, codes))
        wanted = f"FROM pipeline_flags WHERE code = 'failed' OR node IN ({listed_nodes}) AND code IN ({listed_codes})"
        count = self._database.rows(f"SELECT count(DISTINCT row) {wanted}", (*nodes, *codes))[0][0]
        query = f"SELECT row, '', node, name, code, reason, reason_zh {wanted} LIMIT 1"
        first = self._database.rows(query, (*nodes, *codes))
        return count, next((StoredFlag._make((*row[:5], Message(*row[5:]), "")) for row in first), None)

    def start_again(self) -> None:
        with self._database.transaction() as connection:
            for table in ("pipeline_rows", "pipeline_flags", "pipeline_files"):
                connection.execute(f"DELETE FROM {table}")
            connection.execute(
                "DELETE FROM pipeline_state WHERE name NOT IN ('graph', 'name', 'model', 'holds_batches')"
            )

    def flag_count(self) -> int:
        return int(self._database.rows("SELECT coalesce(max(rowid), 0) FROM pipeline_flags")[0][0])

    def add_file(self, connection: Connection, name: str, data: bytes) -> bool:
        """Store a node's file, and return False if the name is taken."""
        return bool(connection.execute("INSERT OR IGNORE INTO pipeline_files VALUES (?, ?)", (name, data)).rowcount)

    def file_names(self) -> list[str]:
        return [row[0] for row in self._database.rows("SELECT name FROM pipeline_files ORDER BY name")]

    def file(self, name: str) -> bytes:
        return bytes(self._database.rows("SELECT data FROM pipeline_files WHERE name = ?", [name])[0][0])
