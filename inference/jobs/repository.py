"""The jobs under one home: starting, finding, cancelling and deleting them."""

import logging
import os
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from sqlite3 import Connection
from typing import Any, Self

from inference.core.errors import InputError, StorageError, WrongState
from inference.core.message import Message, printable
from inference.core.pair import Pair
from inference.core.privacy import close_home
from inference.core.segment import Note
from inference.core.settings import Settings
from inference.core.storage import nearest_existing
from inference.jobs import uploads as intake
from inference.jobs.erasing import erase_traces
from inference.jobs.translate.job import FileJob
from inference.jobs.translate.plan import Plan
from inference.jobs.translate.terminology import glossary_file, require_target_languages
from inference.jobs.uploads import Upload
from inference.store.home import Home
from inference.store.job_database import JobDatabase
from inference.store.job_files import JobFiles
from inference.store.job_list import Busy, JobList, JobRecord

logger = logging.getLogger(__name__)

_DAY = 86_400
_STOP_SECONDS = 60
_NO_TERMS = Message("The glossary file has no terms for this language pair.", "术语表文件中没有这个语言对的术语。")


class Desk:
    def __init__(self, settings: Settings, folder: Path | None = None) -> None:
        self.settings = settings
        close_home(settings.data_folder)
        self.home = Home(folder or settings.user_folder)
        self.jobs = JobList(self.home)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.home.close()

    def submit(self, inputs: Sequence[Upload], plan: Plan, origin: str, terms: Sequence[Pair] = ()) -> str:
        """A new job's id. Except from the page, an unfinished job for the same command and files is taken up.

        `terms` take the place of the settings' glossary file.
        """
        terms, out = terms or glossary_file(self.settings), Path(plan.out) if plan.out else None
        if len(plan.targets) > 1:
            require_target_languages(terms)
        read = [*inputs, *[Upload(Path(self.settings.glossary).expanduser())] * bool(self.settings.glossary)]
        fingerprint = "" if origin == "page" else intake.fingerprint(read, self.settings, out, origin, plan)
        unfinished = self.jobs.unfinished(fingerprint) if fingerprint else None
        # A program's threads may well make the same call at once.
        if unfinished and not (origin == "python" and unfinished.is_active):
            logger.info("Going on with job %s", unfinished.id)
            return unfinished.id
        names = [printable(given.path.name or given.path.absolute().name) for given in inputs]
        title = ", ".join(names[:3]) + (f" (+{len(names) - 3})" if len(names) > 3 else "")
        with (
            self.new_job(origin, fingerprint, title, asdict(plan)) as (job, database),
            database.transaction() as connection,
        ):
            files = JobFiles(database)
            _add_terms(connection, files, terms, plan)
            for given in inputs:
                intake.receive(connection, files, given, self.settings, out)
        return job

    @contextmanager
    def new_job(
        self, origin: str, fingerprint: str, title: str, plan: Mapping[str, Any]
    ) -> Iterator[tuple[str, JobDatabase]]:
        """A job to put the inputs into. It is queued if that succeeds, and otherwise leaves nothing."""
        job = self.jobs.new_id()
        with self.jobs.lock(job):
            self.jobs.add(job, origin, fingerprint, title, plan)
            try:
                with JobDatabase(self.jobs.path_of(job)) as database:
                    yield job, database
                self.jobs.set_state(job, "queued")
            except BaseException:
                self.jobs.remove(job)
                raise

    def open(self, job: str) -> FileJob:
        return FileJob(self.jobs, job)

    def cancel(self, job: str) -> None:
        """What is finished is kept, and the job can be resumed."""
        record = self.jobs.get(job)
        if not self.jobs.set_state(job, "cancelled", only_from=("queued", "running", "interrupted", "cancelled")):
            raise WrongState(f"Job {record.id} has already ended.", f"任务 {record.id} 已经结束。")

    def delete(self, job: str) -> None:
        """At a person's wish, so its text leaves the caches too. What it has written to the user's folders stays."""
        if self.jobs.get(job).is_active:
            with suppress(InputError):
                self.cancel(job)
        with self.jobs.lock(job, wait=_STOP_SECONDS):
            erase_traces(self.settings, self.jobs, self.jobs.get(job))
            self.jobs.remove(job)
        with suppress(StorageError):  # on a full disk, deleting is how room is made
            self.home.scrub()

    def discard(self, job: str) -> None:
        """For a job that has done its work, or never began. Its phrases stay in the cache."""
        with self.jobs.lock(job, wait=_STOP_SECONDS):
            self.jobs.remove(job)

    def expiry_of(self, record: JobRecord) -> float | None:
        """When the job will be deleted, as things stand. None if it will not."""
        applied = self.jobs.keep_days(record.origin)
        days = self.settings.keep_days if applied is None else applied
        return record.updated + days * _DAY if days and record.has_ended and not record.has_unfetched_edits else None

    def expire(self, *origins: str) -> None:
        """Only the caller's own kind, because a server and a command may have different settings."""
        days = self.settings.keep_days
        for origin in origins:
            self.jobs.set_keep_days(origin, days)
        before = time.time() - days * _DAY if days else 0
        for job in self.jobs.expired(origins, before):
            with suppress(Busy), self.jobs.lock(job, wait=0):
                if self.jobs.expired(origins, before, only=job):
                    self.jobs.remove(job)


def _add_terms(connection: Connection, files: JobFiles, terms: Sequence[Pair], plan: Plan) -> None:
    own = [pair for pair in terms if pair.target_language in ("", *plan.targets)]
    files.add_terms(connection, own)
    covered = {pair.target_language for pair in own if not plan.source or pair.source_language in ("", plan.source)}
    missing = [code for code in plan.targets if terms and not covered & {"", code}]
    files.set_notes(connection, 0, "glossary", [Note("glossary", code, _NO_TERMS) for code in missing])


@contextmanager
def any_desk(settings: Settings) -> Iterator[Desk]:
    """Where `home` is read-only, a temporary one: the work is done, but cannot be resumed."""
    folder = settings.user_folder.absolute()
    nearest = nearest_existing(folder)
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        with Desk(settings) as desk:
            yield desk
        return
    logger.warning("Cannot write to %s, so jobs are not kept.", folder)
    with tempfile.TemporaryDirectory() as temporary, Desk(settings, Path(temporary)) as desk:
        yield desk
