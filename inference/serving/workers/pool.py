"""An engine whose steps run in supervised workers. Texts are tokenised here, so that a worker only computes."""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent import futures
from contextlib import suppress
from typing import NamedTuple

from inference.core import metrics
from inference.core.errors import ModelError
from inference.engines.protocol import FUSED, Decoding, Ended, Prompt, Request, WorkerLost, reserve_output
from inference.serving.workers.supervisor import Launch, Shift, Worker


class WorkerState(NamedTuple):
    name: str
    # "up", "restarting" or "failing".
    state: str
    restarts: int
    # The most that one of its devices holds of the model.
    share: float
    machine: str
    pids: Sequence[int]
    resident_bytes: int
    device_bytes: int


class _Part:
    def __init__(self, worker: Worker, index: int, numbers: "itertools.count[int]") -> None:
        self.worker, self._index, self._numbers = worker, index, numbers
        self.capacity, self.max_rows, self.step_tokens, self.lanes = (
            worker.first_start.result().described[0].parts[index]
        )
        # The requests that the worker holds, and in which of its lives it was sent each.
        self._sent: dict[Request, tuple[int, Shift]] = {}
        self._cancelled: deque[int] = deque()

    @property
    def is_up(self) -> bool:
        # With less memory free, a worker may come back with fewer parts.
        shift = self.worker.shift
        return bool(shift and not shift.ended.done() and self._index < len(shift.described[0].parts))

    def add(self, request: Request) -> None:
        """Accept a request, which is sent with its first step."""

    def cancel(self, request: Request) -> None:
        if sent := self._sent.pop(request, None):
            self._cancelled.append(sent[0])

    def step(self, requests: Sequence[Request]) -> Ended:
        shift = self.worker.shift
        if not shift or not self.is_up:
            raise WorkerLost("is restarting", in_step=False)
        new = [request for request in requests if request not in self._sent or self._sent[request][1] is not shift]
        self._sent.update((request, (next(self._numbers), shift)) for request in new)
        running = {self._sent[request][0]: request for request in requests}
        cancelled = []
        with suppress(IndexError):
            while True:
                cancelled.append(self._cancelled.popleft())
        added = {self._sent[request][0]: request for request in new}
        ended = shift.call("step", self._index, cancelled, added, list(running))
        for number, _ in ended:
            del self._sent[running[number]]
        return [(running[number], outcome) for number, outcome in ended]


class Pool:
    def __init__(
        self,
        launches: Mapping[str, Launch],
        encode: Callable[[Prompt, Decoding], Request],
        heartbeat_seconds: float,
        *,
        where: str,
        purpose: str = "translation",
        reserved_tokens: frozenset[str] = frozenset(),
        on_close: Callable[[], None] | None = None,
    ) -> None:
        """Returns once every worker is up. `purpose` says in the metrics what the model is for."""
        self._encode, self.device, self.reserved_tokens, self._on_close = encode, where, reserved_tokens, on_close
        self._watcher: Callable[[], None] | None = None
        self._purpose, self._counted, self._counting = purpose, (0, 0), threading.Lock()
        self.workers = [Worker(name, launch, heartbeat_seconds, self._changed) for name, launch in launches.items()]
        for worker in self.workers:
            worker.start()
        try:
            starts = futures.as_completed([worker.first_start for worker in self.workers])
            described = [start.result().described[0] for start in starts]
            if len(kinds := {f"{description.name} ({description.precision})" for description in described}) > 1:
                raise ModelError(f"The workers do not run the same engine: {' and '.join(sorted(kinds))}.")
        except BaseException:
            self.close()
            raise
        self.name, self.precision = described[0].name, described[0].precision
        self.warnings = list(dict.fromkeys(warning for description in described for warning in description.warnings))
        numbers = itertools.count()
        self.parts = [
            _Part(worker, index, numbers)
            for worker in self.workers
            for index in range(len(worker.first_start.result().described[0].parts))
        ]
        # Any request must fit any part.
        smallest = min(self.parts, key=lambda part: part.capacity)
        self.capacity, self.max_rows, self.step_tokens = smallest.capacity, smallest.max_rows, smallest.step_tokens
        self.lanes = 1

    def prepare(self, prompt: Prompt, decoding: Decoding) -> Request:
        request = self._encode(prompt, decoding)
        return reserve_output(request, self.capacity) if self.name in ("decoder", FUSED) else request

    # A batcher drives the parts itself. These are for checks before there is one.

    def add(self, request: Request) -> None:
        self.parts[0].add(request)

    def cancel(self, request: Request) -> None:
        self.parts[0].cancel(request)

    def step(self, requests: Sequence[Request]) -> Ended:
        return self.parts[0].step(requests)

    @property
    def failure(self) -> ModelError | None:
        if all(failures := [worker.failure for worker in self.workers]):
            return ModelError(f"No worker can run the model. {failures[0]}", f"没有工作进程能运行模型。{failures[0]}")
        return None

    def watch(self, changed: Callable[[], None]) -> None:
        self._watcher = changed

    def _changed(self) -> None:
        # By differences, since a fallback or a canary may count under the same name.
        with self._counting:
            up, restarts = sum(worker.is_up for worker in self.workers), sum(worker.restarts for worker in self.workers)
            metrics.WORKERS_UP.labels(self._purpose).inc(up - self._counted[0])
            metrics.RESTARTS.labels(self._purpose).inc(restarts - self._counted[1])
            self._counted = up, restarts
        if self._watcher:
            self._watcher()

    def states(self) -> list[WorkerState]:
        return [
            WorkerState(
                worker.name,
                "up" if worker.is_up else "failing" if worker.failure else "restarting",
                worker.restarts,
                max(description.share for description in shift.described),
                shift.described[0].machine,
                [description.pid for description in shift.described] if worker.is_up else [],
                (sum(pulse.resident_bytes for pulse in shift.pulses) if worker.is_up else 0),
                (sum(pulse.device_bytes for pulse in shift.pulses) if worker.is_up else 0),
            )
            for worker in self.workers
            if (shift := worker.shift)
        ]

    def close(self) -> None:
        for worker in self.workers:
            worker.stop()
        for worker in self.workers:
            worker.join()
        if self._on_close:
            self._on_close()
