"""The jobs of one user, of whatever kind: creating, cancelling, deleting and expiring them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from inference.core.errors import Busy, InputError, StorageError, WrongState
from inference.core.settings import Settings
from inference.jobs.erasing import erase_traces
from inference.jobs.plan import Plan
from inference.store.home import Home
from inference.store.job.database import JobDatabase
from inference.store.job_list import JobList, JobRecord

_DAY = 86_400
_STOP_SECONDS = 60


class JobRepository(JobList):
    def __init__(self, home: Home, settings: Settings) -> None:
        super().__init__(home)
        self.settings = settings
        # Why jobs were interrupted, by id. A full disk has no room even for this.
        self.storage_errors: dict[str, str] = {}

    @contextmanager
    def creating(self, origin: str, title: str, plan: Plan) -> Iterator[tuple[str, JobDatabase]]:
        """A new job's id, and its database to put the uploads into. If that fails, nothing is left."""
        job_id = self.new_id()
        with self.lock(job_id):
            self.add(job_id, origin, title, plan.as_stored())
            try:
                with JobDatabase(self.path_of(job_id)) as database:
                    yield job_id, database
                self.set_state(job_id, "queued")
            except BaseException:
                self.remove(job_id)
                raise

    def cancel(self, job_id: str) -> None:
        """Stop a job. What is finished is kept, and it can be resumed."""
        record = self.get(job_id)
        if not self.set_state(job_id, "cancelled", only_from=("queued", "running", "interrupted", "cancelled")):
            raise WrongState(f"Job {record.id} has already ended.", f"任务 {record.id} 已经结束。")

    def delete(self, job_id: str) -> None:
        """Remove a job at a person's wish, with its text in the caches. What it wrote to their folders stays."""
        if self.get(job_id).is_active:
            with suppress(InputError):
                self.cancel(job_id)
        with self.lock(job_id, wait=_STOP_SECONDS):
            erase_traces(self.settings, self, self.get(job_id))
            self.remove(job_id)
        with suppress(StorageError):  # on a full disk, deleting is how room is made
            self.home.scrub()

    def discard(self, job_id: str) -> None:
        """Remove a job that has done its work, or never began. Its phrases stay in the cache."""
        with self.lock(job_id, wait=_STOP_SECONDS):
            self.remove(job_id)

    def expiry_of(self, record: JobRecord) -> float | None:
        """When the job will be deleted, as things stand. None if it will not."""
        applied = self.keep_days(record.origin)
        days = self.settings.keep_days if applied is None else applied
        return record.updated + days * _DAY if days and record.has_ended and not record.has_unfetched_edits else None

    def expire(self, *origins: str) -> None:
        """Remove the old jobs of some origins. Only the caller's own, as a server may have other settings."""
        days = self.settings.keep_days
        for origin in origins:
            self.set_keep_days(origin, days)
        before = time.time() - days * _DAY if days else 0
        for job_id in self.expired(origins, before):
            with suppress(Busy), self.lock(job_id, wait=0):
                if self.expired(origins, before, only=job_id):
                    self.remove(job_id)
