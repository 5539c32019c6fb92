"""The one scheduler in front of an engine. Every caller's work passes through it."""

import itertools
import logging
import math
import queue
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from inference.core import metrics
from inference.core.errors import ModelError
from inference.engines.protocol import (
    Closing,
    Decoding,
    Engine,
    OutOfMemory,
    Output,
    Prompt,
    Refused,
    Request,
    RequestError,
    Spread,
    Trace,
    WorkerLost,
    held_by,
)
from inference.serving.batching import traces
from inference.serving.batching.lanes import Lane, Lanes
from inference.serving.batching.pace import Bounds, Pace
from inference.serving.batching.quarantine import Quarantine, company
from inference.serving.batching.waiting import Outcome, Priority, Queue, Task, Ticket, Work

logger = logging.getLogger(__name__)

# The part of the budget that bulk work may hold; the rest is kept free for interactive work.
_BULK_SHARE = 0.85
# Bulk work pauses while interactive work runs, but for no more steps than this.
_BULK_PATIENCE = 64
# For this long after somebody has waited for the model, bulk work keeps its steps short for them.
_ATTENDED_SECONDS = 30
# After running out of memory, the budget grows again by a quarter every so many good steps.
_STEPS_TO_REGROW = 200
# How soon a lane looks again when a suspect, which must run in little company, holds it back.
_HELD_BACK_SECONDS = 0.05
_ONE_PASS = Decoding(0)


