"""A job's rows as a person reviews them: finding them, changing them, and taking changes back."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from inference.core.message import printable
from inference.store.job.database import JobDatabase
from inference.store.job.rows import JOINED, ROW, TOUCH, ReviewRow, as_row
from inference.store.searching import holds

STATES = {
    "": "1",
    "open": "code IS NOT NULL AND status != 1",
    "edited": "(status = 1 OR unedited IS NOT NULL)",
    "draft": "segment || ':' || language IN (SELECT name FROM drafts)",
    **{
        state: f"(language, segment) IN (SELECT language, segment FROM updates WHERE state = '{state}')"
        for state in ("new", "changed", "kept")
    },
}
# A segment and a language.
RowKey = tuple[int, str]


class RowFilter(NamedTuple):
    """An empty field lets every row through."""

    search: str = ""
    # One of `STATES`.
    state: str = ""
    code: str = ""
    file: int = 0
    language: str = ""

    def as_sql(self) -> tuple[str, list[object]]:
        search, values = holds(self.search, "segments.text", "results.text")
        conditions, named = [f"({search} OR place = ?)" if values else "1", STATES.get(self.state, "1")], []
        for column in ("code", "file", "language"):
            if value := getattr(self, column):
                conditions.append(f"{column} = ?")
                named.append(value)
        return " AND ".join(conditions), [*values, *([printable(self.search)] if values else []), *named]


class ReviewRows:
    def __init__(self, database: JobDatabase) -> None:
        self._database = database

    def listing(self, wanted: RowFilter, start: int, count: int) -> tuple[int, list[ReviewRow]]:
        """How many rows pass a filter, and some of them: those that were flagged and then the others, each by risk.

        A change to a row does not move it.
        """
        condition, values = wanted.as_sql()
        among = f"{JOINED if wanted.search or wanted.file else 'FROM results'} WHERE {condition}"
        # A search is the slow part, so it is made once, and counted on the way.
        counted = "count(*) OVER ()" if wanted.search else "0"
        query = f"SELECT segment, language, {counted} {among} ORDER BY code IS NULL, risk DESC, 1, 2 LIMIT ?, ?"
        found = self._database.rows(query, [*values, start, count])
        is_counted = wanted.search and (found or not start)
        total = sum(row[2] for row in found[:1]) if is_counted else self._count(among, values)
        return total, self.named((segment, language) for segment, language, _ in found)

    def _count(self, among: str, values: Sequence[object]) -> int:
        return int(self._database.rows(f"SELECT count(*) {among}", values)[0][0])

    def named(self, keys: Iterable[RowKey], wanted: RowFilter = RowFilter()) -> list[ReviewRow]:  # noqa: B008
        """Those that exist and pass a filter, in the order given."""
        condition, values = wanted.as_sql()
        query = f"{ROW} WHERE segment = ? AND language = ? AND {condition}"
        return [as_row(row) for key in keys for row in self._database.rows(query, [*key, *values])]

    def neighbours(self, row: ReviewRow) -> list[ReviewRow | None]:
        """The row before it in its file, and the one after."""
        found = self.named(((row.segment + step, row.language) for step in (-1, 1)), RowFilter(file=row.file))
        by_step = {other.segment - row.segment: other for other in found}
        return [by_step.get(-1), by_step.get(1)]

    def codes(self) -> dict[str, int]:
        """How many rows of each kind of flag are still to check."""
        query = "SELECT code, sum(status != 1) FROM results WHERE code IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"
        return dict(self._database.rows(query))

    def with_sources(self, language: str, sources: Iterable[str]) -> list[ReviewRow]:
        query = f"{ROW} WHERE language = ? AND segments.text IN ({{}})"
        return list(map(as_row, self._database.rows_among(query, list(set(sources)), language)))

    def holding(self, language: str, *, source: str = "", translation: str = "", most: int = -1) -> list[ReviewRow]:
        """The rows whose source and translation hold these texts, letter for letter."""
        query = f"{ROW} WHERE language = ? AND instr(segments.text, ?) AND instr(results.text, ?) LIMIT ?"
        return list(map(as_row, self._database.rows(query, (language, source, translation, most))))

    def edit(self, translations: Mapping[ReviewRow, str], *, is_checked: bool) -> None:
        """Give rows a person's text, and keep what they had before any such change.

        A row that was checked before its text was kept has none to go back to.
        """
        change = """UPDATE results SET unedited = coalesce(unedited, CASE status WHEN 1 THEN NULL ELSE text END),
            text = ?, status = ? WHERE language = ? AND segment = ?"""
        with self._database.transaction() as connection:
            changes = ((text, is_checked, row.language, row.segment) for row, text in translations.items())
            connection.executemany(change, changes)
            connection.executemany(TOUCH, {(row.file,) for row in translations})

    def take_back(self, restored: Sequence[ReviewRow], dropped: Sequence[ReviewRow]) -> None:
        """Give some rows their text and flag again, and leave others to be translated afresh."""
        changes = {
            "UPDATE results SET text = unedited, unedited = NULL, status = 0": restored,
            "DELETE FROM results": dropped,
        }
        with self._database.transaction() as connection:
            for change, rows in changes.items():
                keys = ((row.language, row.segment) for row in rows)
                connection.executemany(f"{change} WHERE language = ? AND segment = ?", keys)
            connection.executemany(TOUCH, {(row.file,) for row in (*restored, *dropped)})
