"""One pass of rows through some nodes. One thread decides which batch runs when, and the nodes' threads do the work."""

import logging
import queue
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from inference.core import metrics
from inference.core.message import Message
from inference.pipelines.graph.model import Graph
from inference.pipelines.node import Row, RowFlag
from inference.pipelines.running.flow import Flow
from inference.pipelines.running.items import Item
from inference.pipelines.running.station import Done, Ended, Station

logger = logging.getLogger(__name__)

_WAKE_SECONDS = 0.2
_MEMORY_SECONDS = 0.5
# After memory was short, one more batch may run at once for each so many seconds without that.
_REGROW_SECONDS = 10
_READ_AT_ONCE = 2048
_NO_MEMORY = Message("There is not enough memory for this row, even alone.", "即使单独处理这一行，内存也不够。")


class Scheduler:
    def __init__(
        self,
        graph: Graph,
        phase: Sequence[str],
        stations: Mapping[str, Station],
        counts: Counter[tuple[str, str]],
        is_short: Callable[[], bool],
    ) -> None:
        """`counts` rises for each node and outcome. `is_short` says whether memory is nearly full."""
        self._stations, self._counts, self._is_short = stations, counts, is_short
        self._flow = Flow(graph, phase, self._hand_to)
        # A fallback's rows go on by the edges of the node that it stands in for.
        self._owner = {stations[step.id]: name for name in phase for step in graph.with_fallbacks(name)}
        self._first = [stations[name] for name in phase if not graph.ancestors[name].intersection(phase)]
        self._next: dict[Station, list[Station]] = {}
        self._earlier: dict[Station, list[Station]] = {}
        for station, name in self._owner.items():
            following = {edge.target for edge in graph.out_of[name]}.intersection(phase) | {station.step.fallback}
            self._next[station] = [stations[follower] for follower in following if follower]
            loop = graph.loop_of.get(name)
            earlier = graph.before[name] | (loop.body if loop else set()) | ({name} - {station.step.id})
            self._earlier[station] = [
                candidate for candidate, of in self._owner.items() if of in earlier and candidate is not station
            ]
        self._room = sum(station.capacity + station.most * station.at_once for station in self._owner)
        self._events: queue.SimpleQueue[Done | Ended] = queue.SimpleQueue()
        self._finished: list[Item] = []
        self._in_flight = self._running = 0
        self._has_more = True
        # How many batches may run at once.
        self.parallelism = self._full = sum(station.at_once for station in self._owner)
        self._looked = self._changed = time.monotonic()
        self._has_waited_alone: set[int] = set()

    def run(self, items: Iterator[Item]) -> Iterator[list[Item]]:
        """Rows as they finish, in any order. An empty list now and then lets the caller look up."""
        while self._has_more or self._in_flight or self._running:
            self._watch_memory()
            has_read = self._read(items)
            self._start_batches(may_force=not has_read)
            try:
                event = self._events.get(bool(self._running) and not has_read, _WAKE_SECONDS)
                for arrived in (event, *(self._events.get() for _ in range(self._events.qsize()))):
                    self._take(arrived) if isinstance(arrived, Done) else self._end(arrived)
            except queue.Empty:
                pass
            finished, self._finished = self._finished, []
            self._in_flight -= len(finished)
            yield finished

    def _read(self, items: Iterator[Item]) -> bool:
        room = min(
            _READ_AT_ONCE,
            self._room - self._in_flight,
            *(station.capacity - len(station.queue) for station in self._first),
        )
        if room <= 0 or not self._has_more:
            return False
        new = list(islice(items, room))
        self._has_more, self._in_flight = len(new) == room, self._in_flight + len(new)
        for item in new:
            self._flow.start(item)
            if not item.holders:
                self._finished.append(item)
        return True

    def _hand_to(self, name: str, item: Item) -> None:
        item.holders += 1
        self._stations[name].queue.append(item)

    def _start_batches(self, *, may_force: bool) -> None:
        # The last nodes first, since they make room.
        for station in reversed(self._owner):
            while self._may_start(station) and (station.has_enough or self._is_last(station)):
                self._start(station)
        if may_force and not self._running and (stuck := next(filter(self._may_start, self._owner), None)):
            self._start(stuck)  # every node waits for a fuller batch, and no row will come

    def _may_start(self, station: Station) -> bool:
        has_thread = station.running < station.at_once and self._running < self.parallelism
        return (
            bool(station.queue)
            and has_thread
            and all(len(follower.queue) < follower.capacity for follower in self._next[station])
        )

    def _is_last(self, station: Station) -> bool:
        return not self._has_more and not any(earlier.queue or earlier.running for earlier in self._earlier[station])

    def _start(self, station: Station) -> None:
        self._running += 1
        station.start(self._events)

    def _take(self, done: Done) -> None:
        station, failures = done.station, 0
        step, owner = station.step, self._owner[station]
        for item, row in done.rows:
            if failure := row.failure or _fault_of(row, station):
                failures, outcome = failures + 1, "failed"
                if step.fallback:
                    self._hand_to(step.fallback, item)
                else:
                    item.flags += (RowFlag(step.id, "", "failed", failure),)
                    self._flow.leave(owner, item, None)
            else:
                outcome = self._merge(station, item, row)
                self._flow.leave(owner, item, row.branch)
            item.passed.append(counted := (step.id, outcome))
            self._counts[counted] += 1
            item.holders -= 1
            if not item.holders:
                self._finished.append(item)
        metrics.NODE_ROWS.labels(step.kind.name, "done").inc(len(done.rows) - failures)
        metrics.NODE_ROWS.labels(step.kind.name, "failed").inc(failures)

    def _merge(self, station: Station, item: Item, row: Row) -> str:
        """Merge a node's changes into a row, and return the outcome under which that is counted."""
        item.values |= row.changes
        item.is_dropped |= row.is_dropped
        new: tuple[RowFlag, ...] = ()
        if row.flags or item.flags:
            kept = tuple(flag for flag in item.flags if flag.node not in station.sees or flag in row.flags)
            new = tuple(flag for flag in dict.fromkeys(row.flags) if flag.node == station.step.id and flag not in kept)
            item.flags = kept + new
        return "dropped" if row.is_dropped else f"branch {row.branch}" if row.branch else "flagged" if new else "done"

    def _end(self, ended: Ended) -> None:
        if ended.error:
            raise ended.error
        station, undone = ended.station, ended.undone
        station.end(ended)
        self._running -= 1
        if not undone:
            return None
        if ended.size == 1 and self.parallelism == 1 and undone[0].number in self._has_waited_alone:
            self._has_waited_alone.discard(undone[0].number)
            return self._take(Done(station, [station.failed(undone[0], _NO_MEMORY)]))
        if ended.size == 1:
            self._has_waited_alone = {undone[0].number}
        station.queue.extendleft(reversed(undone))
        return self._lower(max(min(self.parallelism, self._running + 1) // 2, 1))

    def _watch_memory(self) -> None:
        if (now := time.monotonic()) - self._looked < _MEMORY_SECONDS:
            return
        self._looked = now
        if self._is_short():
            self._lower(1)
        elif now - self._changed > _REGROW_SECONDS:
            self.parallelism, self._changed = min(self.parallelism + 1, self._full), now
            for station in self._owner:
                station.allow_more()

    def _lower(self, parallelism: int) -> None:
        if parallelism < self.parallelism == self._full:
            logger.warning("Memory is short: a pipeline goes on with fewer batches at once")
        self.parallelism, self._changed = parallelism, time.monotonic()


def _fault_of(row: Row, station: Station) -> str:
    """A mistake of the node's author."""
    step = station.step
    if row.branch not in (step.node.branches or ("",)):
        return f"It chose the branch {row.branch!r}, and has: {', '.join(step.node.branches) or 'none'}."
    for column in row.changes:
        if column not in step.writes:
            return f"It set the column {column!r}, which its writes() does not list."
    return ""
