"""A job's segments and their results. They are read a page at a time, so that no job has to fit in memory."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from operator import itemgetter
from sqlite3 import Connection
from typing import Any, NamedTuple

from inference.core.message import Message, chinese
from inference.core.segment import NO_WORDS, OF_FORMATS, UNTRANSLATED, Flag, Note, Segment, Words, is_a_failure, risk_of
from inference.store.database import insert_many
from inference.store.job.database import JobDatabase

_PAGE = 4096
# The stored origin of a row that an earlier correction has answered. It counts as "cached".
CORRECTION = "correction"
# That of one which an update has kept. So does this.
KEPT = "kept"
JOINED = "FROM results JOIN segments ON id = segment"
ROW = f"""SELECT segment, language, file, place, segments.text, results.text, room, status,
    code, reason, reason_zh, words, model, risk, unedited, origin, context {JOINED}"""
_UNTRANSLATED = ", ".join(f"'{code}'" for code in sorted(UNTRANSLATED))
_HAS_FAILED = f"coalesce(code, '') IN ({_UNTRANSLATED}) AND results.text = segments.text"
_OF_FORMATS = ", ".join(f"'{code}'" for code in sorted(OF_FORMATS))
TOUCH = "UPDATE files SET revision = revision + 1 WHERE id = ?"


class Status(IntEnum):
    OPEN = 0
    CHECKED = 1
    RETRY = 2


class Task(NamedTuple):
    """A segment as a run meets it."""

    id: int
    file: int
    text: str
    # 0 for no limit.
    room: int
    stored_loss: str
    # None where it has no result yet.
    status: int | None
    context: str

    @property
    def loss(self) -> Flag | None:
        return _flag(*json.loads(self.stored_loss)) if self.stored_loss else None


class StoredResult(NamedTuple):
    segment: int
    text: str
    origin: str
    flag: Flag | None
    model: str
    risk: float
    is_correction: bool = False


class ReviewRow(NamedTuple):
    """A segment and its result in one language, as a person reviews it."""

    segment: int
    language: str
    file: int
    place: str
    source: str
    translation: str
    room: int
    status: Status
    flag: Flag | None
    model: str
    risk: float
    # Its text before a person changed or checked it.
    unedited: str | None
    origin: str
    context: str

    @property
    def is_edited(self) -> bool:
        return self.is_checked or self.unedited is not None

    @property
    def is_from_correction(self) -> bool:
        """Whether the job took its text from an earlier correction."""
        return self.origin == CORRECTION

    @property
    def name(self) -> str:
        """What the API and the page call it."""
        return f"{self.segment}:{self.language}"

    @property
    def is_checked(self) -> bool:
        return self.status == Status.CHECKED

    @property
    def is_flagged(self) -> bool:
        return self.flag is not None and self.status != Status.CHECKED


def _flag(code: str | None, reason: str, reason_zh: str, words: str = "") -> Flag | None:
    if not code:
        return None
    return Flag(code, Message(reason, reason_zh), Words._make(map(tuple, json.loads(words))) if words else NO_WORDS)


def _stored(flag: Flag | None) -> tuple[str, str, str, str]:
    """A flag's columns. No flag has empty strings, because the sqlite3 module is slow to pass None."""
    if flag is None:
        return "", "", "", ""
    return flag.code, str(flag.reason), chinese(flag.reason), json.dumps(flag.words) if any(flag.words) else ""


def as_row(values: Sequence[Any]) -> ReviewRow:
    return ReviewRow._make((*values[:7], Status(values[7]), _flag(*values[8:12]), *values[12:]))


