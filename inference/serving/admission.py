"""Bounds on what callers may have under way. Past one, they are refused at once and told when to come back."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from cachetools import LRUCache

from inference.core.errors import Overloaded

_LONGEST_ADVICE = 60


class Admission:
    """A bound on the work under way. It is for one thread, such as an event loop."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.load = 0
        self._usual_seconds = 0.0

    @contextmanager
    def holding(self, weight: int = 1) -> Iterator[None]:
        """What is heavier than the limit is taken when it is alone, or it never could be."""
        if self.load and self.load + weight > self._limit:
            seconds = min(max(math.ceil(self._usual_seconds), 1), _LONGEST_ADVICE)
            raise Overloaded("The server has as much work as it accepts.", seconds)
        self.load += weight
        started = time.monotonic()
        try:
            yield
        finally:
            self.load -= weight
            self._usual_seconds += (time.monotonic() - started - self._usual_seconds) / 16


class Rate:
    """A limit on how often callers come.

    Each caller may come `count` times in `seconds`, all at once or spread out. For one thread.
    """

    def __init__(self, count: int, seconds: float, what: str) -> None:
        self._gap, self._seconds = seconds / count, seconds
        self._refusal = f"The limit is {count:,} {what}."
        # When each caller's allowance will be whole again.
        self._rested: LRUCache[object, float] = LRUCache(100_000)

    def require(self, caller: object) -> None:
        if (early := self._rested.get(caller, -math.inf) + self._gap - self._seconds - time.monotonic()) > 0:
            raise Overloaded(self._refusal, math.ceil(early))

    def count(self, caller: object) -> None:
        self._rested[caller] = max(self._rested.get(caller, -math.inf), time.monotonic()) + self._gap
