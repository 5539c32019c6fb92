"""How much memory there is, and giving back what has been freed. Nothing here loads torch."""

import ctypes
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil


def host_bytes() -> int:
    """The most that this process could have."""
    total: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        # A container's limit is not in the host's figures.
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def keep_freed_memory() -> None:
    """Have the allocator keep what is freed.

    By default glibc hands each large tensor back to the kernel, and the next step faults it in page by page.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        mallopt(trim_threshold, 256 * 2**20)
        mallopt(top_pad, 64 * 2**20)
        mallopt(mmap_threshold, 32 * 2**20)


def return_freed_memory() -> None:
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
    if device_memory():
        sys.modules["torch"].cuda.empty_cache()


def fullest(devices: Iterable[tuple[int, int]]) -> float:
    return max((held / size for held, size in devices), default=0.0)


def used_share() -> float:
    """The share in use of the host's memory or of a device's, whichever is fuller."""
    host = psutil.virtual_memory().percent / 100, psutil.Process().memory_info().rss / host_bytes()
    return max(*host, fullest(device_memory()))


def device_memory() -> list[tuple[int, int]]:
    """For each CUDA device on which torch holds memory, its bytes and the device's size."""
    cuda = sys.modules.get("torch.cuda")
    # Another thread may be halfway through importing it.
    if not cuda or not hasattr(sys.modules.get("torch"), "cuda") or not cuda.is_initialized():
        return []
    held = {index: cuda.memory_reserved(index) for index in range(cuda.device_count())}
    return [(size, cuda.get_device_properties(index).total_memory) for index, size in held.items() if size]