class JobRows:
    def __init__(self, database: JobDatabase) -> None:
        self._database = database

    def add(self, connection: Connection, file: int, segments: Iterable[Segment]) -> tuple[int, int, int]:
        """The id of the first, the id after the last, and how many characters they have."""
        last = "SELECT coalesce(max(id), 0) + 1 FROM segments"
        first = connection.execute(last).fetchone()[0]
        rows = (
            (file, place, text, room or 0, json.dumps(_stored(loss)) if loss else "", context)
            for place, text, loss, room, context, _ in segments
        )
        insert_many(connection, "INSERT INTO segments VALUES {}", "(NULL, ?, ?, ?, ?, ?, ?)", rows)
        characters = connection.execute("SELECT total(length(text)) FROM segments WHERE id >= ?", [first]).fetchone()[0]
        return first, connection.execute(last).fetchone()[0], int(characters)

    def _pages(self, columns: str, language: str, first: int = 0, end: int = 2**62) -> Iterator[Any]:
        query = f"""SELECT id, {columns} FROM segments LEFT JOIN results ON language = ? AND segment = id
            WHERE id >= ? AND id < ? ORDER BY id LIMIT {_PAGE}"""
        while page := self._database.rows(query, (language, first, end)):
            yield from page
            first = page[-1][0] + 1

    def tasks(self, language: str) -> Iterator[Task]:
        return map(Task._make, self._pages("file, segments.text, room, loss, status, context", language))

    def translations(self, language: str, first: int, end: int) -> Iterator[tuple[str, str]]:
        """Each source and its translation, which is the source again where there is none yet."""
        pages = self._pages("segments.text, coalesce(results.text, segments.text)", language, first, end)
        return map(itemgetter(1, 2), pages)

    def doubtful(self, language: str, first: int, end: int) -> set[int]:
        """The positions, from `first`, of segments that are flagged or not translated yet."""
        query = """SELECT id - ?2 FROM segments LEFT JOIN results ON language = ?1 AND segment = id
            WHERE id >= ?2 AND id < ?3 AND (status IS NULL OR code IS NOT NULL AND status != 1)"""
        return {row[0] for row in self._database.rows(query, (language, first, end))}

    def common_failure(self, language: str, first: int, end: int) -> Flag | None:
        """The commonest cause, if some of these segments have failed and none has been translated."""
        among, values = f"{JOINED} WHERE language = ? AND segment >= ? AND segment < ?", (language, first, end)
        has_success = f"SELECT 1 {among} AND (status = 1 OR origin != 'skipped' AND NOT ({_HAS_FAILED})) LIMIT 1"
        if self._database.rows(has_success, values):
            return None
        query = f"SELECT count(*), code, reason, reason_zh {among} AND {_HAS_FAILED} GROUP BY code ORDER BY 1 DESC"
        causes = self._database.rows(query, values)
        return _flag(*causes[0][1:]) if causes and is_a_failure(causes[0][1], sum(row[0] for row in causes)) else None

    def forget_failures(self, language: str, first: int, end: int) -> None:
        """Drop the flagged results of some segments, so that they are translated afresh."""
        with self._database.transaction() as connection:
            connection.execute(
                "DELETE FROM results WHERE language = ? AND segment >= ? AND segment < ? "
                "AND code IS NOT NULL AND status = 0 AND unedited IS NULL",
                (language, first, end),
            )

    def forget_passing_faults(self) -> None:
        """Drop the results whose flag is about the model's state or the file's cut, and not about their text."""
        with self._database.transaction() as connection:
            connection.execute(
                "DELETE FROM results WHERE code IS NOT NULL AND code IN ('repeated', 'recut') AND status != 1 "
                "AND unedited IS NULL"
            )

    def untranslated(self) -> tuple[int, ReviewRow | None]:
        """How many rows still hold some of their source and have not been checked, and the first of them."""
        condition = f"WHERE code IN ({_UNTRANSLATED}) AND code IS NOT NULL AND status != 1"
        count = self._database.rows(f"SELECT count(*) FROM results {condition}")[0][0]
        return count, next(map(as_row, self._database.rows(f"{ROW} {condition} ORDER BY segment LIMIT 1")), None)

    def save(self, language: str, results: Iterable[StoredResult], files: Iterable[int]) -> None:
        """What a person has checked is never written over."""
        with self._database.transaction() as connection:
            insert_many(
                connection,
                """INSERT INTO results
                (language, segment, text, origin, code, reason, reason_zh, words, model, risk, status)
                VALUES {} ON CONFLICT (language, segment) DO UPDATE SET words = excluded.words, risk = excluded.risk,
                text = excluded.text, origin = excluded.origin, code = excluded.code, reason = excluded.reason,
                reason_zh = excluded.reason_zh, status = 0, model = excluded.model
                WHERE status != 1 AND unedited IS NULL""",
                "(?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, 0)",
                (
                    (language, segment, text, CORRECTION if is_correction else origin, *_stored(flag), model, risk)
                    for segment, text, origin, flag, model, risk, is_correction in results
                ),
            )
            connection.executemany(TOUCH, ([file] for file in files))

    def finished(self) -> list[tuple[str, int, str, str, int, int]]:
        """For each language, file, origin and model: how many segments are finished, and their characters."""
        return self._database.rows(
            f"SELECT language, file, iif(origin IN ('{CORRECTION}', '{KEPT}'), 'cached', origin), model, count(*), "
            f"sum(length(segments.text)) {JOINED} WHERE status != 2 GROUP BY 1, 2, 3, 4"
        )

    def count_finished(self) -> int:
        return int(self._database.rows("SELECT count(*) FROM results WHERE status != 2")[0][0])

    def flag_counts(self) -> dict[Status, int]:
        rows = self._database.rows("SELECT status, count(*) FROM results WHERE code IS NOT NULL GROUP BY status")
        return dict.fromkeys(Status, 0) | {Status(status): count for status, count in rows}

    def flagged(self, start: int = 0, count: int = -1) -> list[ReviewRow]:
        query = f"{ROW} WHERE code IS NOT NULL AND status != 1 ORDER BY risk DESC, file, language, segment LIMIT ?, ?"
        return list(map(as_row, self._database.rows(query, (start, count))))

    def riskiest_unflagged(self, count: int) -> list[ReviewRow]:
        query = f"{ROW} WHERE code IS NULL AND status != 1 AND risk > 0 ORDER BY risk DESC, language, segment LIMIT ?"
        return list(map(as_row, self._database.rows(query, [count])))

    def in_order(self, language: str, first: int = 0, end: int = 2**62) -> Iterator[ReviewRow]:
        query = f"{ROW} WHERE language = ? AND segment >= ? AND segment < ? ORDER BY segment LIMIT {_PAGE}"
        while page := self._database.rows(query, (language, first, end)):
            yield from map(as_row, page)
            first = page[-1][0] + 1

    def has_edited_rows(self) -> bool:
        return bool(self._database.rows("SELECT 1 FROM results WHERE status = 1 OR unedited IS NOT NULL LIMIT 1"))

    def namesakes(self, language: str, first: int, end: int, longest: int) -> list[ReviewRow]:
        """The rows with a short source whose translation another such source has too, in any letter case."""
        short = "WHERE language = ?1 AND segment >= ?2 AND segment < ?3 AND length(segments.text) <= ?4"
        name = "lower(trim(results.text))"
        shared = f"SELECT {name} {JOINED} {short} GROUP BY 1 HAVING min(segments.text) != max(segments.text)"
        query = f"{ROW} {short} AND {name} IN ({shared})"
        values = (language, first, end, longest)
        return (
            list(map(as_row, self._database.rows(query, values)))
            if self._database.rows(f"{shared} LIMIT 1", values)
            else []
        )

    def with_several_translations(self, language: str, count: int) -> list[tuple[str, str, list[str]]]:
        """Some such sources, each after the place where it first stands."""
        query = f"""SELECT min(id), segments.text, json_group_array(DISTINCT results.text) {JOINED}
            WHERE language = ? AND trim(segments.text) != '' AND trim(results.text) != '' AND NOT ({_HAS_FAILED})
            GROUP BY 2 HAVING count(DISTINCT results.text) > 1 ORDER BY 1 LIMIT ?"""
        return [
            (self._database.rows("SELECT place FROM segments WHERE id = ?", [first])[0][0], source, json.loads(texts))
            for first, source, texts in self._database.rows(query, (language, count))
        ]

    def add_flags(self, language: str, flags: Mapping[int, Flag]) -> int:
        """Flag segments that nothing has flagged and nobody has checked. Gives how many those are."""
        change = """UPDATE results SET code = ?, reason = ?, reason_zh = ?, words = ?, risk = ?
            WHERE language = ? AND segment = ? AND code IS NULL AND status = 0"""
        with self._database.transaction() as connection:
            rows = ((*_stored(flag), risk_of(flag), language, segment) for segment, flag in flags.items())
            return max(connection.executemany(change, rows).rowcount, 0)

    def count_remarks(self, language: str, first: int, end: int) -> int:
        query = f"""SELECT count(*) FROM results WHERE language = ? AND segment >= ? AND segment < ?
            AND code IS NOT NULL AND code IN ({_OF_FORMATS}) AND status = 0"""
        return int(self._database.rows(query, (language, first, end))[0][0])

    def set_remarks(self, connection: Connection, language: str, file: int, remarks: Mapping[int, Flag]) -> list[Note]:
        """Replace the flags that a file's format has given. A row that is checked or has another flag gets a note."""
        among = """WHERE language = ?1 AND segment >= (SELECT first FROM files WHERE id = ?2)
            AND segment < (SELECT end FROM files WHERE id = ?2)"""
        connection.execute(
            f"UPDATE results SET code = NULL, reason = '', reason_zh = '', risk = 0, status = status % 2 {among} "
            f"AND code IS NOT NULL AND code IN ({_OF_FORMATS})",
            (language, file),
        )
        change = """UPDATE results SET code = ?, reason = ?, reason_zh = ?, words = ?, risk = ?
            WHERE language = ? AND segment = ? AND code IS NULL AND status = 0"""
        notes = []
        for segment, flag in remarks.items():
            if not connection.execute(change, (*_stored(flag), risk_of(flag), language, segment)).rowcount:
                place, source = connection.execute(
                    "SELECT place, text FROM segments WHERE id = ?", [segment]
                ).fetchone()
                notes.append(Note(place, source, flag.reason))
        return notes

    def row(self, segment: int, language: str) -> ReviewRow | None:
        rows = self._database.rows(f"{ROW} WHERE language = ? AND segment = ?", (language, segment))
        return as_row(rows[0]) if rows else None

    def row_with_source(self, source: str, language: str) -> ReviewRow | None:
        rows = self._database.rows(f"{ROW} WHERE language = ? AND segments.text = ? LIMIT 1", (language, source))
        return as_row(rows[0]) if rows else None

    def move_results(
        self, connection: Connection, old: range, new: range, languages: Sequence[str], flag: Flag
    ) -> None:
        """Replace `old` segments by `new` ones. One with an old text gets its results, and any other is flagged."""
        connection.execute(
            # Of old segments with one text, the first that a person has checked counts.
            """CREATE TEMP TABLE moved AS SELECT segments.text AS source, results.* FROM segments
            LEFT JOIN results ON segment = id WHERE id >= ? AND id < ? ORDER BY status IS 1 DESC, id""",
            (old.start, old.stop),
        )
        connection.execute("CREATE INDEX temp.moved_by_source ON moved (source, language)")
        for language in languages:
            values = {"language": language, "first": new.start, "end": new.stop}
            connection.execute(
                """INSERT INTO results
                SELECT language, id, moved.text, origin, code, reason, reason_zh, status, model, risk, words, unedited
                FROM segments JOIN moved
                ON moved.rowid = (SELECT min(rowid) FROM moved WHERE source = segments.text AND language = :language)
                WHERE id >= :first AND id < :end""",
                values,
            )
            connection.execute(
                """INSERT INTO results SELECT :language, id, text, 'skipped', :code, :reason, :reason_zh, 0, '', 1, '',
                NULL FROM segments WHERE id >= :first AND id < :end
                AND NOT EXISTS (SELECT 1 FROM moved WHERE source = segments.text)""",
                values | dict(zip(("code", "reason", "reason_zh"), _stored(flag)[:3], strict=True)),
            )
            connection.execute(
                "DELETE FROM results WHERE language = ? AND segment >= ? AND segment < ?",
                (language, old.start, old.stop),
            )
        connection.execute("DELETE FROM segments WHERE id >= ? AND id < ?", (old.start, old.stop))
        connection.execute("DROP TABLE moved")

    def around(self, row: ReviewRow, reach: int) -> list[str]:
        query = "SELECT text FROM segments WHERE id BETWEEN ? AND ? AND file = ?"
        return [found[0] for found in self._database.rows(query, (row.segment - reach, row.segment + reach, row.file))]

    def retry_flagged(self) -> int:
        with self._database.transaction() as connection:
            change = "UPDATE results SET status = 2 WHERE code IS NOT NULL AND status != 1 AND unedited IS NULL"
            return connection.execute(change).rowcount
