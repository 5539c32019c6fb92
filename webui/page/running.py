"""The pasted lines that open pages are waiting for."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait

import gradio as gr

from inference.jobs.translate.lines import LinesJob
from inference.service.stored_lines import StoredLines

_REFRESH_SECONDS = 0.3


class RunningJobs:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs: dict[LinesJob, str | None] = {}

    def follow(self, job: LinesJob, request: gr.Request) -> Iterator[None]:
        """Run a job on its own thread, so that drawing never holds it up, and yield when it is time to draw."""
        with self._lock:
            self._jobs[job] = request.session_hash
        try:
            with ThreadPoolExecutor(1) as thread:
                future = thread.submit(job.run_to_end)
                try:
                    while wait([future], _REFRESH_SECONDS).not_done:
                        yield
                finally:
                    job.stop.set()
                future.result()
        finally:
            with self._lock:
                del self._jobs[job]

    @property
    def unstored(self) -> int:
        """How many would be lost if the server ended now."""
        with self._lock:
            return sum(not isinstance(job, StoredLines) for job in self._jobs)

    def _of(self, request: gr.Request) -> list[LinesJob]:
        with self._lock:
            return [job for job, session in self._jobs.items() if session == request.session_hash]

    def cancel(self, request: gr.Request) -> None:
        for job in self._of(request):
            job.cancel()

    def leave(self, request: gr.Request) -> None:
        """A few lines end with their page. A stored job goes on."""
        for job in self._of(request):
            job.stop.set()

    def stop_everything(self) -> None:
        with self._lock:
            for job in self._jobs:
                job.stop.set()
