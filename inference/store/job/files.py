"""A job's files: what was given, their bytes in each edition, where the outputs go, and notes about them."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from inference.core.message import Message, chinese, printable
from inference.core.pair import Pair
from inference.core.segment import Note
from inference.store.job.database import JobDatabase

ORIGINAL, CONVERTED = "original", "converted"
# Before an edition, for the translation that an update starts from.
EARLIER = "earlier "
PART = 2**22


class Input(NamedTuple):
    id: int
    path: Path
    # "file", "zip" or "folder".
    kind: str
    error: str


class File(NamedTuple):
    id: int
    input: int
    # Its path within a zip or folder.
    name: str
    mode: int
    # "new" until it is "read" or has "failed". Others are only "copied", or "linked" where they stay in their folder.
    # One that cannot be unpacked is "lost".
    state: str
    columns: list[str]
    first: int
    end: int
    characters: int
    skipped: int
    revision: int
    error: str


class Output(NamedTuple):
    input: int
    edition: str
    path: Path


def _packed(name: object) -> bytes:
    return str(name).encode("utf-8", "surrogateescape")


def _unpacked(name: bytes) -> str:
    return name.decode("utf-8", "surrogateescape")


def _both(text: str) -> tuple[str, str]:
    return printable(text), printable(chinese(text))


def _languages_in(editions: Iterable[str]) -> set[str]:
    return {language for edition in editions for language in edition.split("+")}


class JobFiles:
    def __init__(self, database: JobDatabase) -> None:
        self._database = database

    def add_input(self, connection: Connection, path: Path, kind: str, error: str = "") -> int:
        values = (_packed(path), kind, *_both(error))
        return connection.execute("INSERT INTO inputs VALUES (NULL, ?, ?, ?, ?)", values).lastrowid or 0

    def inputs(self) -> dict[int, Input]:
        rows = self._database.rows("SELECT * FROM inputs ORDER BY id")
        return {row[0]: Input(row[0], Path(_unpacked(row[1])), row[2], Message(*row[3:])) for row in rows}

    def add_file(self, connection: Connection, input: int, name: str, mode: int, state: str, error: str = "") -> int:
        change = "INSERT INTO files (input, name, mode, state, error, error_zh) VALUES (?, ?, ?, ?, ?, ?)"
        return connection.execute(change, (input, _packed(name), mode, state, *_both(error))).lastrowid or 0

    def add_single_file(self, connection: Connection, path: Path, name: str, chunks: Iterable[bytes]) -> int:
        """Store an input that is one file, and return the number that both have in a job of only such inputs."""
        number = self.add_file(connection, self.add_input(connection, path, "file"), name, 0, "read")
        self.write(connection, number, ORIGINAL, chunks)
        return number

    def files(self, only: int | None = None) -> dict[int, File]:
        rows = self._database.rows("SELECT * FROM files" + ("" if only is None else f" WHERE id = {only:d}"))
        return {
            row[0]: File._make(
                (*row[:2], _unpacked(row[2]), *row[3:5], json.loads(row[5]), *row[6:11], Message(*row[11:]))
            )
            for row in rows
        }

    def set_read(self, connection: Connection, file: File) -> None:
        connection.execute(
            "UPDATE files SET state = ?, columns = ?, first = ?, end = ?, characters = ?, skipped = ?, "
            "error = ?, error_zh = ? WHERE id = ?",
            (
                file.state,
                json.dumps(file.columns),
                file.first,
                file.end,
                file.characters,
                file.skipped,
                *_both(file.error),
                file.id,
            ),
        )

    def write(self, connection: Connection, file: int, edition: str, chunks: Iterable[bytes]) -> None:
        connection.execute("DELETE FROM contents WHERE file = ? AND edition = ?", (file, edition))
        parts = (memoryview(chunk)[start : start + PART] for chunk in chunks for start in range(0, len(chunk), PART))
        connection.executemany(
            "INSERT INTO contents VALUES (?, ?, ?, ?)", ((file, edition, *part) for part in enumerate(parts))
        )

    def size(self, file: int, edition: str) -> int:
        query = "SELECT total(length(data)) FROM contents WHERE file = ? AND edition = ?"
        return int(self._database.rows(query, (file, edition))[0][0])

    def chunks(self, file: int, edition: str) -> Iterator[bytes]:
        """A file's bytes in parts, read by one statement, so that a rebuild by another process cannot slip in between
        two.
        """
        query = "SELECT data FROM contents WHERE file = ? AND edition = ? ORDER BY part"
        return (row[0] for row in self._database.stream(query, (file, edition)))

    def read(self, file: int, edition: str) -> bytes:
        return b"".join(self.chunks(file, edition))

    def set_built(self, connection: Connection, file: File, edition: str, error: str = "") -> None:
        connection.execute(
            "INSERT OR REPLACE INTO builds VALUES (?, ?, ?, ?, ?)", (file.id, edition, file.revision, *_both(error))
        )

    def build_error(self, file: File, edition: str) -> str | None:
        """Why this revision could not be built: empty if it was, and None if that has not been tried."""
        query = "SELECT error, error_zh FROM builds WHERE file = ? AND edition = ? AND revision = ?"
        return next((Message(*row) for row in self._database.rows(query, (file.id, edition, file.revision))), None)

    def is_built(self, file: File, editions: Collection[str]) -> bool:
        """Whether the file as it is now has been built in its editions, which are some of those given."""
        query = "SELECT edition FROM builds WHERE file = ? AND revision = ?"
        built = [row[0] for row in self._database.rows(query, (file.id, file.revision))]
        return bool(built) and _languages_in(built) >= _languages_in(editions)

    def build_errors(self) -> list[tuple[int, str]]:
        rows = self._database.rows(
            """SELECT DISTINCT file, builds.error, builds.error_zh FROM builds JOIN files ON id = file
            WHERE builds.error != '' AND builds.revision = files.revision ORDER BY file"""
        )
        return [(row[0], Message(*row[1:])) for row in rows]

    def set_outputs(self, outputs: Iterable[Output]) -> None:
        with self._database.transaction() as connection:
            rows = ((output.input, output.edition, _packed(output.path)) for output in outputs)
            connection.executemany("INSERT INTO outputs VALUES (NULL, ?, ?, ?)", rows)

    def outputs(self) -> list[Output]:
        rows = self._database.rows("SELECT input, edition, path FROM outputs ORDER BY id")
        return [Output(input, edition, Path(_unpacked(path))) for input, edition, path in rows]

    def set_notes(self, connection: Connection, file: int, stage: str, notes: Iterable[Note]) -> None:
        """Replace a file's notes from one stage. File 0 is the job as a whole."""
        connection.execute("DELETE FROM notes WHERE file = ? AND stage = ?", (file, stage))
        rows = ((file, stage, printable(note.place), printable(note.source), *_both(note.reason)) for note in notes)
        connection.executemany("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?)", rows)

    def notes(self, limit: int = -1) -> list[tuple[int, Note]]:
        query = "SELECT file, place, source, reason, reason_zh FROM notes ORDER BY file, rowid LIMIT ?"
        return [(row[0], Note(row[1], row[2], Message(*row[3:]))) for row in self._database.rows(query, [limit])]

    def note_count(self) -> int:
        return int(self._database.rows("SELECT count(*) FROM notes")[0][0])

    def add_terms(self, connection: Connection, terms: Sequence[Pair]) -> None:
        connection.executemany("INSERT INTO terms VALUES (?, ?, ?, ?)", terms)

    def terms(self) -> list[Pair]:
        return list(map(Pair._make, self._database.rows("SELECT * FROM terms ORDER BY rowid")))

    def add_aliases(self, connection: Connection, aliases: Iterable[tuple[str, str]]) -> None:
        connection.executemany("INSERT INTO aliases VALUES (?, ?)", aliases)

    def aliases(self) -> list[tuple[str, str]]:
        return self._database.rows("SELECT name, same_as FROM aliases ORDER BY rowid")
