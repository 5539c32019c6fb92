"""Memory that a process shares with its child, so that large arrays do not pass through their pipe."""

import mmap
import os
import pickle
import queue
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

# A smaller buffer is not worth a place of its own.
_LARGE = 1024


class Parcel(NamedTuple):
    """A pickle whose large buffers lie in a slot."""

    slot: int
    pickled: bytes
    sizes: Sequence[int]


class Slots:
    """One end's view of the shared memory. A slot holds a call's arguments, and then its answer."""

    def __init__(self, path: str, count: int) -> None:
        with open(path, "r+b") as file:  # noqa: PTH123 - it may be a path under /proc
            self._memory = mmap.mmap(file.fileno(), 0)
        self._size = len(self._memory) // count

    def pack(self, slot: int, value: object) -> Parcel:
        """What does not fit stays in the pickle."""
        sizes: list[int] = []
        used = 0

        def stays(buffer: pickle.PickleBuffer) -> bool:
            nonlocal used
            with buffer.raw() as data:
                if not _LARGE <= len(data) <= self._size - used:
                    return True
                start = slot * self._size + used
                self._memory[start : start + len(data)] = data
                sizes.append(len(data))
                used += len(data)
            return False

        return Parcel(slot, pickle.dumps(value, 5, buffer_callback=stays), sizes)

    def unpack(self, parcel: Parcel) -> Any:
        """Read a parcel into copies, since the slot is used again and a node may keep what it was given."""
        start, buffers = parcel.slot * self._size, []
        with memoryview(self._memory) as memory:
            for size in parcel.sizes:
                buffers.append(bytearray(memory[start : start + size]))
                start += size
        return pickle.loads(parcel.pickled, buffers=buffers)


class SharedPool(Slots):
    """The owner's end. Pages are taken only as they are used."""

    def __init__(self, size: int, count: int) -> None:
        self._file: Any
        if sys.platform == "linux":
            # It has no name to leave behind, and does not count against a container's small /dev/shm.
            self._file = os.fdopen(os.memfd_create("duiyi"), "r+b")
            self.path = f"/proc/{os.getpid()}/fd/{self._file.fileno()}"
        else:
            self._file = tempfile.NamedTemporaryFile(prefix="duiyi-")  # noqa: SIM115 - until close
            self.path = self._file.name
        self._file.truncate(size)
        super().__init__(self.path, count)
        self.count, self._free = count, queue.SimpleQueue[int]()
        for slot in range(count):
            self._free.put(slot)

    @contextmanager
    def slot(self) -> Iterator[int]:
        """Waits for a free one."""
        taken = self._free.get()
        try:
            yield taken
        finally:
            self._free.put(taken)

    def close(self) -> None:
        self._file.close()
