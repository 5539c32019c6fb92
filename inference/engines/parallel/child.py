"""An object in a process of its own, called through its pipes. The process ends when its parent does."""

import contextlib
import ctypes
import itertools
import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import IO, Any, Protocol

from inference.core.errors import DuiyiError, ModelError
from inference.core.memory import collect_less_often
from inference.engines.protocol import WorkerLost

# In place of a call's number.
_LOG = -1
_SET_PARENT_DEATH_SIGNAL = 1


class Link(Protocol):
    """A connection to an object somewhere else."""

    def call(self, method: str, *arguments: Any) -> Future[Any]:
        """Call a method of the other end, without ever blocking.

        If the other end is gone, the future fails with `WorkerLost`.
        """

    def kill(self) -> None: ...


class Child:
    def __init__(self, make: Callable[[], object], environment: Mapping[str, str] | None = None) -> None:
        self._calls: dict[int, Future[Any]] = {}
        self._numbers, self._lock = itertools.count(), threading.Lock()
        # A frozen process reads nothing, and a caller must not wait for room in its pipe.
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._outbox.put(pickle.dumps(make))
        self._cause = ""
        started: Future[subprocess.Popen[bytes]] = Future()
        self._reader = threading.Thread(
            target=self._read, args=[environment or {}, started], name="duiyi-child", daemon=True
        )
        self._reader.start()
        self._process = started.result()
        threading.Thread(target=self._write, name="duiyi-child", daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return not self._cause

    def call(self, method: str, *arguments: Any) -> Future[Any]:
        answer: Future[Any] = Future()
        number = next(self._numbers)
        message = pickle.dumps((number, method, arguments))
        with self._lock:
            if self._cause:
                answer.set_exception(WorkerLost(self._cause, in_step=False))
            else:
                self._calls[number] = answer
                self._outbox.put(message)
        return answer

    def kill(self) -> None:
        self._process.kill()
        # One that is stuck in a driver may take long to go.
        self._reader.join(10)
        self._abandon("was ended")

    def _write(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            while message := self._outbox.get():
                pipe.write(message)
                pipe.flush()

    def _read(self, environment: Mapping[str, str], started: Future[subprocess.Popen[bytes]]) -> None:
        # Linux ends the child when the thread that started it ends, so that must be this one.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("DUIYI_")}
        path = os.pathsep.join(filter(None, (str(Path(__file__).parents[3]), os.environ.get("PYTHONPATH"))))
        try:
            # In its own session, so that Ctrl-C leaves it for the parent to drain.
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**inherited, "PYTHONPATH": path, **environment},
                start_new_session=True,
            )
        except OSError as error:
            started.set_exception(ModelError(f"Cannot start a worker: {error}"))
            return
        started.set_result(process)
        assert process.stdout
        with contextlib.suppress(EOFError, pickle.UnpicklingError), process.stdout as pipe:
            while True:
                self._take(*pickle.load(pipe))
        process.kill()
        status = process.wait()
        self._abandon(f"ended ({signal.strsignal(-status) if status < 0 else f'exit status {status}'})")

    def _take(self, number: int, has_failed: bool, value: Any) -> None:
        if number == _LOG:
            logging.getLogger(value[0]).log(value[1], "%s", value[2])
            return
        with self._lock:
            answer = self._calls.pop(number, None)
        if answer:
            (answer.set_exception if has_failed else answer.set_result)(value)

    def _abandon(self, cause: str) -> None:
        with self._lock:
            self._cause = self._cause or cause
            waiting, self._calls = self._calls, {}
        self._outbox.put(None)
        for answer in waiting.values():
            answer.set_exception(WorkerLost(self._cause))


def portable(error: BaseException) -> DuiyiError:
    """Another library's error may not pickle, or may need that library to unpickle."""
    return error if isinstance(error, DuiyiError) else ModelError(str(error).strip() or repr(error))


class _Replies(logging.Handler):
    def __init__(self, pipe: IO[bytes]) -> None:
        super().__init__()
        self._pipe, self._writing = pipe, threading.Lock()

    def send(self, number: int, has_failed: bool, value: object) -> None:
        message = pickle.dumps((number, has_failed, value))
        with self._writing, contextlib.suppress(BrokenPipeError):
            self._pipe.write(message)
            self._pipe.flush()

    def send_outcome(self, number: int, done: Future[Any]) -> None:
        if error := done.exception():
            logging.getLogger("inference.worker").debug("A call failed", exc_info=error)
        self.send(number, bool(error), portable(error) if error else done.result())

    def emit(self, record: logging.LogRecord) -> None:
        self.send(_LOG, False, (record.name, record.levelno, self.format(record)))


def _serve() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    collect_less_often()  # importing torch makes many objects, and no garbage
    calls, replies = os.fdopen(os.dup(0), "rb"), _Replies(os.fdopen(os.dup(1), "wb"))
    for stream in (0, 1):  # libraries print
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    ours = logging.getLogger("inference")
    ours.setLevel(logging.DEBUG)
    ours.handlers, ours.propagate = [replies], False
    with contextlib.suppress(EOFError):
        target = pickle.load(calls)()
        while True:
            number, method, arguments = pickle.load(calls)
            try:
                result = getattr(target, method)(*arguments)
            except Exception as error:
                result = Future()
                result.set_exception(error)
            if isinstance(result, Future):
                result.add_done_callback(partial(replies.send_outcome, number))
            else:
                replies.send(number, False, result)
    os._exit(0)  # another thread may be inside a kernel, or waiting for a rank that has gone


if __name__ == "__main__":
    _serve()
