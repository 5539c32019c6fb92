"""A node in a process of its own, under the supervisor that watches the models' workers."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent import futures
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, NamedTuple

from inference.core.errors import Cancelled, DuiyiError, ModelError
from inference.core.message import Message
from inference.engines.parallel.child import Child, Link
from inference.engines.parallel.host import Supervised
from inference.engines.parallel.shared import Parcel, SharedPool, Slots
from inference.engines.protocol import RequestError, WorkerLost
from inference.pipelines.context import Context
from inference.pipelines.graph.catalogue import Kind
from inference.pipelines.node import Row
from inference.pipelines.running.runners import LocalRunner
from inference.serving.workers.supervisor import Shift, Worker

# Finding one bad row among 4,096 takes 14. Past this it is the node that is at fault.
_MAX_CRASHES_IN_A_ROW = 24
_LOOK_SECONDS = 0.1


class _Recipe(NamedTuple):
    kind: Kind
    options: Mapping[str, Any]
    context: Context
    memory: str
    slots: int


class NodeHost(Supervised):
    def _load(self, recipe: _Recipe) -> None:
        self._slots, self._threads = Slots(recipe.memory, recipe.slots), ThreadPoolExecutor(recipe.slots)
        self._runner = LocalRunner(recipe.kind, recipe.options, recipe.context)

    def run(self, parcel: Parcel) -> Future[Parcel | DuiyiError]:
        def work() -> Parcel | DuiyiError:
            try:
                batches = self._runner.run(self._slots.unpack(parcel))
                return self._slots.pack(parcel.slot, [row.without_inputs() for done in batches for row in done])
            except DuiyiError as error:
                # Raised, it would have the supervisor restart this process.
                return error if type(error).__module__.startswith("inference.") else ModelError(error.message)

        return self._watched(self._threads, work)


class IsolatedRunner:
    def __init__(self, kind: Kind, options: Mapping[str, Any], context: Context, at_once: int) -> None:
        settings = context.settings
        self._pool, self._stop = SharedPool(settings.shared_memory_mb * 2**20, at_once), context.stop
        self._recipe = _Recipe(kind, options, context, self._pool.path, at_once)
        self._changed, self._crashes, self._is_closed = threading.Event(), 0, False
        self._worker = Worker(f"of a {kind.name} node", self._launch, settings.heartbeat_seconds, self._changed.set)
        self._worker.start()
        try:
            while not futures.wait([self._worker.first_start], _LOOK_SECONDS).done:
                self._require_wanted()
            self._worker.first_start.result()
        except BaseException:
            self.close()
            raise

    def _launch(self, cleanup: ExitStack) -> list[tuple[Link, object]]:
        child = Child(NodeHost)
        cleanup.callback(child.kill)
        return [(child, self._recipe)]

    def _require_wanted(self) -> None:
        if self._stop.is_set() or self._is_closed:
            raise Cancelled

    def _shift(self) -> Shift:
        while not (self._worker.shift and self._worker.is_up):
            self._require_wanted()
            if failure := self._worker.failure:
                raise ModelError(failure.message)
            self._changed.wait(_LOOK_SECONDS)
            self._changed.clear()
        return self._worker.shift

    def run(self, rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
        # One loss is usually no row's fault.
        tries = 2 if len(rows) == 1 or not self._crashes else 1
        with self._pool.slot() as slot:
            while True:
                try:
                    answer = self._shift().call("run", self._pool.pack(slot, rows))
                    break
                except WorkerLost as error:
                    self._require_wanted()
                    self._crashes, tries = self._crashes + 1, tries - error.in_step
                    if self._crashes > _MAX_CRASHES_IN_A_ROW:
                        raise ModelError(f"Its process keeps failing. The last one {error.cause}.") from error
                    if not tries:
                        reason = Message(f"Its process {error.cause}.", f"它的进程崩溃或卡住了：{error.cause}。")
                        raise RequestError(reason) from error
            self._crashes = 0
            if isinstance(answer, DuiyiError):
                raise answer
            done = self._pool.unpack(answer)
        yield done

    def device_share(self) -> float:
        return max((pulse.device_share for pulse in shift.pulses), default=0) if (shift := self._worker.shift) else 0

    def close(self) -> None:
        self._is_closed = True
        self._worker.stop()
        self._worker.join()
        self._pool.close()