class Batcher:
    def __init__(self, engine: Engine, bounds: Bounds | None = None, name: str = "translation") -> None:
        """`name` says in the metrics what the model is for."""
        self.engine, self._bounds, self._name = engine, bounds or Bounds(), name
        self._changed = threading.Condition()
        self._claimed: dict[Task, Work] = {}
        self._queues = Queue(), Queue()
        self._calls = itertools.count()
        self._pace = Pace(self._bounds)
        self._attended = -math.inf
        self._closed = False
        self._lanes = Lanes(engine)
        self._quarantine = Quarantine()
        # Told of each text whether the model failed on it. It must not block.
        self.on_outcome: Callable[[bool], None] | None = None
        # The latest that has a picture.
        self.trace: Trace | None = None
        self._spread = engine if isinstance(engine, Spread) else None
        if self._spread:
            self._spread.watch(self._wake)
        self._depths = [metrics.QUEUE_DEPTH.labels(name, priority.name.lower()) for priority in Priority]
        self._threads = [
            threading.Thread(target=self._work, args=[lane], name="duiyi-batcher", daemon=True) for lane in self._lanes
        ]
        for thread in self._threads:
            thread.start()

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    @property
    def is_up(self) -> bool:
        return any(lane.is_up for lane in self._lanes)

    def submit(self, tickets: Iterable[Ticket], priority: Priority) -> None:
        with self._changed:
            if self._closed:
                raise _shut_down()
            call, now, waiting = next(self._calls), time.monotonic(), self._queues[priority]
            for ticket in tickets:
                work = self._claimed.get(ticket.task)
                if work is None or work.has_failed:
                    work = self._claimed[ticket.task] = Work(ticket.request, priority, call, now)
                    if refusal := self._quarantine.refusal(ticket.task[0]):
                        work.outcome, work.is_waiting = refusal, False
                    else:
                        waiting.add(work)
                elif priority < work.priority:
                    work.priority = priority
                    if work.is_waiting:
                        waiting.add(work)
                work.tickets.append(ticket)
                if work.outcome is not None:
                    ticket.on_done(work.outcome)
            waiting.end_call()
            if priority is Priority.INTERACTIVE:
                self._attended = now
            self._depths[priority].set(len(waiting))
            self._changed.notify_all()

    def release(self, tickets: Iterable[Ticket]) -> None:
        """Give up tickets. Unfinished work that nobody else wants is cancelled."""
        with self._changed:
            for ticket in tickets:
                work = self._claimed.get(ticket.task)
                if work and ticket in work.tickets:
                    work.tickets.remove(ticket)
                    if not work.tickets:
                        del self._claimed[ticket.task]

    def read(
        self, prompts: Sequence[Prompt], priority: Priority, decoding: Decoding = _ONE_PASS
    ) -> list[Output | RequestError]:
        """Waits for each outcome, by default of a model that only reads. A prompt it cannot take gives its error."""
        done: queue.SimpleQueue[tuple[int, Outcome]] = queue.SimpleQueue()
        outcomes: dict[int, Output | RequestError] = {}
        tickets = []

        def report(at: int, outcome: Outcome) -> None:
            done.put((at, outcome))

        with metrics.STAGE_SECONDS.labels(self._name, "prepare").time():
            for at, prompt in enumerate(prompts):
                try:
                    request = self.engine.prepare(prompt, decoding)
                except RequestError as error:
                    outcomes[at] = error
                else:
                    tickets.append(Ticket((prompt, decoding), request, partial(report, at)))
        try:
            self.submit(tickets, priority)
            for _ in tickets:
                at, outcome = done.get()
                if not isinstance(outcome, Output | RequestError):
                    raise outcome
                outcomes[at] = outcome
        finally:
            self.release(tickets)
        return [outcomes[at] for at in range(len(prompts))]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        if isinstance(self.engine, Closing):
            self.engine.close()  # first, since a lane may be waiting for a frozen worker
        for thread in self._threads:
            thread.join()
        with self._changed:
            for work in self._claimed.values():
                self._finish(work, _shut_down())

    def _work(self, lane: Lane) -> None:
        while True:
            with self._changed:
                while not self._closed and (delay := self._delay(lane)) != 0:
                    self._changed.wait(delay)
                if self._closed:
                    return
                self._evict(lane, [work for work in lane.running.values() if not work.tickets])
                batch, new = self._next_batch(lane)
                if not batch and any(waiting.front() for waiting in self._queues):
                    self._changed.wait(_HELD_BACK_SECONDS)
            if batch:
                self._step(lane, batch, new)

    def _delay(self, lane: Lane) -> float | None:
        """How long this lane should wait before its next step. None is until something changes."""
        if not lane.is_up and self._spread and (failure := self._spread.failure):
            self._fail_waiting(failure)
        urgent, bulk = (waiting.front() for waiting in self._queues)
        for depth, waiting in zip(self._depths, self._queues, strict=True):
            depth.set(len(waiting))
        if lane.running:
            return 0
        if not lane.is_up:
            return None
        if not urgent:
            return 0 if bulk and lane.free_beside > 0 else None
        if lane.free_beside <= 0:
            return 0 if not self._lanes.free and any(other.holds(Priority.BULK) for other in lane.beside) else None
        now, waiting = time.monotonic(), self._queues[Priority.INTERACTIVE]
        if waiting.tokens >= lane.part.step_tokens or len(waiting) >= self._max_rows(lane):
            return 0
        return max(urgent.arrived + self._pace.wait(len(waiting.calls), now) - now, 0)

    def _max_rows(self, lane: Lane) -> int:
        return min(lane.part.max_rows, self._bounds.max_rows or lane.part.max_rows)

    def _next_batch(self, lane: Lane) -> tuple[list[Work], list[Work]]:
        """The work for the next step, and the part of it that is new to the engine."""
        may_take_bulk = bool(lane.running) or lane.free_beside > 0
        new = []
        if lane.steps_without_bulk >= _BULK_PATIENCE and may_take_bulk and not lane.holds(Priority.BULK):
            new += self._admit(lane, Priority.BULK)
        new += self._admit(lane, Priority.INTERACTIVE)
        urgent = lane.holds(Priority.INTERACTIVE)
        if urgent and lane.steps_without_bulk < _BULK_PATIENCE:
            lane.steps_without_bulk += 1
            return urgent, new
        lane.steps_without_bulk = 0
        # Interactive work that is waiting for room gets it first.
        if may_take_bulk and not self._queues[Priority.INTERACTIVE].front():
            new += self._admit(lane, Priority.BULK)
        return list(lane.running.values()), new

    def _admit(self, lane: Lane, priority: Priority) -> list[Work]:
        waiting, now = self._queues[priority], time.monotonic()
        share, paced = _BULK_SHARE, math.inf
        if priority is Priority.INTERACTIVE:
            share, paced = 1, self._pace.tokens(waiting.tokens)
            waiting.end_round()
        elif len(lane.beside) == 1 and now - self._attended < _ATTENDED_SECONDS:
            paced = self._pace.tokens(0)
        if not waiting.front() or (fair := self._lanes.fair_share(lane, priority, waiting.tokens)) < 0:
            return []
        paced = min(paced, fair + 1)
        cost, groups = held_by(lane.running), {None, *(request.group for request in lane.running)}
        rows = sum(request.decoding.beams for request in lane.running)
        prompt_tokens, max_cost, max_rows = 0, lane.budget * share, self._max_rows(lane) * share
        at_worker = self._lanes.at_worker_of(lane)
        together, strikes = len(at_worker), max((work.strikes for work in at_worker), default=0)
        admitted: list[Work] = []
        while work := waiting.front():
            request = work.request
            cost += request.cost + (request.background if request.group not in groups else 0)
            groups.add(request.group)
            rows += request.decoding.beams
            prompt_tokens += len(request.tokens) - request.shared
            together, strikes = together + 1, max(strikes, work.strikes)
            if strikes and together > company(strikes):
                break
            if lane.running and (cost > max_cost or rows > max_rows):
                break
            if admitted and prompt_tokens > lane.part.step_tokens:
                break
            if prompt_tokens > paced and len(admitted) >= self._bounds.min_rows:
                break
            work.is_waiting = False
            lane.running[request] = work
            admitted.append(work)
            waiting.pop()
        self._depths[priority].set(len(waiting))
        if admitted and len(self._lanes) > 1:
            self._changed.notify_all()  # the spare lane may have something to do now
        return admitted

    def _step(self, lane: Lane, batch: list[Work], new: list[Work]) -> None:
        started = time.monotonic()
        try:
            for work in new:
                lane.part.add(work.request)
            ended = lane.part.step([work.request for work in batch])
        except OutOfMemory as error:
            with self._changed:
                self._shrink(lane, error)
        except WorkerLost as error:
            with self._changed:
                self._take_back(lane, batch if error.in_step else [])
        except Exception as error:
            logger.debug("The engine failed", exc_info=True)
            with self._changed:
                self._evict(lane, batch)
                for work in batch:
                    self._finish(work, ModelError(f"The model failed: {error!r}", f"模型运行出错：{error!r}"))
        else:
            now = time.monotonic()
            self._count(batch, new, ended, started, now)
            lane.good_steps += 1
            if lane.good_steps % _STEPS_TO_REGROW == 0:
                lane.budget = min(lane.part.capacity, lane.budget * 5 // 4 + 1)
            with self._changed:
                if new:
                    self._pace.timed(sum(len(work.request.tokens) - work.request.shared for work in new), now - started)
                calls = {work.call for work in batch if work.priority is Priority.INTERACTIVE}
                self._pace.saw(len(calls | self._queues[Priority.INTERACTIVE].calls.keys()), now)
                for request, outcome in ended:
                    self._finish(lane.running.pop(request), outcome)

    def _count(
        self, batch: list[Work], new: list[Work], ended: Sequence[tuple[Request, Outcome]], started: float, now: float
    ) -> None:
        name = self._name
        metrics.BATCH_SIZE.labels(name).observe(len(batch))
        metrics.STAGE_SECONDS.labels(name, "model").observe(now - started)
        # Once for each call, because a bulk job brings a thousand texts at a time.
        for arrived in {work.arrived for work in new}:
            metrics.STAGE_SECONDS.labels(name, "queue").observe(started - arrived)
        metrics.TOKENS.labels(name, "in").inc(sum(work.request.size for work in new))
        metrics.TOKENS.labels(name, "out").inc(
            sum(len(outcome.tokens) for _, outcome in ended if isinstance(outcome, Output))
        )
        for trace in (outcome.trace for _, outcome in ended if isinstance(outcome, Output) and outcome.trace):
            traces.record(trace)
            self.trace = trace if trace.picture else self.trace

    def _shrink(self, lane: Lane, error: RequestError) -> None:
        """Start everything again under half the budget. Only a request that fails alone fails."""
        running = list(lane.running.values())
        self._evict(lane, running)
        if len(running) == 1:
            self._finish(running[0], error)
            lane.budget = lane.part.capacity  # it was this request, not the size of the batch
            return
        lane.budget = min(lane.budget, held_by(work.request for work in running)) // 2
        lane.good_steps = 0
        logger.warning("Out of memory: going on with smaller batches")
        self._queue_again(running)

    def _take_back(self, lane: Lane, suspects: list[Work]) -> None:
        """The lane's worker was lost while it ran the suspects."""
        running = list(lane.running.values())
        self._evict(lane, running)
        for work in suspects:
            if verdict := self._quarantine.strike(work):
                logger.warning("An input keeps crashing the %s model, and is set aside", self._name)
                self._finish(work, verdict)
        self._queue_again(work for work in running if work.outcome is None)

    def _queue_again(self, works: Iterable[Work]) -> None:
        for work in works:
            self._queues[work.priority].add(work, first=True)
        self._changed.notify_all()

    def _fail_waiting(self, error: ModelError) -> None:
        for waiting in self._queues:
            while work := waiting.front():
                work.is_waiting = False
                self._finish(work, error)

    def _evict(self, lane: Lane, works: Iterable[Work]) -> None:
        for work in works:
            del lane.running[work.request]
            lane.part.cancel(work.request)

    def _finish(self, work: Work, outcome: Outcome) -> None:
        if work.outcome is None:
            work.outcome = outcome
            if (on_outcome := self.on_outcome) and not isinstance(outcome, Refused):
                on_outcome(not isinstance(outcome, Output))
            for ticket in work.tickets:
                ticket.on_done(outcome)


def _shut_down() -> ModelError:
    return ModelError("The model has been shut down.", "模型已关闭。")
