"""The one scheduler in front of an engine. Every caller's work passes through it."""

import heapq
import itertools
import logging
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum

from inference.core.errors import ModelError
from inference.engines.protocol import Decoding, Engine, OutOfMemory, Output, Prompt, Request, RequestError

logger = logging.getLogger(__name__)

Task = tuple[Prompt, Decoding]
Outcome = Output | ModelError

# Requests are sorted by length only within a round of about this many, so that a short one cannot wait for ever.
_ROUND = 512
# The part of the budget that bulk work may hold; the rest is kept free for interactive work.
_BULK_SHARE = 0.85
# Bulk work pauses while interactive work runs, but for no more steps than this.
_BULK_PATIENCE = 64
# After running out of memory, the budget grows again by a quarter every so many good steps.
_STEPS_TO_REGROW = 200


class Priority(IntEnum):
    INTERACTIVE = 0
    BULK = 1


@dataclass(eq=False, slots=True)
class _Work:
    task: Task
    request: Request
    priority: Priority
    tickets: list["Ticket"] = field(default_factory=list)
    outcome: Outcome | None = None
    is_waiting: bool = True


@dataclass(eq=False, slots=True)
class Ticket:
    """A caller's claim on a task. Until it is released, another caller with the same task shares its outcome."""

    task: Task
    request: Request
    # Called once, from any thread, and must not block.
    on_done: Callable[[Outcome], None]


class Batcher:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._changed = threading.Condition()
        self._claimed: dict[Task, _Work] = {}
        self._waiting: list[tuple[tuple[int, ...], _Work]] = []
        self._arrivals = itertools.count()
        self._round = self._in_round = 0
        self._closed = False
        # The rest belongs to the worker thread.
        self._running: dict[Request, _Work] = {}
        self._budget = engine.capacity
        self._good_steps = self._steps_without_bulk = 0
        self._worker = threading.Thread(target=self._work, name="duiyi-batcher", daemon=True)
        self._worker.start()

    def submit(self, tickets: Iterable[Ticket], priority: Priority) -> None:
        with self._changed:
            if self._closed:
                raise _shut_down()
            if self._in_round >= _ROUND:
                self._round, self._in_round = self._round + 1, 0
            for ticket in tickets:
                work = self._claimed.get(ticket.task)
                if work is None:
                    work = self._claimed[ticket.task] = _Work(ticket.task, ticket.request, priority)
                    self._enqueue(work, self._round)
                elif priority < work.priority:
                    work.priority = priority
                    if work.is_waiting:
                        self._enqueue(work, self._round)
                work.tickets.append(ticket)
                if work.outcome is not None:
                    ticket.on_done(work.outcome)
            self._changed.notify()

    def release(self, tickets: Iterable[Ticket]) -> None:
        """Give up tickets. Unfinished work that nobody else wants is cancelled."""
        with self._changed:
            for ticket in tickets:
                work = self._claimed.get(ticket.task)
                if work and ticket in work.tickets:
                    work.tickets.remove(ticket)
                    if not work.tickets:
                        del self._claimed[ticket.task]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._worker.join()

    def _enqueue(self, work: _Work, round_number: int) -> None:
        # Like decodings run together. The longest go first, so that the batch does not end on a few stragglers.
        request = work.request
        rank = (work.priority, round_number, request.decoding.beams, -len(request.tokens), next(self._arrivals))
        work.is_waiting = True
        heapq.heappush(self._waiting, (rank, work))
        self._in_round += 1

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._waiting or self._running)
                if self._closed:
                    for work in self._claimed.values():
                        self._finish(work, _shut_down())
                    return
                abandoned = [work for work in self._running.values() if not work.tickets]
                self._evict(abandoned)
                batch, new = self._next_batch()
            if batch:
                self._step(batch, new)

    def _next_batch(self) -> tuple[list[_Work], list[_Work]]:
        """The work for the next step, and the part of it that is new to the engine."""
        new = self._admit(Priority.INTERACTIVE)
        urgent = [work for work in self._running.values() if work.priority is Priority.INTERACTIVE]
        if urgent and self._steps_without_bulk < _BULK_PATIENCE:
            self._steps_without_bulk += 1
            return urgent, new
        self._steps_without_bulk = 0
        if urgent or not self._waiting or self._waiting[0][0][0] == Priority.BULK:
            # Otherwise interactive work is waiting for room, and bulk work must not take it.
            new += self._admit(Priority.BULK)
        return list(self._running.values()), new

    def _admit(self, priority: Priority) -> list[_Work]:
        share = _BULK_SHARE if priority is Priority.BULK else 1
        cost = sum(request.cost for request in self._running)
        rows = sum(request.decoding.beams for request in self._running)
        prompt_tokens = 0
        admitted: list[_Work] = []
        passed_over = []
        while self._waiting and self._waiting[0][0][0] <= priority:
            rank, work = self._waiting[0]
            if rank[0] < priority:
                passed_over.append(heapq.heappop(self._waiting))
                continue
            if work.is_waiting and work.tickets:
                request = work.request
                cost += request.cost
                rows += request.decoding.beams
                prompt_tokens += len(request.tokens) - request.shared
                fits = cost <= self._budget * share and rows <= self.engine.max_rows * share
                if (self._running and not fits) or (admitted and prompt_tokens > self.engine.step_tokens):
                    break
                work.is_waiting = False
                self._running[request] = work
                admitted.append(work)
            heapq.heappop(self._waiting)
        for entry in passed_over:
            heapq.heappush(self._waiting, entry)
        return admitted

    def _step(self, batch: list[_Work], new: list[_Work]) -> None:
        try:
            for work in new:
                self.engine.add(work.request)
            ended = self.engine.step([work.request for work in batch])
        except OutOfMemory as error:
            self._shrink(error)
        except Exception as error:
            logger.debug("The engine failed", exc_info=True)
            self._evict(batch)
            with self._changed:
                for work in batch:
                    self._finish(work, ModelError(f"The model failed: {error!r}", f"模型运行出错：{error!r}"))
        else:
            self._good_steps += 1
            if self._good_steps % _STEPS_TO_REGROW == 0:
                self._budget = min(self.engine.capacity, self._budget * 5 // 4 + 1)
            with self._changed:
                for request, outcome in ended:
                    self._finish(self._running.pop(request), outcome)

    def _shrink(self, error: RequestError) -> None:
        """Start everything again under half the budget. Only a request that fails alone fails."""
        running = list(self._running.values())
        self._evict(running)
        with self._changed:
            if len(running) == 1:
                self._finish(running[0], error)
                self._budget = self.engine.capacity  # it was this request, not the size of the batch
                return
            self._budget = min(self._budget, sum(work.request.cost for work in running)) // 2
            self._good_steps = 0
            logger.warning("Out of memory: going on with smaller batches")
            for work in running:
                self._enqueue(work, -1)

    def _evict(self, works: Iterable[_Work]) -> None:
        for work in works:
            del self._running[work.request]
            self.engine.cancel(work.request)

    def _finish(self, work: _Work, outcome: Outcome) -> None:
        if work.outcome is None:
            work.outcome = outcome
            for ticket in work.tickets:
                ticket.on_done(outcome)


def _shut_down() -> ModelError:
    return ModelError("The model has been shut down.", "模型已关闭。")
