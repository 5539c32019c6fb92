"""`Workspace`: one user's jobs and lists. Every way in starts and finds jobs here."""

import hmac
import logging
import os
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self, TypeVar

from inference.core.errors import InputError, ModelError, Overloaded, StorageError
from inference.core.message import printable
from inference.core.pair import Pair
from inference.core.privacy import close_home
from inference.core.settings import Settings
from inference.core.storage import nearest_existing
from inference.jobs.data import PlanType
from inference.jobs.job import AnyJob
from inference.jobs.plan import Plan
from inference.jobs.repository import JobRepository
from inference.jobs.request import JobRequest
from inference.jobs.reviewable import reviewable
from inference.jobs.runtime import COMMAND, PYTHON, SERVER, Runtime
from inference.jobs.summary import JobSummary
from inference.jobs.translate.job import TranslationJob
from inference.jobs.uploads import Upload
from inference.service.glossaries import UserGlossaries
from inference.service.kinds import job_class
from inference.service.lists import stored_lists
from inference.service.matchers import Matchers
from inference.service.runner import JobRunner
from inference.store.drafts import Drafts
from inference.store.home import Home
from inference.store.job_list import JobRecord
from inference.store.traces import Traces

logger = logging.getLogger(__name__)
KindOfJob = TypeVar("KindOfJob", bound=AnyJob)
_JOB_ADVICE_SECONDS = 30
_NAMES_IN_A_TITLE = 3
DRAFT_SCOPES = ("glossary", "corrections", "aliases", "pipeline")


