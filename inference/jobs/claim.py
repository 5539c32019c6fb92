"""One process's hold on a job while it works, and the record of how that ended."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

from inference.core.errors import Cancelled, DuiyiError, StorageError
from inference.store.job_list import JobList

_SAVE_SECONDS = 0.4


class Claim:
    # A dataclass with a field `seconds`.
    progress: Any

    def __init__(self, jobs: JobList, job: str, stop: threading.Event | None) -> None:
        """Setting `stop` interrupts the job. Cancelling goes through the list of jobs, so any process can do it."""
        self._jobs, self._id, self._stop = jobs, job, stop or threading.Event()
        self._clock = self._saved = time.monotonic()

    @contextmanager
    def claimed(self, *only_from: str) -> Iterator[None]:
        """Holds the job's lock, and records how the work ended."""
        jobs, job = self._jobs, self._id
        with jobs.lock(job):
            if not jobs.set_state(job, "running", only_from=only_from):
                raise Cancelled
            try:
                yield
            except BaseException as error:
                is_lasting = isinstance(error, Exception) and not isinstance(error, Cancelled | StorageError)
                message = error.message if isinstance(error, DuiyiError) else repr(error) if is_lasting else ""
                with suppress(StorageError):
                    jobs.set_progress(job, asdict(self.progress))
                    state = "failed" if is_lasting else "interrupted"
                    jobs.set_state(job, state, "" if isinstance(error, Cancelled) else message, only_from=["running"])
                raise
            jobs.set_progress(job, asdict(self.progress))
            jobs.set_state(job, "done")

    def _tick(self) -> None:
        now = time.monotonic()
        self.progress.seconds += now - self._clock
        self._clock = now
        if now - self._saved > _SAVE_SECONDS:
            self._saved = now
            if self._jobs.set_progress(self._id, asdict(self.progress)) != "running":
                raise Cancelled
        if self._stop.is_set():
            raise Cancelled
