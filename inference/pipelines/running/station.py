"""One node at work: its queue, its threads, and what becomes of a batch that fails."""

import queue
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from inference.core import metrics
from inference.core.errors import Cancelled, ModelError
from inference.core.message import Message, prefixed
from inference.engines.protocol import OutOfMemory, RequestError
from inference.pipelines.graph.model import Step
from inference.pipelines.graph.options import batch_of
from inference.pipelines.node import Row
from inference.pipelines.nodes.revisions import TooLateToRevise
from inference.pipelines.running.items import Item
from inference.pipelines.running.runners import Runner
from inference.pipelines.running.versions import Versions

_ALL = 2**62
_FIRST_BATCH, _MIN_QUEUE = 16, 64
# For an isolated node, whose rows all come back together.
_ISOLATED_SECONDS = 10
# A plug-in in this process cannot be stopped, only left behind.
_STOP_SECONDS = 5


class Done(NamedTuple):
    station: "Station"
    rows: Sequence[tuple[Item, Row]]


class Ended(NamedTuple):
    station: "Station"
    size: int
    seconds: float
    # For want of memory.
    undone: Sequence[Item]
    error: BaseException | None


class Station:
    """A node with its queue and its threads. All but `_work` and what it calls belongs to the scheduler's thread."""

    def __init__(self, step: Step, versions: Versions | None, sees: set[str], stop: threading.Event) -> None:
        """Without `versions` it could not be loaded, and has a fallback. It `sees` the flags of those nodes."""
        self.step, self.versions, self.sees, self._stop = step, versions, sees, stop
        self.queue: deque[Item] = deque()
        self.running, self.at_once = 0, versions.at_once if versions else 1
        node = step.node
        self.least, self.most = batch_of(step.batch) if step.batch else (1, node.largest_batch)
        self._seconds = node.seconds_a_batch() or step.isolate * _ISOLATED_SECONDS
        if node.needs_all_rows:
            self.least = self.most = _ALL
        self.capacity = max(2 * self.most, _MIN_QUEUE)
        # What its speed suggests, and what memory allows.
        self._paced = _FIRST_BATCH if self._seconds else self.most
        self._allowed = self.most
        self._busy, self._busy_since = 0.0, 0.0
        self._batches: queue.SimpleQueue[tuple[list[Item], Any] | None] = queue.SimpleQueue()
        self._threads = [
            threading.Thread(target=self._work, name="duiyi-node", daemon=True) for _ in range(self.at_once)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def size(self) -> int:
        return min(max(self._paced, self.least), self.most, self._allowed)

    @property
    def has_enough(self) -> bool:
        return len(self.queue) >= min(self.least, self._allowed)

    @property
    def busy_seconds(self) -> float:
        """The time for which it had any batch."""
        return self._busy + (time.monotonic() - self._busy_since if self.running else 0)

    def start(self, events: "queue.SimpleQueue[Done | Ended]") -> None:
        self._busy_since = self._busy_since if self.running else time.monotonic()
        self.running += 1
        self._batches.put(([self.queue.popleft() for _ in range(min(self.size, len(self.queue)))], events))

    def end(self, ended: Ended) -> None:
        self._busy = self.busy_seconds
        self._busy_since, self.running = time.monotonic(), self.running - 1
        metrics.NODE_SECONDS.labels(self.step.kind.name).observe(ended.seconds)
        if ended.undone:
            self._allowed = max(min(len(ended.undone), self._allowed) // 2, 1)
        elif self._seconds and (ended.size >= self._paced or ended.seconds > self._seconds):
            self._paced = max(int(ended.size * min(self._seconds / (ended.seconds or 1e-9), 4)), 1)

    def allow_more(self) -> None:
        self._allowed = min(self._allowed * 5 // 4 + 1, self.most)

    def close(self) -> None:
        for _ in self._threads:
            self._batches.put(None)
        if self.versions:
            self.versions.close()
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def row_of(self, item: Item) -> Row:
        values, flags = item.values, item.flags and tuple(flag for flag in item.flags if flag.node in self.sees)
        return Row(
            item.number, item.place, {name: values.get(name, "") for name in self.step.reads}, flags, self.step.id
        )

    def _work(self) -> None:
        while batch := self._batches.get():
            (items, events), started, error = batch, time.monotonic(), None
            left = {item.number: item for item in items}
            try:
                if self.versions:
                    self.versions.refresh()
                    started = time.monotonic()
                self._attempt(items, left, events)
            except OutOfMemory:
                pass
            except BaseException as fatal:
                error = fatal
            events.put(Ended(self, len(items), time.monotonic() - started, list(left.values()), error))
            del batch, items, left

    def _attempt(self, items: Sequence[Item], left: dict[int, Item], events: Any) -> None:
        """Halves of a batch that fails are tried again, until the rows that are at fault stand alone."""
        try:
            return self._run_on_trial(items, left, events)
        except TooLateToRevise:
            raise
        except ModelError as failure:
            error, items = failure, [item for item in items if item.number in left]
        is_whole = self.step.node.needs_all_rows
        if isinstance(error, OutOfMemory) and not is_whole:
            raise error
        if is_whole or not isinstance(error, RequestError):
            if not self.step.fallback:
                raise ModelError(prefixed(self.step.id, error.message)) from error
        elif len(items) > 1:
            self._attempt(items[: len(items) // 2], left, events)
            return self._attempt(items[len(items) // 2 :], left, events)
        return events.put(Done(self, [self.failed(left.pop(item.number), error.message) for item in items]))

    def failed(self, item: Item, reason: str) -> tuple[Item, Row]:
        (row := self.row_of(item)).fail(reason)
        return item, row

    def _run_on_trial(self, items: Sequence[Item], left: dict[int, Item], events: Any) -> None:
        if not (versions := self.versions):
            raise ModelError(Message("It could not be loaded.", "无法加载。"))
        try:
            self._run(versions.runner, items, left, events)
        except ModelError as error:
            if versions.former and not isinstance(error, OutOfMemory):
                with suppress(ModelError):
                    self._run(versions.former, items, left, events)
                    return versions.revert(error)
            raise
        return versions.confirm()

    def _run(self, runner: Runner, items: Sequence[Item], left: dict[int, Item], events: Any) -> None:
        if self._stop.is_set():
            raise Cancelled
        for done in filter(None, runner.run([self.row_of(item) for item in items if item.number in left])):
            events.put(Done(self, [(left.pop(row.number), row) for row in done]))
