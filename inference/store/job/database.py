"""The database of one job. It holds everything that is needed to go on, so that deleting a job is deleting a file."""

from pathlib import Path

from inference.store import drafts
from inference.store.database import Database

# Paths and names are bytes, because they need not be valid UTF-8. Prose is stored in both languages.
_MIGRATIONS = {
    4: (
        # What was given: a file, a zip or a folder.
        """CREATE TABLE inputs (
            id INTEGER PRIMARY KEY, path BLOB NOT NULL, kind TEXT NOT NULL,
            error TEXT NOT NULL DEFAULT '', error_zh TEXT NOT NULL DEFAULT ''
        )""",
        # A file's segments are those from `first` to just before `end`. Its revision rises with each change to them.
        """CREATE TABLE files (
            id INTEGER PRIMARY KEY, input INTEGER NOT NULL, name BLOB NOT NULL, mode INTEGER NOT NULL,
            state TEXT NOT NULL, columns TEXT NOT NULL DEFAULT '[]', first INTEGER NOT NULL DEFAULT 0,
            end INTEGER NOT NULL DEFAULT 0, characters INTEGER NOT NULL DEFAULT 0, skipped INTEGER NOT NULL DEFAULT 0,
            revision INTEGER NOT NULL DEFAULT 0, error TEXT NOT NULL DEFAULT '', error_zh TEXT NOT NULL DEFAULT ''
        )""",
        # An edition is "original", "converted", or language codes joined by +, which may have "earlier " before them.
        """CREATE TABLE contents (
            file INTEGER NOT NULL, edition TEXT NOT NULL, part INTEGER NOT NULL, data BLOB NOT NULL,
            PRIMARY KEY (file, edition, part)
        )""",
        """CREATE TABLE builds (
            file INTEGER NOT NULL, edition TEXT NOT NULL, revision INTEGER NOT NULL,
            error TEXT NOT NULL, error_zh TEXT NOT NULL, PRIMARY KEY (file, edition)
        )""",
        """CREATE TABLE outputs (
            id INTEGER PRIMARY KEY, input INTEGER NOT NULL, edition TEXT NOT NULL, path BLOB NOT NULL
        )""",
        """CREATE TABLE notes (
            file INTEGER NOT NULL, stage TEXT NOT NULL, place TEXT NOT NULL, source TEXT NOT NULL,
            reason TEXT NOT NULL, reason_zh TEXT NOT NULL
        )""",
        "CREATE INDEX notes_by_file ON notes (file)",
        """CREATE TABLE segments (
            id INTEGER PRIMARY KEY, file INTEGER NOT NULL, place TEXT NOT NULL, text TEXT NOT NULL,
            room INTEGER NOT NULL, loss TEXT NOT NULL
        )""",
        # A status is 0 as the model left it, 1 once a person has checked it, and 2 while it waits to be tried again.
        # `model` is the one that made the result, and empty where none did.
        """CREATE TABLE results (
            language TEXT NOT NULL, segment INTEGER NOT NULL, text TEXT NOT NULL, origin TEXT NOT NULL,
            code TEXT, reason TEXT NOT NULL, reason_zh TEXT NOT NULL, status INTEGER NOT NULL,
            model TEXT NOT NULL DEFAULT '', PRIMARY KEY (language, segment)
        ) WITHOUT ROWID""",
        "CREATE INDEX flagged ON results (segment, language, status) WHERE code IS NOT NULL",
        """CREATE TABLE terms (
            source_language TEXT NOT NULL, target_language TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL
        )""",
        # The distinct addresses of an address job, each with the first row that has it.
        """CREATE TABLE addresses (
            id INTEGER PRIMARY KEY, text TEXT NOT NULL, place TEXT NOT NULL, standard TEXT NOT NULL,
            remark TEXT NOT NULL, remark_zh TEXT NOT NULL
        )""",
        # A row that holds no address has a negative number, which says why.
        "CREATE TABLE address_rows (id INTEGER PRIMARY KEY, address INTEGER NOT NULL)",
        # A decision is 1 for the same, 0 for not, and NULL until a person has made one.
        """CREATE TABLE address_pairs (
            id INTEGER PRIMARY KEY, a INTEGER NOT NULL, b INTEGER NOT NULL, score REAL NOT NULL,
            reason TEXT NOT NULL, reason_zh TEXT NOT NULL, decision INTEGER, is_doubtful INTEGER NOT NULL DEFAULT 0
        )""",
        "CREATE TABLE address_state (name TEXT PRIMARY KEY, value NOT NULL)",
        "CREATE TABLE aliases (name TEXT NOT NULL, same_as TEXT NOT NULL)",
        # A pipeline's rows. `phase` is the pass that each waits for, and `state` is JSON: see running/items.py.
        """CREATE TABLE pipeline_rows (
            id INTEGER PRIMARY KEY, place TEXT NOT NULL, phase INTEGER NOT NULL, state TEXT NOT NULL
        )""",
        # The flags and files of the rows that are finished.
        """CREATE TABLE pipeline_flags (
            row INTEGER NOT NULL, node TEXT NOT NULL, name TEXT NOT NULL, code TEXT NOT NULL,
            reason TEXT NOT NULL, reason_zh TEXT NOT NULL, value TEXT NOT NULL
        )""",
        "CREATE INDEX pipeline_flags_by_row ON pipeline_flags (row)",
        "CREATE TABLE pipeline_files (name TEXT PRIMARY KEY COLLATE NOCASE, data BLOB NOT NULL)",
        "CREATE TABLE pipeline_state (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    ),
    5: (
        # See store/traces.py.
        "CREATE TABLE traces (kind TEXT NOT NULL, value BLOB NOT NULL)",
        """INSERT INTO traces SELECT 'unlisted phrases', x''
        WHERE EXISTS (SELECT 1 FROM segments) OR EXISTS (SELECT 1 FROM pipeline_rows)""",
        # From 0 to 1. `words` are a flag's doubtful ones: empty, or JSON with a list for each side.
        "ALTER TABLE results ADD COLUMN risk REAL NOT NULL DEFAULT 0",
        "ALTER TABLE results ADD COLUMN words TEXT NOT NULL DEFAULT ''",
        """UPDATE results SET risk = CASE
            WHEN code IN ('loop', 'placeholder', 'empty', 'model', 'unsupported_language', 'too_long') THEN 1
            WHEN code = 'formatting' THEN 0.5 ELSE 0.8 END WHERE code IS NOT NULL""",
        # A row's text before a person changed or checked it.
        "ALTER TABLE results ADD COLUMN unedited TEXT",
        drafts.TABLE,
        # What the model is shown beside a segment.
        "ALTER TABLE segments ADD COLUMN context TEXT NOT NULL DEFAULT ''",
        # See store/job/updates.py.
        """CREATE TABLE updates (
            language TEXT NOT NULL, segment INTEGER NOT NULL, state TEXT NOT NULL, replaced TEXT NOT NULL,
            PRIMARY KEY (language, segment)
        ) WITHOUT ROWID""",
        # See store/job/address_rows.py. `cells` are empty, or a JSON list.
        "ALTER TABLE addresses ADD COLUMN cells TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE addresses ADD COLUMN fullness INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE address_pairs ADD COLUMN choice INTEGER",
        "CREATE INDEX choices ON address_pairs (choice) WHERE choice IS NOT NULL",
        # Scores by two sets of rules must not mix, so a half-scored job starts again from its table.
        """DELETE FROM address_state WHERE (SELECT value FROM address_state WHERE name = 'scored') < coalesce(
            (SELECT value FROM address_state WHERE name = 'first_reference'), (SELECT count(*) FROM address_rows)
        )""",
        *(
            f"DELETE FROM {table} WHERE NOT EXISTS (SELECT 1 FROM address_state)"
            for table in ("addresses", "address_rows", "address_pairs")
        ),
    ),
}


class JobDatabase(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path, _MIGRATIONS)

    def count_failed_files(self) -> int:
        query = """SELECT (SELECT count(*) FROM inputs WHERE error != '') + count(*) FROM files WHERE error != ''
            OR id IN (SELECT file FROM builds WHERE builds.error != '' AND builds.revision = files.revision)"""
        return int(self.rows(query)[0][0])

    def may_hold_unfetched_edits(self) -> bool:
        """A download builds each corrected file again. It leaves no such sign for decisions on pairs."""
        query = """SELECT EXISTS (SELECT 1 FROM address_pairs WHERE decision IS NOT NULL) OR EXISTS (
            SELECT 1 FROM results JOIN segments ON segments.id = segment JOIN files ON files.id = segments.file
            WHERE status = 1 AND NOT EXISTS (SELECT 1 FROM builds WHERE file = files.id AND revision = files.revision)
        )"""
        return bool(self.rows(query)[0][0])
