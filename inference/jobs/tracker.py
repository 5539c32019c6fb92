"""One process's hold on a job while it works: its progress, its cancelling, and the record of how it ended."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from inference.core.errors import Cancelled, DuiyiError, StorageError
from inference.jobs.progress import Progress
from inference.store.job_list import JobList

_SAVE_SECONDS = 0.4
Show = Callable[[Progress], object]


class Tracker:
    def __init__(self, jobs: JobList, job_id: str, show: Show | None, stop: threading.Event | None) -> None:
        """Setting `stop` interrupts the job. Cancelling goes through the list of jobs, so any process can do it."""
        self._jobs, self._id, self._show = jobs, job_id, show
        self.stop = stop or threading.Event()
        self.progress = Progress.of(jobs.get(job_id).progress)
        self._clock = self._saved = time.monotonic()

    @contextmanager
    def running(self, *, only_if_queued: bool) -> Iterator[None]:
        """Hold the job's lock, and record how the work ended."""
        with self._jobs.lock(self._id):
            if not self._jobs.set_state(self._id, "running", only_from=["queued"] if only_if_queued else ()):
                raise Cancelled
            try:
                yield
            except BaseException as error:
                with suppress(StorageError):
                    self.save()
                    self._jobs.set_state(self._id, *_ending(error), only_from=["running"])
                raise
            self.save()
            self._jobs.set_state(self._id, "done")

    def restart_clock(self) -> None:
        """Leave the time since the last tick out of the job's seconds, as that of loading a model is."""
        self._clock = time.monotonic()

    def tick(self) -> None:
        """Show the progress, and save it now and then. It raises `Cancelled` when the work is to stop."""
        now = time.monotonic()
        self.progress.seconds += now - self._clock
        self._clock = now
        if now - self._saved > _SAVE_SECONDS:
            self._saved = now
            if self.save() != "running":
                raise Cancelled
        if self.stop.is_set():
            raise Cancelled
        if self._show:
            self._show(self.progress)

    def save(self) -> str:
        """Store the progress, and return the job's state."""
        return self._jobs.set_progress(self._id, self.progress.as_stored())


def _ending(error: BaseException) -> tuple[str, str]:
    """The state in which an error leaves a job, and what users are told."""
    if isinstance(error, Cancelled) or not isinstance(error, Exception):
        return "interrupted", ""
    if isinstance(error, StorageError):
        return "interrupted", error.message
    return "failed", error.message if isinstance(error, DuiyiError) else repr(error)
