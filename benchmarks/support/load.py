"""Servers in processes of their own, and callers that cost little, since they share the cores with them."""

import asyncio
import contextlib
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit


class Server(NamedTuple):
    url: str
    pid: int


@dataclass
class Calls:
    """`seconds` has each call that succeeded. Any status but 200, a 429 included, is a failure."""

    seconds: list = field(default_factory=list)
    failures: int = 0
    elapsed: float = 0.0

    @property
    def rate(self):
        return len(self.seconds) / self.elapsed

    def ms(self, percentile):
        return 1000 * sorted(self.seconds)[max(math.ceil(len(self.seconds) * percentile / 100) - 1, 0)]

    def show(self, name):
        spread = "  ".join(
            f"{label} {self.ms(at):9.1f}" for label, at in (("median", 50), ("P95", 95), ("P99", 99), ("max", 100))
        )
        print(f"{name:44} {self.rate:8.2f}/s  {spread} ms  {self.failures} failed", flush=True)
        return self


@contextlib.contextmanager
def running(module, *options):
    with tempfile.TemporaryDirectory() as folder:
        ready, log = Path(folder, "url"), Path(folder, "log")
        command = [sys.executable, "-m", module, *map(str, options), "--ready-file", ready]
        # The user's own settings must not shape the result.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("DUIYI_")}
        environment["DUIYI_HOME"] = folder
        with (
            log.open("w") as output,
            subprocess.Popen(command, stdout=output, stderr=output, env=environment) as process,
        ):
            try:
                while not ready.exists():
                    if process.poll() is not None:
                        raise RuntimeError(log.read_text())
                    time.sleep(0.1)
                yield Server(ready.read_text().strip(), process.pid)
            finally:
                process.kill()


def call(server, requests, clients=1, seconds=math.inf, pause=lambda: 0):
    """Each client sends the next of the (path, body) `requests` when it has its last answer, until time is up."""
    address, unsent, calls = urlsplit(server.url), iter(requests), Calls()

    async def client():
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        for path, value in unsent:
            if delay := pause():
                await asyncio.sleep(delay)
            body, sent = json.dumps(value).encode(), time.perf_counter()
            head = f"POST {path} HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Type: application/json\r\n"
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            answer = (await reader.readuntil(b"\r\n\r\n")).lower()
            await reader.readexactly(int(answer.partition(b"content-length:")[2].split()[0]))
            if answer.split()[1] == b"200":
                calls.seconds.append(time.perf_counter() - sent)
            else:
                calls.failures += 1
            if time.perf_counter() - started > seconds:
                break
        writer.close()

    async def all_clients():
        await asyncio.gather(*(client() for _ in range(clients)))

    started = time.perf_counter()
    asyncio.run(all_clients())
    calls.elapsed = time.perf_counter() - started
    return calls
