"""What runs inside a worker, whether that is a local process or an actor: its engines, and its pulse."""

import itertools
import os
import socket
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import psutil

from inference.core.errors import ModelError
from inference.core.memory import freeze_heap
from inference.engines import memory
from inference.engines.protocol import Decoding, Engine, Output, Prompt, Request, run_alone

Value = TypeVar("Value")

_WARM_UP = Prompt("Say: ", "Good morning.")


class Loaded(NamedTuple):
    # Several share one model, and run side by side.
    engines: Sequence[Engine]
    # The share of the model's parameters that this process holds.
    share: float = 1.0
    warnings: Sequence[str] = ()


# Picklable, since it is called in the worker.
Recipe = Callable[[], Loaded]


class Limits(NamedTuple):
    capacity: int
    max_rows: int
    step_tokens: int
    lanes: int


class Description(NamedTuple):
    name: str
    precision: str
    device: str
    parts: Sequence[Limits]
    share: float
    warnings: Sequence[str]
    machine: str
    pid: int


class Pulse(NamedTuple):
    # How long the oldest unfinished step has run.
    step_seconds: float
    cpu_seconds: float
    resident_bytes: int
    device_bytes: int
    # Of the device that it has filled most.
    device_share: float


class Supervised:
    """What a supervisor needs at the other end of a link."""

    def __init__(self) -> None:
        self._steps: dict[int, float] = {}
        self._numbers = itertools.count()
        self._is_loaded = False

    def load(self, recipe: Any) -> Future[Any]:
        # Each thread that runs torch keeps a pool of OpenMP workers, so loading gets a thread that ends.
        thread = ThreadPoolExecutor(1)
        loading = thread.submit(self._load, recipe)
        thread.shutdown(wait=False)
        loading.add_done_callback(lambda _: setattr(self, "_is_loaded", True))
        return loading

    def _load(self, recipe: Any) -> Any:
        raise NotImplementedError

    def _watched(self, threads: ThreadPoolExecutor, step: Callable[[], Value]) -> Future[Value]:
        self._steps[step_number := next(self._numbers)] = time.monotonic()
        stepping = threads.submit(step)
        stepping.add_done_callback(lambda _: self._steps.pop(step_number))
        return stepping

    def pulse(self) -> Pulse:
        now, devices = time.monotonic(), memory.device_memory() if self._is_loaded else []
        oldest, resident = min(self._steps.copy().values(), default=now), psutil.Process().memory_info().rss
        return Pulse(
            now - oldest, time.process_time(), resident, sum(held for held, _ in devices), memory.fullest(devices)
        )


class Host(Supervised):
    def __init__(self) -> None:
        super().__init__()
        self._parts: list[tuple[Engine, ThreadPoolExecutor]] = []
        self._requests: dict[int, Request] = {}

    def _load(self, recipe: Recipe) -> Description:
        engines, share, warnings = recipe()
        for engine in engines:
            threads = ThreadPoolExecutor(engine.lanes)
            # Nobody pays for the first step, and a model that cannot take any step never counts as up.
            threads.submit(run_alone, engine, [_WARM_UP], Decoding(2)).result()
            self._parts.append((engine, threads))
        freeze_heap()
        first, limits = (
            engines[0],
            [Limits(engine.capacity, engine.max_rows, engine.step_tokens, engine.lanes) for engine in engines],
        )
        return Description(
            first.name, first.precision, first.device, limits, share, warnings, socket.gethostname(), os.getpid()
        )

    def step(
        self, part: int, cancelled: Sequence[int], added: dict[int, Request], running: Sequence[int]
    ) -> Future[list[tuple[int, Output | ModelError]]]:
        """Requests go by the numbers that the caller gives them."""
        engine, threads = self._parts[part]

        def run() -> list[tuple[int, Output | ModelError]]:
            for number in cancelled:
                if request := self._requests.pop(number, None):
                    engine.cancel(request)
            self._requests |= added
            for request in added.values():
                engine.add(request)
            numbers = {self._requests[number]: number for number in running}
            ended = [(numbers[request], outcome) for request, outcome in engine.step(list(numbers))]
            for number, _ in ended:
                del self._requests[number]
            return ended

        return self._watched(threads, run)
