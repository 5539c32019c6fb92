"""`gsa`: a block is scored by the attention that each head would give it. A thread loads the next choice meanwhile."""

from concurrent.futures import Future, ThreadPoolExecutor

import torch

from inference.engines.attention import Tuning
from inference.engines.attention.method import State
from inference.engines.attention.sparse import Choice, Grid, Sparse
from inference.engines.decoder.blocks import Blocks
from inference.engines.decoder.runner import Runner


class Prefetching(Sparse):
    """A load that is late is waited for. A stale choice would make the output depend on timing."""

    def __init__(self, tuning: Tuning, runner: Runner, blocks: Blocks) -> None:
        super().__init__(tuning, runner, blocks)
        self._loader = ThreadPoolExecutor(1, "duiyi-prefetch")
        self._ahead: dict[tuple[State, int], Future[Choice]] = {}

    @property
    def _copies(self) -> int:
        return 2

    def scores(self, grid: Grid, layer: int, query: torch.Tensor) -> torch.Tensor:
        return (query @ self.means(grid, layer)[0].float().mT).softmax(-1).sum(1)

    def attention_finished(self, state: State, layer: int, query: torch.Tensor) -> None:
        if state.steps % self.tuning.stride == 0:
            with self.timing(state, "choosing"):
                blocks = self.choose(self.grid_of(state), layer, query)
            self._ahead[state, layer] = self._loader.submit(self._load, state, layer, blocks)

    @torch.inference_mode()
    def _load(self, state: State, layer: int, blocks: torch.Tensor) -> Choice:
        return Choice(blocks, self.gather(self.grid_of(state), layer, blocks) if self._keeping.get(state) else None)

    def renewed(self, state: State, layer: int, query: torch.Tensor) -> Choice:
        loading, size = self._ahead.pop((state, layer), None), self.grid_of(state).chosen
        was_ready = bool(loading and loading.done())
        with self.timing(state, "waiting"):
            choice = loading.result() if loading else None
        state.counts.update(wanted=size, prefetched=size * bool(was_ready and choice and choice.view))
        return choice or super().renewed(state, layer, query)

    def request_finished(self, state: State) -> None:
        for layer in state.layers:
            if loading := self._ahead.pop((state, layer), None):
                loading.cancel()
        super().request_finished(state)
