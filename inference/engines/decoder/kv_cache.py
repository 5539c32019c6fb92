"""A preallocated KV cache with one slot for each token.

A sequence is a list of slots, in any order. So a shared instruction or a forked beam is a copied list of numbers,
and keys and values never move.
"""

from collections import Counter
from collections.abc import Callable, Sequence

import torch

from inference.engines.protocol import OutOfMemory

_MAX_SLOTS = 2**19


class KVCache:
    def __init__(self, slots: int, devices: Sequence[torch.device], heads: int, width: int, dtype: torch.dtype):
        """`devices` has that of each layer."""
        self.size = slots = min(slots, _MAX_SLOTS)
        # On each device, the keys of its layers and then their values.
        self.memory = {
            device: torch.empty(2 * count, slots, heads, width, dtype=dtype, device=device)
            for device, count in Counter(devices).items()
        }
        layers = {device: iter(tensor) for device, tensor in self.memory.items()}
        self.keys, self.values = ([next(layers[device]) for device in devices] for _ in range(2))
        self.nbytes = 2 * sum(layer.nbytes for layer in self.keys)
        # A stack: reusing the latest slots first leaves the rest untouched, and so out of resident memory.
        self._free = list(range(slots - 1, -1, -1))
        # Told how many slots are wanted, when too few are free.
        self.make_room: Callable[[int], None] | None = None

    @property
    def free(self) -> int:
        return len(self._free)

    def take(self, count: int) -> list[int]:
        if count > len(self._free) and self.make_room:
            self.make_room(count)
        if count > len(self._free):
            raise OutOfMemory
        return [self._free.pop() for _ in range(count)]

    def give_back(self, slots: list[int]) -> None:
        self._free.extend(reversed(slots))

    def shape(self, tokens: int) -> tuple[int, ...]:
        """The shape of what `read` gives: the keys of each layer, and then their values."""
        return 2 * len(self.keys), tokens, *self.keys[0].shape[1:]

    def read(self, slots: Sequence[int]) -> torch.Tensor:
        """The keys and values in some slots. The cache has to be on one device, as for `write`."""
        index = torch.tensor(slots, device=self.keys[0].device)
        return torch.stack([layer.index_select(0, index) for layer in (*self.keys, *self.values)])

    def write(self, slots: Sequence[int], contents: torch.Tensor) -> None:
        index = torch.tensor(slots, device=self.keys[0].device)
        for layer, layer_contents in zip((*self.keys, *self.values), contents.to(index.device), strict=True):
            layer.index_copy_(0, index, layer_contents)
