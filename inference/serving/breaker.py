"""Deciding from a model's outcomes when traffic should leave it."""

import threading
import time
from collections import deque
from collections.abc import Callable

from inference.core.message import Message

# On a quiet server one error is already over any rate.
_MIN_ERRORS = 3
# So many in a row are a total failure, however well the window began.
_IN_A_ROW = 8


class Breaker:
    def __init__(self, rate: float, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._seconds, self._clock = rate, seconds, clock
        self._lock = threading.Lock()
        # For each second: the second, outcomes, errors.
        self._window: deque[list[int]] = deque()
        self._outcomes = self._errors = self._in_a_row = 0
        # Why it is open. Empty while it is not.
        self.cause = ""

    def record(self, has_failed: bool) -> None:
        with self._lock:
            now = int(self._clock())
            while self._window and self._window[0][0] <= now - self._seconds:
                _, outcomes, errors = self._window.popleft()
                self._outcomes, self._errors = self._outcomes - outcomes, self._errors - errors
            if not self._window or self._window[-1][0] != now:
                self._window.append([now, 0, 0])
            self._window[-1][1:] = self._window[-1][1] + 1, self._window[-1][2] + has_failed
            self._outcomes, self._errors = self._outcomes + 1, self._errors + has_failed
            self._in_a_row = self._in_a_row + 1 if has_failed else 0
            errors, outcomes = (self._in_a_row,) * 2 if self._in_a_row >= _IN_A_ROW else (self._errors, self._outcomes)
            if (
                has_failed
                and errors >= _MIN_ERRORS
                and (errors > self._rate * outcomes or errors == outcomes >= _IN_A_ROW)
            ):
                self.open(
                    Message(
                        f"{errors} of its last {outcomes} texts failed.", f"最近 {outcomes} 条中有 {errors} 条失败。"
                    )
                )

    def open(self, cause: str) -> None:
        self.cause = self.cause or cause

    def close(self) -> None:
        with self._lock:
            self._window.clear()
            self._outcomes = self._errors = self._in_a_row = 0
            self.cause = ""
