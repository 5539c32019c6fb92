"""`blend`: a chunk's keys and values are reused wherever the chunk stands, and those that are most off are renewed."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from cachetools import LRUCache

from inference.engines.decoder.approximate.method import Method, State
from inference.engines.decoder.approximate.tuning import Tuning
from inference.engines.decoder.blocks import Block, Blocks, digest
from inference.engines.decoder.partial import attend_part
from inference.engines.decoder.runner import Runner

# Every token goes through the layers up to this one, which is the first whose keys depend on other tokens.
_CHECK_LAYER = 1
_TOKENS_AT_ONCE = 256
_MIN_GAIN = 1e-4


class _Origin(NamedTuple):
    """Where a chunk was computed."""

    start: int
    blocks: Sequence[tuple[bytes, int]]


def shifted(keys: torch.Tensor, distance: int, frequencies: torch.Tensor, gains: torch.Tensor | None) -> torch.Tensor:
    """Keys [..., width] as they would be so many positions on.

    Hunyuan multiplies by its `gains` after the rotation, and the two do not commute.
    """
    angles = (frequencies.cpu().double() * distance).repeat(2)
    cos, sin = (factor.float().to(keys.device) for factor in (angles.cos(), angles.sin()))
    plain = keys.float() if gains is None else keys.float() / gains
    first, second = plain.chunk(2, -1)
    turned = plain * cos + torch.cat([-second, first], -1) * sin
    return (turned if gains is None else turned * gains).to(keys.dtype)


class _Scattered:
    """Tokens at any positions of one sequence, each of which sees all that stands before it."""

    def __init__(self, slots: torch.Tensor, positions: torch.Tensor) -> None:
        self._slots = slots[: int(positions[-1]) + 1]
        self._hidden = torch.arange(len(self._slots), device=slots.device) > positions[:, None]

    def attend(self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float) -> torch.Tensor:
        mask = query.new_zeros(self._hidden.shape).masked_fill_(self._hidden, -torch.inf)[None, None]
        # The heads that share a key head are the rows of the batch.
        rows = query.unflatten(1, (keys.shape[1], -1)).permute(2, 1, 0, 3)
        keys, values = (
            stored.index_select(0, self._slots).transpose(0, 1).expand(len(rows), -1, -1, -1)
            for stored in (keys, values)
        )
        return attend_part(rows, keys, values, mask, scale).output.permute(2, 1, 0, 3).flatten(1, 2)


class Blend(Method):
    def __init__(self, tuning: Tuning, runner: Runner, blocks: Blocks) -> None:
        super().__init__(tuning, runner, blocks)
        self._origins: LRUCache[bytes, _Origin] = LRUCache(50_000)
        self._new: set[State] = set()
        self._gains = None if runner.key_gains is None else runner.key_gains[:, None, None]
        self._layers = len(runner.cache.keys)

    def request_begins(self, state: State) -> None:
        super().request_begins(state)
        if self._gains is not None and self._gains.abs().min() < _MIN_GAIN:
            state.reason = "zero_gain"
        if state.request.background:
            self._new.add(state)

    def request_finished(self, state: State) -> None:
        self._new.discard(state)

    def plan(self, states: Sequence[State]) -> None:
        for state in (state for state in states if state in self._new):
            self._new.remove(state)
            if not state.found["computed"]:
                state.reason = state.reason or "exact"
                continue
            with torch.inference_mode():
                self._reuse(state)

    def _reuse(self, state: State) -> None:
        request, device = state.request, self.runner.device
        blocks = [block for block in state.blocks if block.is_background]
        is_due, is_reused = torch.zeros(2, request.background, dtype=torch.bool, device=device)
        for start, end in pairwise((0, *request.cuts)):
            chunk_blocks, key = (
                [block for block in blocks if start <= block.start < end],
                digest(request.tokens[start:end], b""),
            )
            for block in chunk_blocks:
                is_due[block.start : block.end] = not block.computed
            with self.timing(state, "loading"):
                if (
                    not state.reason
                    and not any(block.computed for block in chunk_blocks)
                    and self._place(key, chunk_blocks)
                ):
                    is_reused[start:end] = True
                elif key not in self._origins or not all(block.computed for block in chunk_blocks):
                    # Never a copy that has been moved, or errors would add up.
                    self._origins[key] = _Origin(start, [(block.key, len(block.slots)) for block in chunk_blocks])
        if not (reused := int(is_reused.sum())):
            state.reason = state.reason or "nothing_cached"
            return
        slots = torch.tensor([slot for block in blocks for slot in block.slots], device=device)
        renewed = self._renew(state, slots, is_due.nonzero()[:, 0], is_reused, reused)
        for block in blocks:
            block.computed = True
        state.found.update(computed=-reused, blended=reused)
        state.counts.update(
            chosen=-(-int(renewed[is_reused].sum()) // self.tuning.block), total=-(-reused // self.tuning.block)
        )
        state.picture = [(is_due if layer <= _CHECK_LAYER else renewed) for layer in range(self._layers)]

    def _place(self, key: bytes, blocks: Sequence[Block]) -> bool:
        if not (origin := self._origins.get(key)):
            return False
        for block, source in zip(blocks, origin.blocks, strict=True):
            if (contents := self.blocks.contents(*source)) is None:
                return False
            contents, layers = contents.to(self.runner.device), len(contents) // 2
            distance, frequencies = blocks[0].start - origin.start, self.runner.frequencies
            contents[:layers] = shifted(contents[:layers], distance, frequencies, self._gains)
            self.runner.cache.write(block.slots, contents)
        return True

    def _renew(
        self, state: State, slots: torch.Tensor, positions: torch.Tensor, is_reused: torch.Tensor, reused: int
    ) -> torch.Tensor:
        """Compute the positions afresh, and return whether each token went through every layer."""
        cache, check = self.runner.cache, min(_CHECK_LAYER, self._layers - 1)
        before = cache.keys[check].index_select(0, slots[positions])
        hidden = self.runner.embed([state.request.tokens[at] for at in positions.tolist()])
        for layer in range(self._layers):
            with self.timing(state, "computing"):
                parts = zip(hidden.split(_TOKENS_AT_ONCE), positions.split(_TOKENS_AT_ONCE), strict=True)
                hidden = torch.cat([self._through(layer, part, slots, places) for part, places in parts])
            if layer == check:
                with self.timing(state, "choosing"):
                    change = (cache.keys[check].index_select(0, slots[positions]) - before).float().abs().sum((1, 2))
                    count = len(positions) - reused + max(round(self.tuning.ratio * reused), 1)
                    kept = change.masked_fill(~is_reused[positions], torch.inf).topk(count).indices.sort().values
                    hidden, positions = hidden[kept], positions[kept]
        return torch.zeros_like(is_reused).index_fill_(0, positions, True)

    def _through(self, layer: int, hidden: torch.Tensor, slots: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
        return self.runner.through(layer, hidden, positions, slots[positions], _Scattered(slots, positions))
