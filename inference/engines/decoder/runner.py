"""What runs the model for the decoder engine: one forward pass over many sequences, with no padding."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate

import torch

from inference.engines.decoder.attention import Chunk, Reader
from inference.engines.decoder.kv_cache import KVCache


class Runner(ABC):
    cache: KVCache
    device: torch.device
    # How many tokens a step can take for little more than the cost of one.
    free_tokens = 1

    def run(self, chunks: Sequence[Chunk], unscored: Sequence[Chunk] = ()) -> torch.Tensor:
        """Fill the cache for all chunks, and return the logits after the scored tokens of `chunks`, a row for each."""
        laid_out = sorted((*chunks, *unscored), key=lambda chunk: chunk.order)
        ends = dict(zip(map(id, laid_out), accumulate(len(chunk.tokens) for chunk in laid_out), strict=True))
        scored = [at for chunk in chunks for at in range(ends[id(chunk)] - chunk.scored, ends[id(chunk)])]
        return self._run(laid_out, scored or [0])[: len(scored)]

    @abstractmethod
    def _run(self, chunks: Sequence[Chunk], scored: list[int]) -> torch.Tensor:
        """The logits after some of the tokens of chunks that lie end to end.

        Hunyuan's output depends on absolute position, so each sequence counts from its own first token.
        """

    @property
    @abstractmethod
    def frequencies(self) -> torch.Tensor:
        """Those of RoPE."""

    @property
    @abstractmethod
    def key_gains(self) -> torch.Tensor | None:
        """[layers, head width], if keys are normalised after they have been turned by their position."""

    @abstractmethod
    def embed(self, tokens: list[int]) -> torch.Tensor:
        """The input of the first layer."""

    @abstractmethod
    def through(
        self, layer: int, hidden: torch.Tensor, positions: torch.Tensor, written: torch.Tensor, reader: Reader
    ) -> torch.Tensor:
        """One layer's output for tokens at any positions, whose keys and values go to the slots `written`."""
