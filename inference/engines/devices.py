"""Choosing a device and a number format, and sizing memory."""

import contextlib
import ctypes
import mmap
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import psutil
import torch
from threadpoolctl import threadpool_limits

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.engines.memory import host_bytes
from inference.engines.protocol import OutOfMemory

DTYPES = {"int8": torch.float32, "fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


class Device(NamedTuple):
    """What was found out about one, so that a process can plan for it without opening it."""

    name: str
    # Bytes.
    free: int
    half: str
    hardware: str

    @property
    def kind(self) -> str:
        return self.name.partition(":")[0]


def listed(settings: Settings) -> list[torch.device]:
    """The devices that the settings allow. The CPU may be named several times, once for each process or stage."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    found = [f"{accelerator.type}:{index}" for index in range(torch.accelerator.device_count())] if accelerator else []
    found = [name for name in found if _has_kernels_for(torch.device(name))]
    if settings.devices.lower() == "auto":
        return [torch.device(name) for name in found or ["cpu"]]
    names = []
    for wanted in re.split(r"\s*[,，\s]\s*", settings.devices.lower().strip(" ,，")):
        name = f"cuda:{wanted}" if wanted.isdecimal() else re.sub(r"^cpu:\d+$", "cpu", wanted)
        if name != "cpu" and name not in found and (name := f"{name}:0") not in found:
            advice = " `duiyi doctor` says why a GPU is missing." if name.startswith("cuda") else ""
            raise InputError(f"Cannot run on '{wanted}'. Choose one of: {', '.join(['auto', 'cpu', *found])}.{advice}")
        if name != "cpu" and name in names:
            raise InputError(f"--devices names {name} twice. This machine has: {', '.join(found)}.")
        names.append(name)
    if "cpu" in names and len(set(names)) > 1:
        raise InputError("--devices cannot mix the CPU with other devices. Name one kind.")
    return [torch.device(name) for name in names]


def _has_kernels_for(device: torch.device) -> bool:
    """torch lists a card that its build has no code for, and fails only at the first operation there."""
    if device.type != "cuda" or not torch.version.cuda:
        return True
    capability = capability_of(device)
    # Machine code runs within its own generation, and PTX on any later card.
    return any(
        int(built_for) <= capability and (kind == "compute" or int(built_for) // 10 == capability // 10)
        for kind, built_for in re.findall(r"(sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))
    )


@cache
def capability_of(device: torch.device) -> int:
    """A CUDA card's compute capability, where 75 is 7.5. Any other device has 0."""
    major, minor = torch.cuda.get_device_capability(device) if device.type == "cuda" else (0, 0)
    return 10 * major + minor


def choose_device(settings: Settings) -> torch.device:
    """The device for a model that runs on only one."""
    allowed = listed(settings)
    return max(allowed, key=free_bytes) if len(allowed) > 1 else allowed[0]


def describe(devices: Sequence[torch.device], settings: Settings) -> list[Device]:
    described = []
    for device in devices:
        is_cuda = device.type == "cuda"
        # On the CPU the page cache and swap give way, so only the machine's size is a limit.
        free = free_bytes(device) if is_cuda else host_bytes() // (len(devices) if device.type == "cpu" else 1)
        hardware = torch.cuda.get_device_name(device) if is_cuda else device.type
        described.append(
            Device(str(device), min(free, settings.device_memory_mb * 2**20 or free), half_precision(device), hardware)
        )
    return described


class Surveyor:
    """What a child process runs to describe the devices."""

    describe = staticmethod(describe)


def cpu_kind() -> str:
    return torch.backends.cpu.get_cpu_capability()


def half_precision(device: torch.device) -> str:
    old_card = device.type == "cuda" and capability_of(device) < 80
    return "fp16" if old_card else "bf16"


def side_by_side(threads: int, *, is_cpu: bool) -> int:
    """How many batches run at once on so many threads.

    Independent batches beat threads that share one; past four, they only multiply working memory.
    """
    return min(threads, 4) if is_cpu else 1


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    return int(min(psutil.virtual_memory().available, max(host_bytes() - psutil.Process().memory_info().rss, 0)))


def use_threads(threads: int, *, is_asked: bool) -> None:
    if is_asked or threads < torch.get_num_threads():  # torch does not see a container's quota
        torch.set_num_threads(threads)


def use_one_thread_here() -> None:
    """Keep torch to one thread in a helper thread.

    With OpenMP workers of its own, it would slow every step of the thread that it helps.
    """
    torch.get_num_threads()  # torch sets a thread up on first use, which would undo the limit
    threadpool_limits(1, "openmp")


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
    """Turn a want of memory into Duiyi's own error. Each library and device reports it in its own way."""
    try:
        yield
    except (MemoryError, torch.OutOfMemoryError) as error:
        raise OutOfMemory from error
    except RuntimeError as error:
        if any(words in str(error) for words in ("out of memory", "allocate memory", "bad_alloc")):
            raise OutOfMemory from error
        raise
