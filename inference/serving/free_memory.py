"""Giving memory back, at the only times when no caller pays for it or all would pay more without it."""

import gc
import math
from collections.abc import Callable, Sequence

import psutil

from inference.core import metrics
from inference.core.settings import Settings
from inference.engines import memory
from inference.serving.workers.pool import WorkerState

# Where the models alone pass the watermark, a clean-up frees nothing. So the next waits for growth, and for this long.
_PRESSURE_SECONDS = 30
_GROWTH = 0.01


class MemoryKeeper:
    def __init__(self, settings: Settings, workers: Callable[[], Sequence[WorkerState]] = tuple) -> None:
        self._workers = workers
        self._idle_seconds, self._watermark = settings.release_idle_seconds, settings.memory_watermark / 100
        self._process, self._host_bytes = psutil.Process(), memory.host_bytes()
        self._work, self._worked_at, self._is_clean = 0.0, 0.0, True
        self._released_at, self._share_after = -math.inf, 0.0

    def share(self) -> float:
        """The share in use of the host's memory or of a device's, whichever is fuller."""
        resident, devices = self._process.memory_info().rss, memory.device_memory()
        metrics.MEMORY.labels("resident").set(resident)
        workers = self._workers()
        metrics.MEMORY.labels("workers").set(sum(worker.resident_bytes for worker in workers))
        metrics.MEMORY.labels("device").set(
            sum(held for held, _ in devices) + sum(worker.device_bytes for worker in workers)
        )
        return float(max(resident / self._host_bytes, memory.fullest(devices)))

    def look(self, work: float, is_busy: bool, now: float) -> None:
        """Give memory back if it is time to. `work` is any count that rises whenever something has been done."""
        if is_busy or work != self._work:
            self._work, self._worked_at, self._is_clean = work, now, False
        share = self.share()
        if share > max(self._watermark, self._share_after + _GROWTH) and now - self._released_at > _PRESSURE_SECONDS:
            self._release("watermark", now)
        elif self._idle_seconds and not self._is_clean and now - self._worked_at >= self._idle_seconds:
            self._release("idle", now)
            self._is_clean = True

    def _release(self, cause: str, now: float) -> None:
        gc.collect()
        memory.return_freed_memory()
        self._released_at, self._share_after = now, self.share()
        metrics.RELEASES.labels(cause).inc()
