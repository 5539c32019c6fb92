"""How large a batch should be, and how long to wait for it to fill, from the batches before it."""

import math
import statistics
from collections import deque
from typing import NamedTuple

from inference.core.settings import Settings

_REMEMBERED = 32
# Waiting pays only while it is short beside the batch that it saves.
_WAIT_SHARE = 0.25
# Callers who have not come back by then have left.
_CROWD_SECONDS = 1


class Bounds(NamedTuple):
    min_rows: int = Settings.min_batch
    # 0 for the engine's own limit.
    max_rows: int = Settings.max_batch
    batch_seconds: float = Settings.batch_ms / 1000
    max_wait_seconds: float = Settings.max_wait_ms / 1000

    @classmethod
    def of(cls, settings: Settings) -> "Bounds":
        return cls(settings.min_batch, settings.max_batch, settings.batch_ms / 1000, settings.max_wait_ms / 1000)


class Pace:
    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds
        self._steps: deque[tuple[int, float]] = deque(maxlen=_REMEMBERED)
        self._tokens, self._wait = math.inf, 0.0
        self._crowd, self._crowd_seen = 0, -math.inf

    def timed(self, tokens: int, seconds: float) -> None:
        """A step that read this many new tokens. Its time is a fixed part, a part for each token, and noise."""
        self._steps.append((max(tokens, 1), max(seconds, 1e-6)))
        sizes, times = zip(*self._steps, strict=True)
        mean = statistics.fmean(times)
        slope, fixed = statistics.linear_regression(sizes, times) if len(set(sizes)) > 1 else (0, 0)
        if slope <= 0 or fixed < 0:
            slope, fixed = mean / statistics.fmean(sizes), 0
        spread = math.sqrt(statistics.fmean([(took - fixed - slope * size) ** 2 for size, took in self._steps]))
        # On a slow model no batch is quick enough, and one that is mostly fixed cost only lengthens the queue.
        self._tokens = max(self._bounds.batch_seconds - fixed - 2 * spread, fixed) / slope
        self._wait = min(self._bounds.max_wait_seconds, _WAIT_SHARE * max(mean - spread, 0))

    def tokens(self, waiting: int) -> float:
        """How many may join a step. A long queue gains more from full batches than it loses to their length."""
        return max(self._tokens, waiting / 4)

    def saw(self, callers: int, now: float) -> None:
        """How many were served or waiting when a batch ended."""
        self._crowd, self._crowd_seen = callers, now

    def wait(self, callers: int, now: float) -> float:
        """How long these callers wait for the others who were here a moment ago. One who was alone never does."""
        return self._wait if callers < self._crowd and now - self._crowd_seen < _CROWD_SECONDS else 0.0
