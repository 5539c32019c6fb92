"""`gsa`: a block is scored by the attention that each head would give it. A thread loads the next choice meanwhile.

Most of a choice is the blocks that have scored well of late. Up to a quarter is chosen anew in every step, since
attention jumps, and a choice that is a few steps old loses more than rough scores do.
"""

from concurrent.futures import Future, ThreadPoolExecutor

import torch

from inference.engines.decoder.approximate.method import State
from inference.engines.decoder.approximate.sparse import Choice, Grid, Sparse
from inference.engines.decoder.approximate.tuning import Tuning
from inference.engines.decoder.blocks import Blocks
from inference.engines.decoder.runner import Runner
from inference.engines.devices import use_one_thread_here

_FRESH_SHARE, _MOST_FRESH, _DECAY = 0.25, 24, 0.8
# A block whose keys are spread out gets more attention than its mean key would.
_SPREAD_WEIGHT = 0.25


class Prefetching(Sparse):
    """A load that is late is waited for. A stale choice would make the output depend on timing."""

    def __init__(self, tuning: Tuning, runner: Runner, blocks: Blocks) -> None:
        super().__init__(tuning, runner, blocks)
        self._loader = ThreadPoolExecutor(1, "duiyi-prefetch", use_one_thread_here)
        self._ahead: dict[tuple[State, int], Future[Choice]] = {}
        self._of_late: dict[tuple[State, int], torch.Tensor] = {}

    @property
    def _copies(self) -> int:
        return 2

    def scores(self, grid: Grid, layer: int, query: torch.Tensor) -> torch.Tensor:
        if layer not in grid.summaries:
            keys = grid.blocks_of(self.runner.cache.keys[layer]).float()
            means = keys.mean(1, keepdim=True)
            both = torch.cat([means[:, 0], _SPREAD_WEIGHT * keys.sub_(means).square_().mean(1)], -1)
            grid.summaries[layer] = both.permute(1, 2, 0).contiguous()
        return (torch.cat([query, query * query], -1) @ grid.summaries[layer]).softmax(-1).sum(1)

    def choice(self, state: State, layer: int, query: torch.Tensor) -> Choice:
        grid, key = self.grid_of(state), (state, layer)
        choice = self._loaded(state, layer) if key in self._ahead else state.layers.get(layer)
        with self.timing(state, "choosing"):
            scores = self.scores(grid, layer, self.grouped(layer, query))
            self._of_late[key] = scores.add(self._of_late.get(key, 0), alpha=_DECAY)
            if not choice:
                return Choice(scores.topk(grid.chosen).indices, None)
            count = min(max(int(_FRESH_SHARE * grid.chosen), 1), _MOST_FRESH)
            kept = choice.blocks[:, : grid.chosen - count]
            fresh = scores.scatter_(1, kept, -1).topk(count, sorted=False).indices
            choice.blocks = torch.cat([kept, fresh], 1)
        if choice.view:
            with self.timing(state, "gathering"):
                self.replace_last(choice.view, grid, layer, choice.blocks, count)
        return choice

    def _loaded(self, state: State, layer: int) -> Choice:
        loading, size = self._ahead.pop((state, layer)), self.grid_of(state).chosen
        was_ready = loading.done()
        with self.timing(state, "waiting"):
            choice = loading.result()
        state.counts.update(wanted=size, prefetched=(size if was_ready and choice.view else 0))
        return choice

    def attention_finished(self, state: State, layer: int) -> None:
        if state.steps % self.tuning.stride == 0:
            self._ahead[state, layer] = self._loader.submit(self._load, state, layer, self._of_late[state, layer])

    @torch.inference_mode()
    def _load(self, state: State, layer: int, scores: torch.Tensor) -> Choice:
        blocks = scores.topk((grid := self.grid_of(state)).chosen).indices
        return Choice(blocks, self.gather(grid, layer, blocks) if self._keeping.get(state) else None)

    def request_finished(self, state: State) -> None:
        for layer in range(len(self.layer_of)):
            self._of_late.pop((state, layer), None)
            if loading := self._ahead.pop((state, layer), None):
                loading.cancel()
        super().request_finished(state)
