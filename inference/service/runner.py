"""A server's jobs, which run whether or not a page is open."""

import logging
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from inference.core.errors import Cancelled, DuiyiError, StorageError, WrongState
from inference.jobs.repository import JobRepository
from inference.jobs.runtime import SERVER, Runtime
from inference.service.kinds import job_class

logger = logging.getLogger(__name__)
# They share the model, so more would not be faster; but a short job need not wait for a long one.
_AT_ONCE = 4


class JobRunner:
    def __init__(self, repository: JobRepository, runtime: Runtime) -> None:
        self._repository, self._runtime = repository, runtime
        self._stop = threading.Event()
        self._threads = ThreadPoolExecutor(_AT_ONCE, "duiyi-job")
        self._turns: set[Future[None]] = set()

    def start(self) -> None:
        """Take up the server's jobs that were under way when it last ended."""
        for record in reversed(self._repository.newest()):
            if record.origin != SERVER or record.state not in ("queued", "interrupted"):
                continue
            try:
                if self._runtime.translator or not job_class(record.kind).always_translates:
                    logger.info("Going on with job %s", record.id)
                    self.queue(record.id)
            except DuiyiError as error:
                logger.warning("%s", error)

    def queue(self, job_id: str) -> None:
        if self._repository.get(job_id).state == "running":
            raise WrongState(f"Job {job_id} is running already.", f"任务 {job_id} 已在运行。")
        # A job that was cancelled a moment ago may still be stopping.
        with self._repository.lock(job_id, wait=30):
            self._repository.set_state(job_id, "queued")
        self._repository.storage_errors.pop(job_id, None)
        with suppress(RuntimeError):  # the server is ending, and its next start takes the job up
            self._turns.add(turn := self._threads.submit(self._run, job_id))
            turn.add_done_callback(self._turns.discard)

    @property
    def is_busy(self) -> bool:
        return bool(self._turns)

    def _run(self, job_id: str) -> None:
        job = None
        try:
            if self._stop.is_set() or (record := self._repository.get(job_id)).state != "queued":
                return
            kind = job_class(record.kind)
            if kind.may_translate:
                self._wait_for_the_model()
            with kind(self._repository, job_id, self._runtime) as job:
                job.run(stop=self._stop, only_if_queued=True)
        except Cancelled:
            return
        except DuiyiError as error:
            if isinstance(error, StorageError):
                logger.warning("Job %s is interrupted. %s", job_id, error)
                self._repository.storage_errors[job_id] = error.message
            # Work that started has recorded its own end, and the job may be queued again by now.
            if not (job and job.has_started):
                with suppress(DuiyiError):
                    self._repository.set_state(job_id, "interrupted", error.message, only_from=["queued"])
        except Exception:
            logger.exception("Job %s failed", job_id)

    def _wait_for_the_model(self) -> None:
        translator = self._runtime.translator
        while translator and not translator.loaded.wait(0.1):
            if self._stop.is_set():
                raise Cancelled

    def stop(self) -> None:
        self._stop.set()

    def close(self) -> None:
        self.stop()
        self._threads.shutdown(cancel_futures=True)
