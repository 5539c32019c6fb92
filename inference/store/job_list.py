"""The list of jobs, and the lock that says whether a process is working on one."""

import json
import re
import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from inference.core.errors import Busy, DuiyiError, InputError, NotFound, StorageError
from inference.core.message import Message, chinese, printable
from inference.core.privacy import make_private_folder
from inference.store.database import remove
from inference.store.home import Home
from inference.store.job.database import JobDatabase

_ID = re.compile("[0-9a-f]{8}")
_FIELDS = "id, origin, title, state, created, updated, plan, progress, error, error_zh"
_COUNTS = "failed_files, edits, edits_fetched"
_ENDED = ("done", "failed", "cancelled")


@dataclass(frozen=True)
class JobRecord:
    id: str
    # "page" for the server's, whether from the page or the API; "command" or "python".
    origin: str
    title: str
    # "receiving", "queued", "running", "interrupted", "cancelled", "failed" or "done".
    state: str
    created: float
    updated: float
    plan: Mapping[str, Any]
    progress: Mapping[str, Any]
    error: str
    # Of a job that is done, how many files could not be translated.
    failed_files: int = 0
    # A person has corrected it since it was last downloaded.
    has_unfetched_edits: bool = False

    @property
    def outcome(self) -> str:
        """The state as users see it, where done means that every file is."""
        return "failed" if self.failed_files else self.state

    @property
    def has_ended(self) -> bool:
        return self.state in _ENDED

    @property
    def kind(self) -> str:
        return str(self.plan["kind"])

    @property
    def is_active(self) -> bool:
        return self.state in ("receiving", "queued", "running")


