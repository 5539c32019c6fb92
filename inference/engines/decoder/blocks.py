"""The keys and values of shared prompt starts, in blocks that are named by every token up to their end.

A block that nobody uses stays in the cache until its slots are needed, and then spills.
"""

import hashlib
import os
from array import array
from collections import Counter, OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch

from inference.engines.decoder.kv_cache import KVCache
from inference.engines.decoder.spill import Spill
from inference.engines.protocol import Request

BLOCK_TOKENS = 128


@dataclass(eq=False, slots=True)
class Block:
    key: bytes
    start: int
    slots: list[int]
    # An instruction is computed again sooner than it is read back.
    is_background: bool
    users: int = 0
    computed: bool = False
    may_spill: bool = True

    @property
    def end(self) -> int:
        return self.start + len(self.slots)


def digest(tokens: Sequence[int], before: bytes) -> bytes:
    return hashlib.blake2b(before + array("i", tokens).tobytes(), digest_size=16).digest()


def spans_of(request: Request, seed: bytes) -> Iterator[tuple[bytes, int, int]]:
    """The key, start and end of each block. None reaches across two chunks."""
    for first, last in pairwise((0, *request.cuts, request.shared)):
        for start in range(first, last, BLOCK_TOKENS):
            end = min(start + BLOCK_TOKENS, last)
            yield (seed := digest(request.tokens[start:end], seed)), start, end


class Blocks:
    def __init__(self, cache: KVCache, spill: Spill, seed: bytes, *, are_shared: bool) -> None:
        """`seed` stands for all that shapes keys and values besides the tokens."""
        self._cache, self.spill, self._seed, self._are_shared = cache, spill, seed, are_shared
        self._kept: dict[bytes, Block] = {}
        self._idle: OrderedDict[Block, None] = OrderedDict()
        cache.make_room = self._evict

    def acquire(self, request: Request, found: Counter[str]) -> list[Block]:
        """The blocks of a request's shared start, held until it releases them.

        `found` counts the background's tokens by where they were.
        """
        if request.background:
            self._follow_erasures()
        spans = list(spans_of(request, self._seed if self._are_shared else os.urandom(16)))
        # Those that are here are taken first, so that none makes room for another.
        blocks = {key: self._hold(self._kept[key]) for key, _, _ in spans if key in self._kept}
        try:
            for key, start, end in spans:
                level, is_background = "cache", end <= request.background
                if key not in blocks:
                    stored = self._spilled(key, end - start) if is_background else None
                    block = Block(key, start, self._cache.take(end - start), is_background, computed=bool(stored))
                    blocks[key] = self._kept[key] = self._hold(block)
                    level = stored[1] if stored else "computed"
                    if stored:
                        self._cache.write(block.slots, stored[0])
                if is_background:
                    found[level] += end - start
        except BaseException:
            self.release(list(blocks.values()))
            raise
        return [blocks[key] for key, _, _ in spans]

    def _hold(self, block: Block) -> Block:
        block.users += 1
        self._idle.pop(block, None)
        return block

    def _spilled(self, key: bytes, tokens: int) -> tuple[torch.Tensor, str] | None:
        return self.spill.get(key, self._cache.shape(tokens), self._cache.keys[0].dtype)

    def contents(self, key: bytes, tokens: int) -> torch.Tensor | None:
        """A copy, from whichever level has it."""
        if (block := self._kept.get(key)) and block.computed:
            return self._cache.read(block.slots)
        return stored[0].clone() if (stored := self._spilled(key, tokens)) else None

    def release(self, blocks: Sequence[Block]) -> None:
        # The last are the first to go, since the first are of use to more prompts.
        for block in reversed(blocks):
            block.users -= 1
            if not block.users:
                if block.computed and self._are_shared:
                    self._idle[block] = None
                else:
                    self._drop(block)

    def _drop(self, block: Block) -> None:
        del self._kept[block.key]
        self._cache.give_back(block.slots)

    def _follow_erasures(self) -> None:
        """Take note of erasures. A deleted job's blocks must not reach the disk afterwards."""
        if self.spill.follow_erasures():
            for block in self._kept.values():
                block.may_spill = False

    def _evict(self, needed: int) -> None:
        self._follow_erasures()
        while self._idle and self._cache.free < needed:
            block, _ = self._idle.popitem(last=False)
            try:
                if block.is_background and block.may_spill and self.spill.takes_blocks:
                    self.spill.put(block.key, self._cache.read(block.slots).cpu())
            finally:
                self._drop(block)
