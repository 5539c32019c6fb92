"""Work that a batcher has accepted, and the order in which it waits."""

import heapq
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

from inference.core.errors import ModelError
from inference.engines.protocol import Decoding, Output, Prompt, Request, RequestError

Task = tuple[Prompt, Decoding]
Outcome = Output | ModelError

# Requests are sorted by length only within a round of about this many, so that a short one cannot wait for ever.
_ROUND = 512


class Priority(IntEnum):
    INTERACTIVE = 0
    BULK = 1


@dataclass(eq=False, slots=True)
class Ticket:
    """A caller's claim on a task. Until it is released, another caller with the same task shares its outcome."""

    task: Task
    request: Request
    # Called once, from any thread, and must not block.
    on_done: Callable[[Outcome], None]


@dataclass(eq=False, slots=True)
class Work:
    request: Request
    priority: Priority
    # The call that brought it, and when.
    call: int
    arrived: float
    tickets: list[Ticket] = field(default_factory=list)
    outcome: Outcome | None = None
    is_waiting: bool = True
    # How many workers were lost while they ran it.
    strikes: int = 0

    @property
    def has_failed(self) -> bool:
        """Whether it has failed through the model's fault and not its own, so that the next caller should have another
        try.
        """
        return self.outcome is not None and not isinstance(self.outcome, Output | RequestError)


class Queue:
    """The waiting work of one priority. What is cancelled or promoted is counted until it reaches the front."""

    def __init__(self) -> None:
        self._heap: list[tuple[tuple[int, ...], Work]] = []
        self._arrivals = itertools.count()
        self._round = self._in_round = 0
        self._groups: dict[int, int] = {}
        self.tokens = 0
        # How many of each call.
        self.calls: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self._heap)

    def end_round(self) -> None:
        """Later arrivals no longer overtake those who are here."""
        self._round, self._in_round = self._round + 1, 0
        self._groups.clear()

    def end_call(self) -> None:
        if self._in_round >= _ROUND:
            self.end_round()

    def add(self, work: Work, *, first: bool = False) -> None:
        # Like decodings run together. The longest go first, so that the batch does not end on a few stragglers.
        request = work.request
        # So do those with one background, in the order in which the backgrounds came.
        group = 0 if request.group is None else self._groups.setdefault(request.group, len(self._groups) + 1)
        rank = (-1 if first else self._round, group, request.decoding.beams, -request.size, next(self._arrivals))
        work.is_waiting = True
        heapq.heappush(self._heap, (rank, work))
        self._in_round += 1
        self.tokens += request.size
        self.calls[work.call] = self.calls.get(work.call, 0) + 1

    def front(self) -> Work | None:
        while self._heap:
            work = self._heap[0][1]
            if work.is_waiting and work.tickets:
                return work
            self.pop()
        return None

    def pop(self) -> None:
        work = heapq.heappop(self._heap)[1]
        self.tokens -= work.request.size
        if left := self.calls.pop(work.call) - 1:
            self.calls[work.call] = left
