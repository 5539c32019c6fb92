"""What the sparse methods share: the background in blocks, and gathering those that score best for each key head.

The first block, the last few, and all of the request's own tokens are always read. A block that is not chosen still
counts, as one token with its mean key and value.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import torch

from inference.engines.decoder.approximate.method import Method, State, View
from inference.engines.decoder.approximate.tuning import Tuning
from inference.engines.decoder.blocks import Blocks
from inference.engines.decoder.runner import Runner


class Grid:
    """The blocks of one background, shared by its requests."""

    def __init__(self, slots: torch.Tensor, tuning: Tuning) -> None:
        size = tuning.block
        self.count = len(slots) // size - 1 - tuning.local
        end = size * (1 + self.count)
        self.middle, self.fixed = slots[size:end].view(-1, size), torch.cat([slots[:size], slots[end:]])
        self.chosen = min(max(int(tuning.ratio * self.count), tuning.min_blocks), self.count)
        # By layer.
        self.means: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}
        self.summaries: dict[int, Any] = {}

    def blocks_of(self, layer: torch.Tensor) -> torch.Tensor:
        """[blocks, tokens, key heads, width]"""
        return layer.index_select(0, self.middle.flatten()).unflatten(0, self.middle.shape)


@dataclass
class Choice:
    # [key heads, chosen], counted from the first block between the fixed ones.
    blocks: torch.Tensor
    # None where there is no room to keep it between steps.
    view: View | None


class Sparse(Method):
    def __init__(self, tuning: Tuning, runner: Runner, blocks: Blocks) -> None:
        super().__init__(tuning, runner, blocks)
        # In tokens, for gathered blocks that are kept between steps.
        self._room = runner.cache.size // 2
        self._keeping: dict[State, int] = {}

    def scores(self, grid: Grid, layer: int, query: torch.Tensor) -> torch.Tensor:
        """[key heads, blocks], higher for the better. `query` is [key heads, queries, width]."""
        raise NotImplementedError

    def request_begins(self, state: State) -> None:
        super().request_begins(state)
        tuning, background = self.tuning, state.background
        if not state.reason and (
            not background or background.length // tuning.block <= 1 + tuning.local + tuning.min_blocks
        ):
            state.reason = "few_blocks"
        if background and not state.reason:
            if tuning not in background.grids:
                background.grids[tuning] = Grid(background.index(self.runner.device), tuning)
            grid = self.grid_of(state)
            state.is_sparse, size = True, self._copies * (grid.chosen * tuning.block + grid.count + len(grid.fixed))
            if size <= self._room:
                self._keeping[state], self._room = size, self._room - size

    @property
    def _copies(self) -> int:
        return int(self.tuning.stride > 1)

    def request_finished(self, state: State) -> None:
        self._room += self._keeping.pop(state, 0)
        if state.steps:
            state.picture = [self._shares(self.grid_of(state), layer.blocks) for layer in state.layers.values()]
        state.layers = {}

    def _shares(self, grid: Grid, blocks: torch.Tensor) -> torch.Tensor:
        middle = torch.bincount(blocks.flatten(), minlength=grid.count) / len(blocks)
        return torch.nn.functional.pad(middle, (1, self.tuning.local), value=1)

    def grid_of(self, state: State) -> Grid:
        assert state.background
        grid: Grid = state.background.grids[self.tuning]
        return grid

    def attention_begins(self, state: State, layer: int, query: torch.Tensor) -> View:
        grid, fixed = self.grid_of(state), 1 + self.tuning.local
        state.steps += layer == 0
        choice = state.layers[layer] = self.choice(state, layer, query)
        state.counts.update(chosen=grid.chosen + fixed, total=grid.count + fixed)
        with self.timing(state, "gathering"):
            view = choice.view or self.gather(grid, layer, choice.blocks)
        choice.view = view if self._keeping.get(state) else None
        return view

    def choice(self, state: State, layer: int, query: torch.Tensor) -> Choice:
        grid, last = self.grid_of(state), state.layers.get(layer)
        if last and (state.steps - 1) % self.tuning.stride:
            return cast(Choice, last)
        with self.timing(state, "choosing"):
            return Choice(
                self.scores(grid, layer, self.grouped(layer, query)).topk(grid.chosen, sorted=False).indices, None
            )

    def grouped(self, layer: int, query: torch.Tensor) -> torch.Tensor:
        heads = self.runner.cache.keys[layer].shape[1]
        return query.float().unflatten(1, (heads, -1)).transpose(0, 1).flatten(1, 2)

    def means(self, grid: Grid, layer: int) -> Sequence[torch.Tensor]:
        """The means of each block's keys and of its values: [key heads, blocks, width]."""
        if layer not in grid.means:
            cache = self.runner.cache
            keys, values = (
                grid.blocks_of(stored[layer]).mean(1).transpose(0, 1) for stored in (cache.keys, cache.values)
            )
            grid.means[layer] = keys.contiguous(), values.contiguous()
        return grid.means[layer]

    def _rows(self, layer: int, slots: torch.Tensor) -> Iterator[torch.Tensor]:
        """Each head's own slots of the keys, and of the values."""
        cache, heads = self.runner.cache, len(slots)
        index = (slots * heads + torch.arange(heads, device=slots.device)[:, None]).flatten()
        for source in (cache.keys[layer], cache.values[layer]):
            yield source.flatten(0, 1).index_select(0, index).unflatten(0, slots.shape)

    def gather(self, grid: Grid, layer: int, blocks: torch.Tensor) -> View:
        """The fixed tokens, the blocks, and the means."""
        slots = torch.cat([grid.fixed.expand(len(blocks), -1), grid.middle[blocks].flatten(1)], 1)
        keys, values = self._rows(layer, torch.nn.functional.pad(slots, (0, grid.count)))
        keys[:, -grid.count :], values[:, -grid.count :] = self.means(grid, layer)
        return self._weighed(View(keys, values, keys.new_zeros(keys.shape[:2])), grid, blocks)

    def replace_last(self, view: View, grid: Grid, layer: int, blocks: torch.Tensor, count: int) -> None:
        place = slice(-grid.count - count * self.tuning.block, -grid.count)
        view.keys[:, place], view.values[:, place] = self._rows(layer, grid.middle[blocks[:, -count:]].flatten(1))
        self._weighed(view, grid, blocks)

    def _weighed(self, view: View, grid: Grid, blocks: torch.Tensor) -> View:
        view.bias[:, -grid.count :].fill_(math.log(self.tuning.block)).scatter_(1, blocks, -torch.inf)
        return view
