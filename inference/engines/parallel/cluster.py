"""Workers on an existing Ray cluster, as this process sees them.

Ray's driver takes over signals, and ends its process when the cluster goes. So it lives in a child, the relay.
"""

import ipaddress
import itertools
import socket
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from inference.core.errors import DuiyiError, InputError, ModelError
from inference.core.settings import Settings
from inference.engines.devices import Device
from inference.engines.parallel.child import Child, Link
from inference.engines.parallel.relay import Node, Relay
from inference.engines.placement import SHARDED, require_extra

_CONNECT_SECONDS = 60
# Over half, so that two translators never share a card, with room for a pair model beside one.
_GPU_SHARE, _COMPANION_GPU_SHARE = 0.6, 0.2
_CARDS_WITHOUT_BF16 = ("T4", "V100", "P100", "P4", "K80")


class _Actor(NamedTuple):
    relay: Child
    number: int

    def call(self, method: str, *arguments: Any) -> Future[Any]:
        return self.relay.call("call", self.number, method, arguments)

    def kill(self) -> None:
        self.relay.call("kill", self.number)


class Cluster:
    def __init__(self, settings: Settings, *, is_companion: bool = False) -> None:
        """A companion is a small model, which runs beside the translator and reserves no core."""
        require_extra("ray", "--cluster")
        if settings.parallel in SHARDED:
            raise InputError(f"A cluster runs replicas, so --cluster cannot go with --parallel {settings.parallel}.")
        self._address, self._lock, self._numbers = settings.cluster, threading.Lock(), itertools.count()
        self._relay: Child | None = None
        try:
            self._plan(self._connected().call("nodes").result(), settings, is_companion)
        finally:
            self.close()

    def _plan(self, nodes: list[Node], settings: Settings, is_companion: bool) -> None:
        wanted = settings.devices.lower()
        if wanted not in ("auto", "cpu", "cuda"):
            raise InputError("With --cluster, Ray chooses the devices. --devices may be auto, cpu or cuda.")
        gpus = sum(node.gpus for node in nodes)
        if wanted == "cuda" or (wanted == "auto" and gpus):
            room, unit, self.threads = gpus, "GPUs", settings.threads or 1
            self.workers = settings.cluster_workers or max(gpus, 1)
            self._resources = {"num_cpus": 0.0, "num_gpus": _COMPANION_GPU_SHARE if is_companion else _GPU_SHARE}
        else:
            cores = [node.cpus for node in nodes if node.cpus]
            self.workers = settings.cluster_workers or max(len(cores), 1)
            sizes = (
                size
                for size in range(max(cores, default=1), 0, -1)
                if sum(core // size for core in cores) >= self.workers
            )
            self.threads = settings.threads or (next(sizes, 1) if settings.cluster_workers else min(cores, default=1))
            room, unit = sum(core // self.threads for core in cores), f"workers of {self.threads} cores"
            self._resources = {"num_cpus": 0 if is_companion else self.threads}
        if self.workers > room:
            raise InputError(
                f"The cluster at {self._address} has room for {room} {unit}, and {self.workers} are needed. "
                "Lower --cluster-workers or --threads, or add nodes."
            )
        is_old = any(node.card in _CARDS_WITHOUT_BF16 for node in nodes)
        # A node's memory is not known here, so the default model is the smaller one.
        self.device = Device("cuda" if "num_gpus" in self._resources else "cpu", 0, "fp16" if is_old else "bf16", "")
        noun = "workers" if self.workers > 1 else "worker"
        self.label = f"{self.workers} {self.device.kind} {noun} on Ray"

    def _connected(self) -> Child:
        with self._lock:
            if self._relay and self._relay.is_alive:
                return self._relay
            environment = {"RAY_USAGE_STATS_ENABLED": "0"}
            if _is_loopback(self._reach()):
                # Ray's only switch for keeping to 127.0.0.1, and not looking for its outside address.
                environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
            relay = Child(Relay, environment)
            try:
                relay.call("connect", self._address).result(_CONNECT_SECONDS)
            except (DuiyiError, TimeoutError) as error:
                relay.kill()
                cause = (str(error).splitlines() or ["it does not answer as Ray does"])[0]
                raise ModelError(
                    f"Cannot join the Ray cluster at {self._address}: {cause.rstrip('.')}. "
                    "From a machine that is not one of its nodes, use ray://HOST:10001."
                ) from error
            self._relay = relay
            return relay

    def _reach(self) -> str:
        """The address that answered. Ray itself would try a wrong one for many minutes."""
        try:
            parts = urlsplit(self._address if "://" in self._address else f"//{self._address}")
            host, port = parts.hostname, parts.port
        except ValueError:
            host = port = None
        if not host or not port or parts.scheme not in ("", "ray"):
            raise InputError(f"--cluster must be HOST:PORT or ray://HOST:PORT, not '{self._address}'.")
        try:
            with socket.create_connection((host, port), 10) as connection:
                return str(connection.getpeername()[0])
        except OSError as error:
            raise ModelError(f"No Ray cluster answers at {self._address}: {error.strerror or error}.") from error

    def actor(self) -> Link:
        relay, number = self._connected(), next(self._numbers)
        relay.call("start", number, self._resources)
        return _Actor(relay, number)

    def close(self) -> None:
        """A later actor connects again."""
        with self._lock:
            if self._relay:
                with suppress(DuiyiError, TimeoutError):
                    self._relay.call("leave").result(5)
                self._relay.kill()


def _is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address).is_loopback
