"""The compiled forward pass, and the threads that run it."""

import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import numba
import numpy as np

from inference.core.privacy import make_private_folder
from inference.engines.decoder.int8.kernels import arrays, forward
from inference.engines.decoder.int8.kernels.arrays import STRIP, Array, Model, Tokens, Work
from inference.engines.decoder.int8.kernels.attention import QUERIES
from inference.engines.decoder.int8.kernels.tiles import TILE_ROWS
from inference.engines.decoder.int8.kernels.vectors import LANES, OPTIONS

_LINE = 64
_lock = threading.Lock()
_compiled: list[Any] = []


def aligned(shape: tuple[int, ...], dtype: Any = np.float32) -> Array:
    """An empty array that starts on a cache line."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    room = np.empty(size + _LINE, np.uint8)
    start = -room.ctypes.data % _LINE
    return room[start : start + size].view(dtype).reshape(shape)


def _compiled_pass(converted: Path) -> Any:
    """It is compiled at its first call, and kept for each kind of CPU.

    numba sees a change only in the function's own file, so the folder is named for all of them.
    """
    with _lock:
        if not _compiled:
            sources = sorted(
                file.read_bytes() for file in files(forward.__package__).iterdir() if file.name.endswith(".py")
            )
            folder = converted / f"v1-kernels-{hashlib.sha256(b''.join(sources)).hexdigest()[:16]}"
            make_private_folder(folder)
            usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            try:
                _compiled.append(numba.njit(nogil=True, cache=True, **OPTIONS)(forward.work_through))
            finally:
                numba.config.CACHE_DIR = usual
        return _compiled[0]


class Team:
    """The calling thread and its helpers."""

    def __init__(self, model: Model, threads: int, converted: Path) -> None:
        self._model, self._threads, self._work_through = model, threads, _compiled_pass(converted)
        self._helpers = ThreadPoolExecutor(max(threads - 1, 1), "int8")
        self._widest = int(model.matrices[:, arrays.INPUTS].max())

    def run(self, tokens: Tokens, work: Work, first: int, end: int) -> None:
        """Run some stages."""
        counters = aligned((end - first, forward.COUNTERS), np.int64)
        counters.fill(0)
        context = int((tokens.ends - tokens.starts).max(initial=0))
        room = -(-max(self._widest, QUERIES * (context + 2 * LANES), TILE_ROWS * STRIP) // _LINE) * _LINE
        scratch = aligned((self._threads, room))
        work_through = partial(self._work_through, self._model, tokens, work, first, counters, self._threads)
        # Nobody waits for a helper: one that comes late finds no task.
        for own in scratch[1:]:
            self._helpers.submit(work_through, own)
        work_through(scratch[0])
