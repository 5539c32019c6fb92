"""A preallocated KV cache with one slot for each token.

A sequence is a list of slots, in any order. So a shared instruction or a forked beam is a copied list of numbers,
and keys and values never move.
"""

import torch

from inference.engines.protocol import OutOfMemory


class KVCache:
    def __init__(self, slots: int, layers: int, heads: int, width: int, dtype: torch.dtype, device: torch.device):
        self.size = slots
        self.keys = torch.empty(layers, slots, heads, width, dtype=dtype, device=device)
        self.values = torch.empty_like(self.keys)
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
