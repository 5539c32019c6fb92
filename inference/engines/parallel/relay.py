"""The only code that speaks to Ray: its driver, in a child process, and the actor that holds a worker."""

import importlib.metadata
import logging
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from inference.core.errors import InputError, first_line
from inference.engines.parallel.child import portable
from inference.engines.parallel.host import Host
from inference.engines.protocol import WorkerLost

# Lanes, a pulse and some to spare.
_CALLS_AT_ONCE = 16


class Node(NamedTuple):
    cpus: int
    gpus: int
    card: str


class Actor:
    def __init__(self, version: str) -> None:
        self._host, self._version = Host(), version

    def call(self, method: str, arguments: tuple[Any, ...]) -> tuple[bool, Any]:
        """Whether it failed, and the result or error. Ray would wrap an error that was raised."""
        try:
            if method == "load" and (installed := importlib.metadata.version("duiyi")) != self._version:
                raise InputError(
                    f"A node has Duiyi {installed}, and this is {self._version}. Install the same on each."
                )
            result = getattr(self._host, method)(*arguments)
            return False, result.result() if isinstance(result, Future) else result
        except Exception as error:
            return True, portable(error)


class Relay:
    def __init__(self) -> None:
        import ray

        self._ray: Any = ray
        self._actors: dict[int, Any] = {}
        # Ray's client waits for an actor to exist before it takes a call, and other actors must not wait too.
        self._senders: dict[int, ThreadPoolExecutor] = {}

    def connect(self, address: str) -> None:
        self._ray.init(address, logging_level=logging.ERROR, log_to_driver=False)

    def leave(self) -> None:
        self._ray.shutdown()

    def nodes(self) -> list[Node]:
        found = [node["Resources"] for node in self._ray.nodes() if node["Alive"]]
        return [
            Node(
                int(resources.get("CPU", 0)),
                int(resources.get("GPU", 0)),
                next((name.partition(":")[2] for name in resources if name.startswith("accelerator_type:")), ""),
            )
            for resources in found
        ]

    def start(self, number: int, resources: dict[str, float]) -> None:
        # Restarts are the supervisor's, which also knows what work was lost.
        remote = self._ray.remote(
            max_restarts=0, max_concurrency=_CALLS_AT_ONCE, scheduling_strategy="SPREAD", **resources
        )
        self._actors[number] = remote(Actor).remote(importlib.metadata.version("duiyi"))
        self._senders[number] = ThreadPoolExecutor(1)

    def kill(self, number: int) -> None:
        self._senders.pop(number).shutdown(wait=False)
        self._ray.kill(self._actors.pop(number))

    def call(self, number: int, method: str, arguments: tuple[Any, ...]) -> Future[Any]:
        answer: Future[Any] = Future()
        actor = self._actors[number]

        def settle(done: Future[tuple[bool, Any]]) -> None:
            if error := done.exception():
                answer.set_exception(_lost(error))
            else:
                has_failed, value = done.result()
                (answer.set_exception if has_failed else answer.set_result)(value)

        def send() -> None:
            try:
                actor.call.remote(method, arguments).future().add_done_callback(settle)
            except Exception as error:
                answer.set_exception(_lost(error))

        self._senders[number].submit(send)
        return answer


def _lost(error: BaseException) -> Exception:
    if "No module named 'inference'" in str(error):
        return InputError("Duiyi is not installed on a node of the cluster. Install it in the Python that runs Ray.")
    return WorkerLost(f"ended ({first_line(error).rstrip('.')})")