class JobList:
    def __init__(self, home: Home) -> None:
        self.home = home

    def path_of(self, job_id: str) -> Path:
        if not isinstance(job_id, str) or not _ID.fullmatch(job_id):
            raise _unknown(job_id)
        return self.home.folder / "jobs" / f"{job_id}.sqlite"

    def open_database(self, job_id: str) -> JobDatabase:
        if not self.path_of(job_id).is_file():
            raise InputError(
                f"The data of job {job_id} has been removed. Delete the job.",
                f"任务 {job_id} 的数据已被移除，请删除该任务。",
            )
        return JobDatabase(self.path_of(job_id))

    @staticmethod
    def new_id() -> str:
        return secrets.token_hex(4)

    def add(self, job_id: str, origin: str, title: str, plan: Mapping[str, Any]) -> None:
        with self.home.transaction() as connection:
            connection.execute(
                "INSERT INTO jobs (id, origin, title, plan, state, created, updated, edits) "
                "VALUES (?, ?, ?, ?, 'receiving', ?5, ?5, 0)",
                (job_id, origin, title, json.dumps(plan), time.time()),
            )

    def _select(self, condition: str, values: Sequence[object], limit: int = -1, start: int = 0) -> list[JobRecord]:
        query = f"SELECT {_FIELDS}, {_COUNTS} FROM jobs WHERE {condition} ORDER BY created DESC LIMIT ?, ?"
        return [self._with_true_state(self._counted(row)) for row in self.home.rows(query, (*values, start, limit))]

    def _counted(self, row: Sequence[Any]) -> JobRecord:
        """What the list does not know yet is read from the job's own database, once."""
        *fields, failed_files, edits, edits_fetched = row
        record = _record(fields)
        is_done = record.state == "done"
        if edits is None or (is_done and failed_files is None):
            with suppress(DuiyiError):
                with self.open_database(record.id) as database:
                    failed_files = database.count_failed_files() if is_done else None
                    edits = int(database.may_hold_unfetched_edits()) if edits is None else edits
                with self.home.transaction() as connection:
                    connection.execute(
                        "UPDATE jobs SET failed_files = ?, edits = coalesce(edits, ?) WHERE id = ? AND updated = ?",
                        (failed_files, edits, record.id, record.updated),
                    )
        return replace(record, failed_files=failed_files or 0, has_unfetched_edits=(edits or 0) > edits_fetched)

    def _with_true_state(self, record: JobRecord) -> JobRecord:
        """A killed process cannot say that it has stopped, but the system frees its lock."""
        if record.state == "running":
            with suppress(Busy, StorageError), self.lock(record.id, wait=0):
                for row in self.home.rows(f"SELECT {_FIELDS}, {_COUNTS} FROM jobs WHERE id = ?", [record.id]):
                    record = self._counted(row)  # it may have ended a moment ago
                return replace(record, state="interrupted") if record.state == "running" else record
        return record

    def get(self, job_id: str) -> JobRecord:
        self.path_of(job_id)
        for record in self._select("id = ? AND state != 'receiving'", [job_id]):
            return record
        raise _unknown(job_id)

    def newest(self, limit: int = -1, start: int = 0) -> list[JobRecord]:
        return self._select("state != 'receiving'", (), limit, start)

    def count(self) -> int:
        return int(self.home.rows("SELECT count(*) FROM jobs WHERE state != 'receiving'")[0][0])

    def count_active(self) -> int:
        return int(self.home.rows("SELECT count(*) FROM jobs WHERE state IN ('queued', 'running')")[0][0])

    def unfinished(self, origin: str, title: str) -> list[JobRecord]:
        return self._select("origin = ? AND title = ? AND state NOT IN ('receiving', 'done')", (origin, title))

    def expired(self, origins: Sequence[str], before: float, only: str = "") -> list[str]:
        """Jobs that ended before a time and whose edits are safe, and those whose files may never have arrived."""
        ended, wanted = (",".join("?" * len(values)) for values in (_ENDED, origins))
        condition = f"state = 'receiving' OR state IN ({ended}) AND origin IN ({wanted}) AND updated < ?"
        records = self._select(f"({condition}) AND ? IN ('', id)", (*_ENDED, *origins, before, only))
        return [record.id for record in records if not record.has_unfetched_edits]

    def set_state(self, job_id: str, state: str, error: str = "", *, only_from: Sequence[str] = ()) -> bool:
        condition = f"AND state IN ({','.join('?' * len(only_from))})" if only_from else ""
        texts = map(printable, (error, chinese(error)))
        with self.home.transaction() as connection:
            change = f"""UPDATE jobs SET state = ?, error = ?, error_zh = ?, updated = ?, failed_files = NULL
                WHERE id = ? {condition}"""
            return bool(connection.execute(change, (state, *texts, time.time(), job_id, *only_from)).rowcount)

    def set_plan(self, job_id: str, plan: Mapping[str, Any]) -> None:
        with self.home.transaction() as connection:
            connection.execute("UPDATE jobs SET plan = ? WHERE id = ?", (json.dumps(plan), job_id))

    def set_progress(self, job_id: str, progress: Mapping[str, Any]) -> str:
        """Store the progress, and return the job's state, by which a running job learns that it was cancelled."""
        with self.home.transaction() as connection:
            connection.execute(
                "UPDATE jobs SET progress = ?, updated = ? WHERE id = ?", (json.dumps(progress), time.time(), job_id)
            )
            return "".join(row[0] for row in connection.execute("SELECT state FROM jobs WHERE id = ?", [job_id]))

    def note_edit(self, job_id: str) -> None:
        """Record that a person is changing the job's result."""
        with self.home.transaction() as connection:
            change = "UPDATE jobs SET edits = coalesce(edits, 0) + 1, updated = ? WHERE id = ?"
            connection.execute(change, (time.time(), job_id))

    @contextmanager
    def fetching(self, job_id: str) -> Iterator[None]:
        """Around writing the job's result. An edit that is made meanwhile may not be in it, and does not count."""
        before = self.home.rows("SELECT coalesce(edits, 0), edits_fetched FROM jobs WHERE id = ?", [job_id])
        yield
        for edits, fetched in before:
            # The job's time starts again, or one that was kept for its edits would go within the hour.
            if edits > fetched:
                with suppress(StorageError), self.home.transaction() as connection:
                    change = "UPDATE jobs SET edits_fetched = ?, failed_files = NULL, updated = ? WHERE id = ?"
                    connection.execute(change, (edits, time.time(), job_id))

    def keep_days(self, origin: str) -> int | None:
        """`keep_days` as last applied to the jobs of that origin, by whichever process."""
        return next((row[0] for row in self.home.rows("SELECT days FROM retention WHERE origin = ?", [origin])), None)

    def set_keep_days(self, origin: str, days: int) -> None:
        if self.keep_days(origin) != days:
            with self.home.transaction() as connection:
                connection.execute("INSERT OR REPLACE INTO retention VALUES (?, ?)", (origin, days))

    def remove(self, job_id: str) -> None:
        """The caller holds the lock. The file goes first, so that this works on a full disk."""
        remove(self.path_of(job_id))
        with self.home.transaction() as connection:
            connection.execute("DELETE FROM jobs WHERE id = ?", [job_id])
        with suppress(OSError):
            self.path_of(job_id).with_suffix(".lock").unlink()

    @contextmanager
    def lock(self, job_id: str, *, wait: float = 1) -> Iterator[None]:
        path = self.path_of(job_id).with_suffix(".lock")
        lock = FileLock(path, mode=0o600, thread_local=False)
        try:
            make_private_folder(path.parent)
            lock.acquire(wait)
        except Timeout as error:
            raise Busy(job_id) from error
        except OSError as error:
            raise StorageError.at(path, error) from error
        try:
            yield
        finally:
            lock.release()


def _record(row: Sequence[Any]) -> JobRecord:
    job_id, origin, title, state, created, updated, plan, progress, *error = row
    return JobRecord(
        job_id, origin, title, state, created, updated, json.loads(plan), json.loads(progress), Message(*error)
    )


def _unknown(job_id: object) -> NotFound:
    return NotFound(f"There is no job '{str(job_id)[:40]}'.", f"没有编号为“{str(job_id)[:40]}”的任务。")
