"""What a server does by the clock: note its metrics, give memory back, and delete old jobs."""

import logging
import threading
import time

from inference.core.history import SECONDS_APART, History, Moment
from inference.service.service import Service
from inference.serving.free_memory import MemoryKeeper
from inference.serving.workers.pool import WorkerState

logger = logging.getLogger(__name__)

_EXPIRY_SECONDS = 3600
# They rise whenever work is done.
_WORK = ("duiyi_requests_total", "duiyi_stage_seconds_count")


class Housekeeper:
    def __init__(self, service: Service, history: History) -> None:
        self._service, self._history, self._memory = service, history, MemoryKeeper(service.settings, self._workers)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._work, name="duiyi-housekeeping", daemon=True)
        self._thread.start()

    def _workers(self) -> list[WorkerState]:
        failover = self._service.translator
        return [state for member in failover.members.values() for state in member.workers] if failover else []

    def _work(self) -> None:
        next_expiry = 0.0
        self._memory.share()
        while True:
            moment, workspaces = Moment.now(time.monotonic()), self._service.workspaces
            self._history.add(moment)
            is_busy = moment.total("duiyi_requests_in_flight") or any(
                workspace.runner.is_busy for workspace in workspaces
            )
            self._memory.look(sum(map(moment.total, _WORK)), bool(is_busy), moment.time)
            if moment.time > next_expiry:
                next_expiry = moment.time + _EXPIRY_SECONDS
                self._service.expire()
            if self._stop.wait(SECONDS_APART):
                return

    def close(self) -> None:
        self._stop.set()
        self._thread.join()
