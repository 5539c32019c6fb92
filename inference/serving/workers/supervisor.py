"""Keeping one worker alive: a process, an actor, or a group of ranks that stand and fall together."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent import futures
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any

from inference.core.errors import DuiyiError, ModelError, first_line
from inference.engines.parallel.child import Link, portable
from inference.engines.parallel.host import Description, Pulse
from inference.engines.protocol import OutOfMemory, WorkerLost

logger = logging.getLogger(__name__)

# Starts the members of a worker, each with what it is to load, and puts on the stack what ends them.
Launch = Callable[[ExitStack], Sequence[tuple[Link, object]]]

_MISSED_BEATS = 3
# A step that outlasts a heartbeat counts as progress while it uses this much of a core, but not for ever:
# a process that waits for a stuck GPU spins too.
_BUSY_SHARE, _MAX_STEP_BEATS, _MAX_STEP_SECONDS = 0.05, 120, 60
# Importing and compiling hold Python's lock, and a cluster may have no room yet.
_LOADING_SILENCE_SECONDS = 120
_MAX_REST_SECONDS = 60


@dataclass(eq=False)
class Shift:
    """One life of a worker."""

    links: Sequence[Link]
    described: Sequence[Description]
    pulses: Sequence[Pulse] = ()
    # Gets the cause of its end.
    ended: futures.Future[str] = field(default_factory=futures.Future)

    def end(self, cause: str) -> None:
        with suppress(futures.InvalidStateError):
            self.ended.set_result(cause)

    def call(self, method: str, *arguments: Any) -> Any:
        """Call a method of the worker.

        Any failure but a lone process's want of memory may have left a device or a collective broken.
        """
        if self.ended.done():
            raise WorkerLost(self.ended.result(), in_step=False)
        calls = [link.call(method, *arguments) for link in self.links]
        pending = set(calls)
        while pending:
            done = futures.wait([*pending, self.ended], return_when=futures.FIRST_COMPLETED).done
            for error in filter(None, (call.exception() for call in done)):
                if isinstance(error, OutOfMemory) and len(calls) == 1:
                    raise error
                self.end(_cause(error))
            if self.ended.done():
                raise WorkerLost(self.ended.result())
            pending -= done
        if any(repr(call.result()) != repr(calls[0].result()) for call in calls[1:]):
            self.end("has ranks that disagree")
            raise WorkerLost(self.ended.result())
        return calls[0].result()


def _cause(error: BaseException) -> str:
    return error.cause if isinstance(error, WorkerLost) else f"failed ({first_line(error)})"


class Worker:
    def __init__(self, name: str, launch: Launch, heartbeat_seconds: float, changed: Callable[[], None]) -> None:
        self.name, self._launch, self._beat, self._changed = name, launch, heartbeat_seconds, changed
        self.shift: Shift | None = None
        # Why its last start failed.
        self.failure: DuiyiError | None = None
        self.restarts = 0
        self.first_start: futures.Future[Shift] = futures.Future()
        self._closed: futures.Future[Any] = futures.Future()
        self._thread = threading.Thread(target=self._supervise, name="duiyi-supervisor", daemon=True)

    def start(self) -> None:
        self._thread.start()

    @property
    def is_up(self) -> bool:
        return bool((shift := self.shift) and not shift.ended.done())

    def stop(self) -> None:
        with suppress(futures.InvalidStateError):
            self._closed.set_result(None)

    def join(self) -> None:
        self._thread.join()

    def _supervise(self) -> None:
        rest = 0.0
        while not futures.wait([self._closed], rest).done:
            with ExitStack() as cleanup:
                try:
                    shift = self._load(self._launch(cleanup))
                except Exception as error:
                    self.failure, rest = portable(error), min(max(2 * rest, self._beat), _MAX_REST_SECONDS)
                    if not self.first_start.done():
                        self.first_start.set_exception(self.failure)
                        return
                    if not self._closed.done():
                        logger.error(
                            "Worker %s does not start, and is tried again in %.0f s: %s", self.name, rest, error
                        )
                    self._changed()
                    continue
                self.shift, self.failure, rest = shift, None, 0
                if self.first_start.done():
                    logger.info("Worker %s is back", self.name)
                else:
                    self.first_start.set_result(shift)
                self._changed()
                shift.end(self._watch(shift))
                if not self._closed.done():
                    logger.warning(
                        "Worker %s %s. Its work is queued again while it restarts.", self.name, shift.ended.result()
                    )
                    self.restarts += 1
                self._changed()

    def _load(self, members: Sequence[tuple[Link, object]]) -> Shift:
        loads = [link.call("load", recipe) for link, recipe in members]
        links, heard = [link for link, _ in members], time.monotonic()
        pulses = [link.call("pulse") for link in links]
        while pending := [load for load in loads if not load.done()]:
            futures.wait([*pending, self._closed], 1, futures.FIRST_COMPLETED)
            if errors := [error for load in loads if load.done() and (error := load.exception())]:
                raise errors[0]
            if all(pulse.done() for pulse in pulses):
                pulses, heard = [link.call("pulse") for link in links], time.monotonic()
            if self._closed.done() or time.monotonic() - heard > _LOADING_SILENCE_SECONDS:
                raise ModelError(f"Worker {self.name} does not answer.")
        return Shift(links, [load.result() for load in loads])

    def _watch(self, shift: Shift) -> str:
        """Watch a worker until it ends, and return why it did.

        Beats are counted and not timed, so that a machine that has slept blames nobody.
        """
        missed = 0
        while missed < _MISSED_BEATS:
            calls = [link.call("pulse") for link in shift.links]
            if futures.wait([shift.ended, self._closed], self._beat, futures.FIRST_COMPLETED).done:
                return "was shut down"
            if errors := [error for call in calls if call.done() and (error := call.exception())]:
                return _cause(errors[0])
            if not all(call.done() for call in calls):
                missed += 1
                continue
            before, shift.pulses = shift.pulses, [call.result() for call in calls]
            missed = 0 if not before or self._has_progressed(before, shift.pulses) else missed + 1
        return f"missed {_MISSED_BEATS} heartbeats"

    def _has_progressed(self, before: Sequence[Pulse], now: Sequence[Pulse]) -> bool:
        waited = max(pulse.step_seconds for pulse in now)
        used = sum(pulse.cpu_seconds for pulse in now) - sum(pulse.cpu_seconds for pulse in before)
        patience = max(_MAX_STEP_BEATS * self._beat, _MAX_STEP_SECONDS)
        return waited < self._beat or (used > _BUSY_SHARE * self._beat and waited < patience)
