"""How many CPU cores this process may use, and keeping idle threads off them."""

import contextlib
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import psutil

from inference.core.settings import Settings

Value = TypeVar("Value")


def cpu_threads(settings: Settings) -> int:
    if settings.threads:
        return settings.threads
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        cores = min(cores, len(os.sched_getaffinity(0)))
    with contextlib.suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, max(1, int(quota) // int(period)))
    return cores


def on_passing_thread(load: Callable[[], Value]) -> Value:
    """Load a model on a thread that then ends.

    Each thread that runs torch keeps OpenMP workers, which would slow the batcher's.
    """
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(load).result()
