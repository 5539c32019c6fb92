"""A scripted model in real worker processes. Files in a folder tell it how to misbehave."""

import ctypes
import os
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inference.engines.parallel.child import Child
from inference.engines.parallel.host import Host, Loaded
from inference.engines.protocol import OutOfMemory, Output, Request
from inference.serving.workers.pool import Pool


def encode(prompt, decoding):
    return Request([0] * len(prompt.text), decoding, len(prompt.text), text=prompt.text)


@dataclass
class Misbehaving:
    """Its own recipe. A text takes three steps."""

    folder: Path
    name, precision, device = "scripted", "none", "cpu"
    capacity, max_rows, step_tokens, lanes = 100_000, 40, 100_000, 1
    prepare = staticmethod(encode)

    def __call__(self):
        self.left = {}
        return Loaded([self])

    def add(self, request):
        self.left[request] = 3

    def cancel(self, request):
        self.left.pop(request, None)

    def step(self, requests):
        texts = " ".join(request.text for request in requests)
        if "segfault" in texts or (self.folder / "broken").exists():
            ctypes.string_at(0)
        if "exception" in texts:
            raise RuntimeError("illegal memory access")
        if texts.count("large") > 4:
            raise OutOfMemory
        started = time.monotonic()
        while "laborious" in texts and time.monotonic() - started < 0.8:
            pass
        time.sleep(1000 if "deadlock" in texts else 0.01)
        for request in requests:
            self.left[request] -= 1
        ended = [request for request in requests if not self.left[request] and self.left.pop(request) == 0]
        with (self.folder / f"{os.getpid()}.log").open("a") as log:
            log.writelines(f"{request.text}\n" for request in ended)
        return [(request, Output(request.text.replace("red cups", "rote Tassen"))) for request in ended]


def _launch(folder, cleanup):
    child = Child(Host)
    cleanup.callback(child.kill)
    return [(child, Misbehaving(folder))]


def pool_in(folder, workers=2, heartbeat=0.15):
    return Pool({f"cpu:{at}": partial(_launch, folder) for at in range(workers)}, encode, heartbeat, where="cpu")