class Workspace:
    def __init__(self, settings: Settings, runtime: Runtime | None = None, folder: Path | None = None) -> None:
        """The user is that of the settings. With no `runtime`, it is a command's."""
        self.settings, self.runtime = settings, runtime or Runtime()
        close_home(settings.data_folder)
        self.folder = folder or settings.user_folder
        # These two are for the library. The ways in use what follows.
        self.home = Home(self.folder)
        self.repository = JobRepository(self.home, settings)
        self.lists = stored_lists(self.home, settings)
        self.glossaries = UserGlossaries(self.home)
        self.matchers = Matchers(self.home, settings)
        self.runner = JobRunner(self.repository, self.runtime)
        # Since the server started.
        self.characters_translated = 0
        self._submitting = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.runner.close()
        self.home.close()

    def check(self, plan: PlanType, uploads: Sequence[Upload]) -> PlanType:
        """The plan as a job would get it. It raises whatever `submit` would, and stores nothing."""
        accepted: PlanType = job_class(plan.kind).accept(plan, uploads, self.repository, self.runtime)
        return accepted

    def submit(self, plan: Plan, uploads: Sequence[Upload]) -> str:
        """Store a job, and return its id. A server queues it. A command takes up the same job if that is unfinished."""
        if not self.runtime.is_server:
            plan = self.check(plan, uploads)
            return self._unfinished(plan, uploads) or self._store(plan, uploads)
        with self._room_for_a_job():
            job_id = self._store(self.check(plan, uploads), uploads)
        self.runner.queue(job_id)
        return job_id

    def submit_request(self, request: JobRequest, settings: Settings) -> str:
        return self.submit(job_class(request.kind).plan_class.requested(request, settings), request.uploads)

    def _store(self, plan: Plan, uploads: Sequence[Upload]) -> str:
        with self.repository.creating(self.runtime.origin, _title(uploads), plan) as (job_id, database):
            job_class(plan.kind).receive(database, plan, uploads, self.settings)
        return job_id

    def _unfinished(self, plan: Plan, uploads: Sequence[Upload]) -> str | None:
        for record in self.repository.unfinished(self.runtime.origin, _title(uploads)):
            # A program's threads may well make the same call at once.
            if record.kind != plan.kind or (self.runtime.origin == PYTHON and record.is_active):
                continue
            # One that is damaged, or is just being deleted, is no reason not to make a new job.
            with suppress(InputError, StorageError), self.open(record.id) as job:
                if job.is_for(plan, uploads):
                    logger.info("Going on with job %s", job.id)
                    job.data.save_plan(plan)  # it may have a renewed key, or ask for another report
                    return job.id
        return None

    @contextmanager
    def submitted(self, plan: Plan, uploads: Sequence[Upload], *, keep: bool = True) -> Iterator[AnyJob]:
        """A job for the caller to run at once. One that is refused before it has begun is not kept, and one that is
        interrupted always is.
        """
        self.expire()
        refusal = None
        with self.open(self.submit(plan, uploads)) as job:
            try:
                yield job
            except (InputError, ModelError) as error:
                refusal, keep = error, job.has_begun
                for failure in job.failures() if isinstance(error, InputError) else ():
                    if failure != error.message:
                        error.add_note(failure)
        if not keep:
            self.repository.discard(job.id)
        if refusal:
            raise refusal

    def open(self, job_id: str) -> AnyJob:
        return job_class(self.repository.get(job_id).kind)(self.repository, job_id, self.runtime)

    def open_as(self, kind: type[KindOfJob], job_id: str) -> KindOfJob:
        """A job for something that only some kinds can do."""
        found = job_class(self.repository.get(job_id).kind)
        if not issubclass(found, kind):
            raise InputError(f"Job {job_id} is of another kind.", f"任务 {job_id} 不是这种任务。")
        return found(self.repository, job_id, self.runtime)

    def summary(self, job_id: str) -> JobSummary:
        return self._summary_of(self.repository.get(job_id))

    def summaries(self, limit: int = -1, start: int = 0) -> list[JobSummary]:
        """The newest first."""
        return [self._summary_of(record) for record in self.repository.newest(limit, start)]

    def _summary_of(self, record: JobRecord) -> JobSummary:
        return job_class(record.kind).summary_of(record, self.repository)

    def job_count(self) -> int:
        return self.repository.count()

    def resume(self, job_id: str) -> None:
        """Queue a job on the server again."""
        with self._room_for_a_job():
            self.runner.queue(job_id)

    def cancel(self, job_id: str) -> None:
        self.repository.cancel(job_id)

    def delete(self, job_id: str) -> None:
        translator = self.runtime.translator
        if translator:
            translator.flush()  # or others' newest phrases would be dropped with the job's
        self.repository.delete(job_id)
        if translator and (canary := translator.canary):
            canary.forget_texts_of(self.settings.user.lower())

    def expire(self) -> None:
        """Delete what is past its time. A server and a command may have different settings, so each does its own."""
        if self.runtime.is_server:
            self.repository.expire(SERVER)
        else:
            self.repository.expire(COMMAND, PYTHON)

    def drafts(self, scope: str) -> dict[str, str]:
        """What has been typed on the page and not saved. The scope is a job's id, or one of `DRAFT_SCOPES`."""
        with self._drafts(scope) as drafts:
            return drafts.all()

    def change_drafts(self, scope: str, texts: Mapping[str, str | None]) -> None:
        with self._drafts(scope) as drafts:
            drafts.change(texts)

    @contextmanager
    def _drafts(self, scope: str) -> Iterator[Drafts]:
        if scope in DRAFT_SCOPES:
            yield Drafts(self.home, scope)
        else:
            with self.open(scope) as job:
                yield Drafts(job.data.database)

    def jobs_using(self, correction: Pair) -> list[tuple[JobSummary, int]]:
        """The jobs that have rows with a correction's text, and how many."""
        found = []
        for summary in self.summaries():
            # One that is of another kind or damaged has no rows to offer.
            with suppress(InputError, StorageError), self.open_as(TranslationJob, summary.id) as job:
                if count := job.rows_using(correction):
                    found.append((summary, count))
        return found

    def drop_correction(self, correction: Pair) -> int:
        """Give the model's text back to the rows that have used a correction. Gives how many those are."""
        count = 0
        for summary, _ in self.jobs_using(correction):
            with self._filling_gaps(summary.id), self.open_as(TranslationJob, summary.id) as job:
                count += job.drop_correction(correction)
        return count

    def undo(self, job_id: str, rows: Sequence[str]) -> int:
        """Take back the corrections or decisions on some rows. Gives how many rows changed."""
        with self._filling_gaps(job_id), self.open(job_id) as job:
            return reviewable(job).undo(rows)

    @contextmanager
    def _filling_gaps(self, job_id: str) -> Iterator[None]:
        """Queue a finished job, if what is done to it leaves it with rows to translate again."""
        was_done = self.repository.get(job_id).state == "done"
        yield
        if was_done and self.repository.get(job_id).state == "interrupted":
            self.resume(job_id)

    def note_upload(self, job_id: str, path: str | None) -> None:
        """Record a file that a job has read without keeping it, so that deleting the job removes it too."""
        if path:
            with self.repository.open_database(job_id) as database:
                Traces(database).add_upload(Path(path))

    @contextmanager
    def _room_for_a_job(self) -> Iterator[None]:
        """Let one job in at a time, because taking a file in holds it in memory."""
        with self._submitting:
            if self.repository.count_active() >= (limit := self.settings.max_jobs):
                raise Overloaded(
                    f"The limit is {limit:,} unfinished jobs. Wait for one, or cancel one.",
                    _JOB_ADVICE_SECONDS,
                    f"未完成的任务不能超过 {limit:,} 个，请等待或取消一个。",
                )
            yield

    def document_key(self, job_id: str) -> str:
        """A secret that goes with a job's id, for clients that expect one."""
        return hmac.digest(self.home.secret("documents"), job_id.encode(), "sha256").hex().upper()


def _title(uploads: Sequence[Upload]) -> str:
    names = [printable(upload.path.name or upload.path.absolute().name) for upload in uploads]
    title, more = ", ".join(names[:_NAMES_IN_A_TITLE]), len(names) - _NAMES_IN_A_TITLE
    return f"{title} (+{more})" if more > 0 else title


@contextmanager
def any_workspace(settings: Settings, runtime: Runtime | None = None) -> Iterator[Workspace]:
    """The user's workspace, or where `home` is read-only a temporary one: the work is done, but cannot be resumed."""
    folder = settings.user_folder.absolute()
    nearest = nearest_existing(folder)
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        with Workspace(settings, runtime) as workspace:
            yield workspace
        return
    logger.warning("Cannot write to %s, so jobs are not kept.", folder)
    with tempfile.TemporaryDirectory() as temporary, Workspace(settings, runtime, Path(temporary)) as workspace:
        yield workspace
