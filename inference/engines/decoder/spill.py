"""Where KV blocks go when the cache needs their room: host memory, and then the disk. Each is bounded."""

import logging
import os
import threading
import zlib
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import torch

from inference.core.privacy import make_private_folder
from inference.store.erasures import ErasureWatch

logger = logging.getLogger(__name__)

# A file is the tensor's bytes and then their CRC-32.
_FORMAT = 1
_WRITES_AT_ONCE = 16


class DiskBlocks:
    """Several processes and models may share the folder, and its limit."""

    def __init__(self, folder: Path, limit: int) -> None:
        self._folder, self._limit, self._size = folder, limit, limit
        self._writer, self._room = ThreadPoolExecutor(1, "duiyi-kv"), threading.Semaphore(_WRITES_AT_ONCE)
        self._unwritten: dict[bytes, torch.Tensor] = {}
        self._has_failed = False

    def _path(self, key: bytes) -> Path:
        return self._folder / f"{_FORMAT}-{key.hex()}"

    def put(self, key: bytes, block: torch.Tensor) -> None:
        if block.nbytes < self._limit:
            self._room.acquire()
            self._unwritten[key] = block
            self._writer.submit(self._write, key, block)

    def _write(self, key: bytes, block: torch.Tensor) -> None:
        path, data = self._path(key), block.view(torch.uint8).numpy().data.cast("B")
        draft = path.with_suffix(f".{os.getpid()}")
        try:
            if not path.exists():
                make_private_folder(self._folder)
                self._make_room(len(data) + 4)
                draft.touch(0o600)
                with draft.open("wb") as file:
                    file.writelines((data, zlib.crc32(data).to_bytes(4)))
                draft.replace(path)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            if not self._has_failed:
                logger.warning("KV blocks cannot be kept in %s: %s", self._folder, error.strerror)
            self._has_failed = True
        finally:
            self._unwritten.pop(key, None)
            self._room.release()

    def _make_room(self, size: int) -> None:
        """Delete the oldest files until so many more bytes fit.

        The folder is read again after each twentieth of the limit, since others write to it too.
        """
        self._size += size
        if self._size < self._limit // 20:
            return
        found = []
        for entry in os.scandir(self._folder):
            with suppress(OSError):
                found.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
        total, self._size = sum(entry[1] for entry in found) + size, 0
        for _, file_size, path in sorted(found):
            if total > self._limit * 0.95:
                Path(path).unlink(missing_ok=True)
                total -= file_size

    def get(self, key: bytes, shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor | None:
        if (block := self._unwritten.get(key)) is not None:
            return block
        with suppress(OSError), self._path(key).open("rb") as file:
            block = torch.empty(shape, dtype=dtype)
            data = block.view(torch.uint8).numpy().data.cast("B")
            if file.readinto(data) == len(data) and file.read() == zlib.crc32(data).to_bytes(4):
                self._path(key).touch()
                return block
            self._path(key).unlink()
        return None

    def flush(self) -> None:
        self._writer.submit(int).result()


class Spill:
    def __init__(
        self, host_bytes: int = 0, disk: DiskBlocks | None = None, erasures: ErasureWatch | None = None
    ) -> None:
        self._room, self.disk, self._erasures = host_bytes, disk, erasures
        self.takes_blocks = bool(host_bytes or disk)
        self._host: OrderedDict[bytes, torch.Tensor] = OrderedDict()

    def follow_erasures(self) -> bool:
        """Whether text has been erased since the last call. Any block may have come from it, so all go."""
        if not (self._erasures and self._erasures.has_news()):
            return False
        self._room += sum(block.nbytes for block in self._host.values())
        self._host.clear()
        return True

    def put(self, key: bytes, block: torch.Tensor) -> None:
        if key not in self._host:
            self._host[key], self._room = block, self._room - block.nbytes
        while self._room < 0:
            key, oldest = self._host.popitem(last=False)
            self._room += oldest.nbytes
            if self.disk:
                self.disk.put(key, oldest)

    def get(self, key: bytes, shape: tuple[int, ...], dtype: torch.dtype) -> tuple[torch.Tensor, str] | None:
        """A block's contents, with the name of the level that had it."""
        if key in self._host:
            self._host.move_to_end(key)
            return self._host[key], "host"
        block = self.disk.get(key, shape, dtype) if self.disk else None
        return None if block is None else (block, "disk")
