"""Decoding steps replayed from CUDA graphs, whose inputs stay on the device from one token to the next."""

import bisect
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, chain
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from inference.engines.decoder.attention import Chunk, Step
from inference.engines.decoder.kernel import Tiles
from inference.engines.decoder.kv_cache import KVCache
from inference.engines.decoder.module_runner import Layout, ModuleRunner

# A graph has a fixed number of rows, so a batch is padded to the next of these.
_ROWS = (1, 2, 4, 8, 16, 32, 64, 96, 128, 192, 256, 320, 384, 448, 512)
_TABLE_SLOTS = 2**21

# By the number of rows.
Steps = dict[int, Callable[[], None]]


def capture(steps: Steps, device: torch.device) -> Steps:
    """The replay of each step. The graphs share one pool of memory, which works only if they share a stream too."""
    replays: Steps = {}
    with torch.cuda.device(device):
        pool, stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream(device)
        stream.wait_stream(torch.cuda.current_stream())
        for rows, step in steps.items():
            with torch.cuda.stream(stream):
                step()  # compiles the kernel and sets up cuBLAS, which a capture cannot do
            torch.cuda.synchronize()
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, pool=pool, stream=stream, capture_error_mode="thread_local"):
                step()
            replays[rows] = graph.replay
    return replays


def _normalise(norm: Any, hidden: torch.Tensor) -> torch.Tensor:
    return functional.rms_norm(hidden, norm.weight.shape, norm.weight, norm.variance_epsilon)


class GraphRunner(ModuleRunner):
    """A runner that replays captured CUDA graphs. Without CUDA the same steps run, uncaptured."""

    def __init__(self, model: Any, cache: KVCache, layout: Layout) -> None:
        super().__init__(model, cache, layout, Tiles.of)
        for module in model.modules():
            if type(module).__name__.endswith("RMSNorm"):
                module.forward = partial(_normalise, module)  # one kernel in place of eight
        # The frequencies of a covered model are fixed, and asking whether they should grow would wait for the device.
        model.model.rotary_emb.rope_type = "default"
        # Where padding and finished rows write.
        self.scratch = cache.take(1)[0]
        self._slots = torch.full((_TABLE_SLOTS,), self.scratch, device=self.device)
        self._tokens = torch.zeros(_ROWS[-1], dtype=torch.int64, device=self.device)
        self._tiles = torch.tensor([(row, 1, 0, 1) for row in range(_ROWS[-1])], device=self.device)
        self.vocabulary: int = model.config.vocab_size
        self._logits = torch.empty(_ROWS[-1], self.vocabulary, device=self.device)
        self._rows = 0
        # Largest first, so that the others fit into its memory.
        steps: Steps = {rows: partial(self._decode, rows) for rows in reversed(_ROWS)}
        self._replays = capture(steps, self.device) if self.device.type == "cuda" else steps

    def _decode(self, rows: int) -> None:
        tiles = self._tiles[:rows]
        positions = tiles[:, 3] - 1
        written = self._slots.index_select(0, tiles[:, 2] + positions)
        step = Step(self.cache, {self._slots.device: (written, Tiles(self._slots, tiles))})
        self._logits[:rows].copy_(self._forward(self._tokens[:rows], positions, step))

    def holds(self, chunks: Sequence[Chunk], ahead: int = 0) -> bool:
        return len(chunks) <= _ROWS[-1] and sum(len(chunk.slots) + ahead for chunk in chunks) < _TABLE_SLOTS

    def run(self, chunks: Sequence[Chunk], unscored: Sequence[Chunk] = ()) -> torch.Tensor:
        if unscored or any(len(chunk.tokens) > 1 or chunk.shared for chunk in chunks) or not self.holds(chunks):
            return super().run(chunks, unscored)
        self.begin(chunks)
        return self.replay().clone()

    def begin(self, chunks: Sequence[Chunk], ahead: int = 0) -> None:
        """Start a run of decoding steps.

        Each chunk has one token, and its slots end with those of `ahead` tokens more.
        """
        self._rows, sizes = len(chunks), [len(chunk.slots) for chunk in chunks]
        # Entry 0 stays the scratch slot, which is the whole context of a padding row.
        slots = np.fromiter(chain.from_iterable(chunk.slots for chunk in chunks), np.int64, sum(sizes))
        self._slots[1 : len(slots) + 1].copy_(torch.from_numpy(slots))
        contexts = [(start, size - ahead) for start, size in zip(accumulate(sizes, initial=1), sizes, strict=False)]
        self._tiles[:, 2:].copy_(torch.tensor(contexts + [(0, 1)] * (_ROWS[-1] - len(chunks))))
        self._tokens[: len(chunks)].copy_(torch.tensor([chunk.tokens[0] for chunk in chunks]))

    def replay(self) -> torch.Tensor:
        """The logits, until the next call writes over them."""
        self._replays[_ROWS[bisect.bisect_left(_ROWS, self._rows)]]()
        return self._logits[: self._rows]

    def follow(self, tokens: torch.Tensor) -> None:
        """Make these the next input."""
        self._tokens[: self._rows].copy_(tokens)
        self._tiles[: self._rows, 3].add_(1)
