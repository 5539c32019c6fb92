"""Where a caller's outcomes arrive. It waits for them on its own thread, or is told when to look again."""

import queue
from collections.abc import Callable
from typing import Any

_HEARTBEAT_SECONDS = 0.2


class Inbox:
    def __init__(self, on_arrival: Callable[[], object] | None = None) -> None:
        """With `on_arrival`, which must not block, `take` never waits. So a thousand callers need no thread each."""
        self._on_arrival = on_arrival
        self._items: queue.SimpleQueue[Any] = queue.SimpleQueue()
        # The last `take` found nothing.
        self.is_starved = False

    def put(self, item: object) -> None:
        self._items.put(item)
        if self._on_arrival:
            self._on_arrival()

    def wake(self) -> None:
        """Have the caller look up, though nothing has arrived."""
        self.put(None)

    def clear(self) -> None:
        self._items = queue.SimpleQueue()

    def take(self) -> list[Any]:
        """Everything that has arrived."""
        try:
            first = self._items.get(block=not self._on_arrival, timeout=_HEARTBEAT_SECONDS)
        except queue.Empty:
            self.is_starved = True
            return []
        return list(filter(None, (first, *(self._items.get() for _ in range(self._items.qsize())))))
