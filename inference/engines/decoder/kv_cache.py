"""A preallocated KV cache with one slot for each token.

A sequence is a list of slots, in any order. So a shared instruction or a forked beam is a copied list of numbers,
and keys and values never move.
"""

from collections import Counter
from collections.abc import Sequence

import torch

from inference.engines.protocol import OutOfMemory


class KVCache:
    def __init__(self, slots: int, devices: Sequence[torch.device], heads: int, width: int, dtype: torch.dtype):
        """`devices` has that of each layer."""
        self.size = slots
        blocks = {
            device: iter(torch.empty(2 * count, slots, heads, width, dtype=dtype, device=device))
            for device, count in Counter(devices).items()
        }
        self.keys, self.values = ([next(blocks[device]) for device in devices] for _ in range(2))
        self.nbytes = 2 * sum(layer.nbytes for layer in self.keys)
        # A stack: reusing the latest slots first leaves the rest untouched, and so out of resident memory.
        self._free = list(range(slots - 1, -1, -1))

    @property
    def free(self) -> int:
        return len(self._free)

    def take(self, count: int) -> list[int]:
        if count > len(self._free):
            raise OutOfMemory
        return [self._free.pop() for _ in range(count)]

    def give_back(self, slots: list[int]) -> None:
        self._free.extend(reversed(slots))
