"""How many requests a server is given at once, and how long each may take. Both follow how it answers."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_FIRST_SIZE = 4
# Replies should come within this share of the time limit, waiting in the server's queue included.
_SHARE_OF_LIMIT = 1 / 3


class Window:
    """How many requests may be at a server at once, by its pace. Its coroutines belong to one event loop."""

    def __init__(self, largest: int, timeout: float) -> None:
        self._largest, self._slow_seconds = largest, timeout * _SHARE_OF_LIMIT
        self._size: float = min(largest, _FIRST_SIZE)
        self._has_been_too_large = False
        self._fastest = math.inf
        self._freed = asyncio.Condition()
        self._replies = self.under_way = 0
        self.last_reply = -math.inf

    @property
    def size(self) -> int:
        return int(self._size)

    @asynccontextmanager
    async def place(self) -> AsyncIterator[int]:
        """Waits for room. Gives how many are under way with this one."""
        async with self._freed:
            await self._freed.wait_for(lambda: self.under_way < self.size)
            self.under_way += 1
        try:
            yield self.under_way
        finally:
            self.under_way -= 1
            async with self._freed:
                self._freed.notify_all()

    @asynccontextmanager
    async def time_limit(self, seconds: float) -> AsyncIterator[None]:
        """Limit the time of one request.

        While the server answers the requests that were ahead of this one, its time starts again with each.
        """
        loop, own_turn = asyncio.get_running_loop(), self._replies + self.under_way + self.size
        timer: asyncio.TimerHandle
        async with asyncio.timeout(None) as limit:

            def look() -> None:
                nonlocal timer
                left = self.last_reply + seconds - time.monotonic()
                if left > 0 and self._replies <= own_turn:
                    timer = loop.call_later(left, look)
                else:
                    limit.reschedule(loop.time())

            timer = loop.call_later(seconds, look)
            try:
                yield
            finally:
                timer.cancel()

    def heard(self) -> None:
        """Note that the server has answered something."""
        self._replies, self.last_reply = self._replies + 1, time.monotonic()

    def timed(self, seconds: float, company: int) -> None:
        """A text took so long, with so many under way when it was sent."""
        self._fastest = min(self._fastest, seconds)
        # A model may be slow by itself, and fewer at once would then gain nothing.
        allowed = max(self._slow_seconds, 2 * self._fastest)
        if seconds > allowed:
            self._shrink_to(company * allowed / seconds)
        elif 2 * company >= self.size:
            growth = min(1 / self._size, 0.1) if self._has_been_too_large else 1
            self._size = min(self._size + growth, self._largest)

    def was_too_full(self, company: int) -> None:
        self._shrink_to(company * 3 / 4)

    def _shrink_to(self, size: float) -> None:
        self._size, self._has_been_too_large = max(min(self._size, size), 1), True
