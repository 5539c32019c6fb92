"""The main database under `home`: the list of jobs, the corrections, the glossaries and the aliases."""

import secrets
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection

from inference.store import drafts
from inference.store.database import Database

_NAME = "duiyi.sqlite"
_MIGRATIONS = {
    3: (
        """CREATE TABLE jobs (
            id TEXT PRIMARY KEY, origin TEXT NOT NULL, fingerprint TEXT NOT NULL, title TEXT NOT NULL,
            plan TEXT NOT NULL, state TEXT NOT NULL, progress TEXT NOT NULL DEFAULT '{}',
            error TEXT NOT NULL DEFAULT '', error_zh TEXT NOT NULL DEFAULT '',
            created REAL NOT NULL, updated REAL NOT NULL
        )""",
        "CREATE INDEX jobs_by_fingerprint ON jobs (fingerprint)",
        """CREATE TABLE corrections (
            id INTEGER PRIMARY KEY, source_language TEXT NOT NULL, target_language TEXT NOT NULL,
            source TEXT NOT NULL, target TEXT NOT NULL, key INTEGER NOT NULL
        )""",
        "CREATE INDEX corrections_by_key ON corrections (target_language, key)",
        """CREATE TABLE terms (
            id INTEGER PRIMARY KEY, source_language TEXT NOT NULL, target_language TEXT NOT NULL,
            source TEXT NOT NULL, target TEXT NOT NULL, UNIQUE (target_language, source_language, source)
        )""",
        "CREATE TABLE revisions (name TEXT PRIMARY KEY, revision TEXT NOT NULL)",
        """CREATE TABLE aliases (
            id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, same_as TEXT NOT NULL, UNIQUE (name, same_as)
        )""",
        # What a person has said of two addresses, and the alias that was added because of it.
        """CREATE TABLE decisions (
            level TEXT NOT NULL, a TEXT NOT NULL, b TEXT NOT NULL, is_same INTEGER NOT NULL, alias INTEGER,
            PRIMARY KEY (level, a, b)
        )""",
        """CREATE TABLE glossaries (
            id TEXT PRIMARY KEY, name TEXT NOT NULL, created REAL NOT NULL, revision TEXT NOT NULL
        )""",
        """CREATE TABLE glossary_terms (
            id INTEGER PRIMARY KEY, glossary TEXT NOT NULL, source_language TEXT NOT NULL,
            target_language TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL,
            UNIQUE (glossary, source_language, target_language, source)
        )""",
        "CREATE TABLE secrets (name TEXT PRIMARY KEY, value BLOB NOT NULL)",
    ),
    4: (
        # The jobs lose their fingerprint. `failed_files` and `edits` are NULL until they have been read from the job's
        # own database. `edits` counts a person's changes to the result, and `edits_fetched` those that were downloaded.
        """CREATE TABLE new_jobs (
            id TEXT PRIMARY KEY, origin TEXT NOT NULL, title TEXT NOT NULL, plan TEXT NOT NULL, state TEXT NOT NULL,
            progress TEXT NOT NULL DEFAULT '{}', error TEXT NOT NULL DEFAULT '', error_zh TEXT NOT NULL DEFAULT '',
            created REAL NOT NULL, updated REAL NOT NULL,
            failed_files INTEGER, edits INTEGER, edits_fetched INTEGER NOT NULL DEFAULT 0
        )""",
        """INSERT INTO new_jobs (id, origin, title, plan, state, progress, error, error_zh, created, updated)
            SELECT id, origin, title, plan, state, progress, error, error_zh, created, updated FROM jobs""",
        "DROP TABLE jobs",
        "ALTER TABLE new_jobs RENAME TO jobs",
        # Every plan names its kind, and every progress has the same fields, with its kind's own under `counts`.
        "UPDATE jobs SET plan = json_insert(plan, '$.kind', 'translate')",
        """UPDATE jobs SET progress = json_set(progress, '$.counts', json((
            SELECT json_group_object(key, value) FROM json_each(progress) WHERE key IN (
                'translated', 'cached', 'skipped', 'characters', 'characters_done', 'files', 'files_read',
                'matched', 'not_addresses', 'dropped'
            )
        )))""",
        """UPDATE jobs SET progress = json_set(progress, '$.total', json_extract(progress, '$.rows'))
            WHERE json_extract(progress, '$.rows') IS NOT NULL""",
        """UPDATE jobs SET progress = json_set(
            progress,
            '$.done', (SELECT sum(value) FROM json_each(progress) WHERE key IN ('translated', 'cached', 'skipped')),
            '$.share', min(
                1.0, 1.0 * json_extract(progress, '$.characters_done') / max(json_extract(progress, '$.characters'), 1)
            )
        ) WHERE json_extract(progress, '$.characters') IS NOT NULL""",
        # The `keep_days` that was last applied to the jobs of each origin.
        "CREATE TABLE retention (origin TEXT PRIMARY KEY, days INTEGER NOT NULL)",
        """CREATE TABLE sessions (
            token BLOB PRIMARY KEY, user TEXT NOT NULL, seal BLOB NOT NULL, expires REAL NOT NULL
        )""",
        "CREATE TABLE written (path BLOB PRIMARY KEY, contents BLOB NOT NULL) WITHOUT ROWID",
        drafts.TABLE,
    ),
}


class Home(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / _NAME, _MIGRATIONS)
        self.folder = folder

    def secret(self, name: str) -> bytes:
        """Random, and the same ever after."""
        if not (found := self.rows("SELECT value FROM secrets WHERE name = ?", [name])):
            with self.transaction() as connection:
                connection.execute("INSERT OR IGNORE INTO secrets VALUES (?, ?)", (name, secrets.token_bytes(32)))
            return self.secret(name)
        return bytes(found[0][0])

    def revision(self, name: str) -> str:
        """The revision of one of the lists. It changes whenever that list is touched."""
        return "".join(row[0] for row in self.rows("SELECT revision FROM revisions WHERE name = ?", [name]))

    @contextmanager
    def changing(self, name: str) -> Iterator[Connection]:
        """A transaction on one of the lists."""
        with self.transaction() as connection:
            yield connection
            connection.execute("INSERT OR REPLACE INTO revisions VALUES (?, ?)", (name, uuid.uuid4().hex))

    @staticmethod
    def exists_in(folder: Path) -> bool:
        return (folder / _NAME).is_file()
