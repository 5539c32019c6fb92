"""The server's jobs, which run whether or not a page is open."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Protocol, TypeVar

from inference.core.errors import Cancelled, DuiyiError, InputError, StorageError, WrongState
from inference.jobs.addresses.job import AddressJob
from inference.jobs.addresses.work import AddressWork
from inference.jobs.repository import Desk
from inference.jobs.translate.job_model import first_model, translator_for_job
from inference.jobs.translate.work import Work
from inference.translation.models.failover import Failover
from inference.translation.translator import Translator

logger = logging.getLogger(__name__)

# They share the model, so more would not be faster; but a short job need not wait for a long one.
_AT_ONCE = 4


Loaded = TypeVar("Loaded", bound=Translator)


class Runnable(Protocol):
    def claimed(self, *only_from: str) -> AbstractContextManager[None]: ...

    def run(self) -> None: ...


OpenWork = Callable[[Desk, str, threading.Event], AbstractContextManager[Runnable]]
# By the kind of job.
OtherWork = Mapping[str, OpenWork]


@contextmanager
def _address_work(desk: Desk, job: str, stop: threading.Event) -> Iterator[Runnable]:
    with AddressJob(desk, job) as addresses:
        yield AddressWork(addresses, stop)


def require_translator(translator: Loaded | None) -> Loaded:
    if not translator:
        raise InputError("This server runs without translation.", "本服务未启用翻译。")
    return translator


class Worker:
    def __init__(self, desk: Desk, translator: Failover | None, other_work: OtherWork) -> None:
        self._desk, self._translator, self._other_work = desk, translator, other_work
        self._stop = threading.Event()
        # By job. A full disk has no room even for this.
        self.storage_errors: dict[str, str] = {}
        self._threads = ThreadPoolExecutor(_AT_ONCE, "duiyi-job")
        self._turns: set[Future[None]] = set()

    def start(self) -> None:
        """Take up the page's jobs that were under way when the server last ended."""
        for record in reversed(self._desk.jobs.newest()):
            can_run = self._translator or not record.is_translation
            if record.origin == "page" and record.state in ("queued", "interrupted") and can_run:
                logger.info("Going on with job %s", record.id)
                try:
                    self.resume(record.id)
                except DuiyiError as error:
                    logger.warning("%s", error)

    def resume(self, job: str) -> None:
        if self._desk.jobs.get(job).state == "running":
            raise WrongState(f"Job {job} is running already.", f"任务 {job} 已在运行。")
        # A job that was cancelled a moment ago may still be stopping.
        with self._desk.jobs.lock(job, wait=30):
            self._desk.jobs.set_state(job, "queued")
        self.storage_errors.pop(job, None)
        with suppress(RuntimeError):  # the server is ending, and its next start takes the job up
            self._turns.add(turn := self._threads.submit(self._run, job))
            turn.add_done_callback(self._turns.discard)

    @property
    def is_busy(self) -> bool:
        return bool(self._turns)

    def _run(self, job_id: str) -> None:
        has_started = False
        try:
            if self._stop.is_set() or (record := self._desk.jobs.get(job_id)).state != "queued":
                return
            if record.is_translation or record.kind in self._other_work:
                self._wait_for_the_model()
            if not record.is_translation:
                open_work = self._other_work.get(record.kind, _address_work)
                with open_work(self._desk, job_id, self._stop) as other, other.claimed("queued"):
                    has_started = True
                    other.run()
                return
            with self._desk.open(job_id) as job:
                work = Work(job, self._desk.settings, self._stop)
                with work.claimed("queued"):
                    has_started = True
                    server = require_translator(self._translator)
                    with translator_for_job(self._desk.settings, first_model(job), server) as translator:
                        work.run(lambda: translator)
                    # Nobody is at a terminal to see them.
                    with job.database.transaction() as connection:
                        job.files.set_notes(connection, 0, "delivery", work.delivery.notes)
        except Cancelled:
            return
        except DuiyiError as error:
            if isinstance(error, StorageError):
                logger.warning("Job %s is interrupted. %s", job_id, error)
                self.storage_errors[job_id] = error.message
            # Work that started has recorded its own end, and the job may be queued again by now.
            if not has_started:
                with suppress(DuiyiError):
                    self._desk.jobs.set_state(job_id, "interrupted", error.message, only_from=["queued"])
        except Exception:
            logger.exception("Job %s failed", job_id)

    def _wait_for_the_model(self) -> None:
        while self._translator and not self._translator.loaded.wait(0.1):
            if self._stop.is_set():
                raise Cancelled

    def stop(self) -> None:
        self._stop.set()

    def close(self) -> None:
        self.stop()
        self._threads.shutdown(cancel_futures=True)
