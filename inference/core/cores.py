"""How many CPU cores this process may use."""

import contextlib
import os
from pathlib import Path

import psutil

from inference.core.settings import Settings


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
