"""Choosing a device and a number format, and sizing memory."""

import contextlib
import ctypes
import mmap
import sys
from collections.abc import Iterator

import psutil
import torch

from inference.core.catalogue import DEFAULT_LARGE_MODEL, DEFAULT_MODEL, LARGE_MODEL_BYTES
from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.engines.memory import host_bytes
from inference.engines.protocol import OutOfMemory

DTYPES = {"int8": torch.float32, "fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def choose_device(settings: Settings) -> torch.device:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    found = [f"{accelerator.type}:{index}" for index in range(torch.accelerator.device_count())] if accelerator else []
    wanted = settings.devices.lower()
    if wanted == "auto":
        cards = [torch.device(name) for name in found]
        return max(cards, key=free_bytes) if cards else torch.device("cpu")
    if wanted.isdecimal():
        wanted = f"cuda:{wanted}"
    for name in ("cpu", *found):
        if name in (wanted, f"{wanted}:0"):
            return torch.device(name)
    raise InputError(f"Cannot run on '{settings.devices}'. Choose one of: {', '.join(['auto', 'cpu', *found])}.")


def default_model(device: torch.device) -> str:
    has_room = device.type == "cuda" and free_bytes(device) >= LARGE_MODEL_BYTES
    return DEFAULT_LARGE_MODEL if has_room else DEFAULT_MODEL


def half_precision(device: torch.device) -> str:
    old_card = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] < 8
    return "fp16" if old_card else "bf16"


def side_by_side(threads: int, *, is_cpu: bool) -> int:
    """Independent batches beat threads that share one; past four, they only multiply working memory."""
    return min(threads, 4) if is_cpu else 1


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    return int(min(psutil.virtual_memory().available, max(host_bytes() - psutil.Process().memory_info().rss, 0)))


def discard(tensor: torch.Tensor) -> None:
    """Give back the pages of a CPU tensor that will never be read again.

    Loaded weights are views of one mapped file, which otherwise stays resident until the last of them is freed.
    """
    start = -(-tensor.data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
    length = (tensor.data_ptr() + tensor.nbytes - start) // mmap.PAGESIZE * mmap.PAGESIZE
    if sys.platform == "linux" and length > 0 and tensor.is_contiguous():
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(length), mmap.MADV_DONTNEED)


@contextlib.contextmanager
def naming_out_of_memory() -> Iterator[None]:
    """Each library and device reports it in its own way."""
    try:
        yield
    except (MemoryError, torch.OutOfMemoryError) as error:
        raise OutOfMemory from error
    except RuntimeError as error:
        if any(words in str(error) for words in ("out of memory", "allocate memory", "bad_alloc")):
            raise OutOfMemory from error
        raise
