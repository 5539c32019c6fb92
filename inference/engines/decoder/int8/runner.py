"""A forward pass over many sequences in the int8 kernels."""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from inference.engines.decoder.attention import Chunk, Groups, Reader
from inference.engines.decoder.int8.kernels import arrays
from inference.engines.decoder.int8.kernels.arrays import Array, Tokens, Work
from inference.engines.decoder.int8.kernels.forward import ATTEND, STAGES
from inference.engines.decoder.int8.kernels.tiles import TILE_ROWS
from inference.engines.decoder.int8.team import Team, aligned
from inference.engines.decoder.int8.weights import Weights
from inference.engines.decoder.kv_cache import KVCache
from inference.engines.decoder.runner import Runner
from inference.engines.decoder.shared import reader_of

_LONG_PROMPT = 512
_ATTENDING = [action for action, _ in STAGES].index(ATTEND)


def _reads_in_torch(chunk: Chunk) -> bool:
    """torch's attention takes many tokens at once, which pays for a background or a long prompt."""
    return bool(chunk.shared) or (len(chunk.slots) > _LONG_PROMPT and len(chunk.tokens) > Int8Runner.free_tokens)


class Int8Runner(Runner):
    # A step waits for the weights to come from memory, so up to so many tokens cost little more than one.
    free_tokens = max(2 * TILE_ROWS // 3, 4)

    def __init__(self, weights: Weights, cache_bytes: int, threads: int, converted: Path) -> None:
        self._weights, self._model, self._team = weights, weights.model, Team(weights.model, threads, converted)
        self._layers, _, self._width = weights.model.head_gains.shape
        self.device = torch.device("cpu")
        slots = cache_bytes // (2 * self._layers * weights.key_heads * self._width * torch.float32.itemsize)
        self.cache = KVCache(slots, [self.device] * self._layers, weights.key_heads, self._width, torch.float32)
        self._cache = self.cache.memory[self.device].numpy()

    @property
    def frequencies(self) -> torch.Tensor:
        return torch.from_numpy(self._weights.frequencies)

    @property
    def key_gains(self) -> torch.Tensor | None:
        return torch.from_numpy(self._model.head_gains[:, 1]) if self._model.head_norm == arrays.AFTER else None

    @torch.inference_mode()
    def _run(self, chunks: Sequence[Chunk], scored: list[int]) -> torch.Tensor:
        counts, lengths = np.array([(len(chunk.tokens), len(chunk.slots)) for chunk in chunks]).T
        positions = np.arange(counts.sum()) + np.repeat(lengths - counts.cumsum(), counts)
        hidden = self._embedded([token for chunk in chunks for token in chunk.tokens])
        end = self._layers * len(STAGES)
        if any(map(_reads_in_torch, chunks)):
            written = np.array([slot for chunk in chunks for slot in chunk.slots[-len(chunk.tokens) :]])
            reader = reader_of(chunks, self.cache.keys[0], self._model.heads, Groups)
            self._run_with(reader, self._placed(positions, written), self._work(hidden), range(self._layers))
            return self._logits(hidden[scored])
        slots = np.fromiter(chain.from_iterable(chunk.slots for chunk in chunks), np.int64, lengths.sum())
        starts = np.repeat(lengths.cumsum() - lengths, counts)
        tokens, work = self._tokens(positions, slots, starts, starts + positions + 1), self._work(hidden)
        # Once the last layer has its keys and values, only the tokens that are scored still count.
        last_attention = end - len(STAGES) + _ATTENDING
        self._team.run(tokens, work, 0, last_attention)
        rest = self._work(hidden[scored])
        rest.projected[:] = work.projected[scored]
        self._team.run(tokens._replace(starts=starts[scored], ends=tokens.ends[scored]), rest, last_attention, end)
        return self._logits(rest.hidden)

    def embed(self, tokens: Sequence[int]) -> torch.Tensor:
        return torch.from_numpy(self._embedded(tokens))

    @torch.inference_mode()
    def through(
        self, layer: int, hidden: torch.Tensor, positions: torch.Tensor, written: torch.Tensor, reader: Reader
    ) -> torch.Tensor:
        work = self._work(hidden.numpy().copy())
        self._run_with(reader, self._placed(positions.numpy(), written.numpy()), work, range(layer, layer + 1))
        return torch.from_numpy(work.hidden)

    def _run_with(self, reader: Reader, tokens: Tokens, work: Work, layers: range) -> None:
        """Run layers whose attention is not the kernels' own."""
        heads, first = self._model.heads, layers.start * len(STAGES)
        queries, attended = (
            torch.from_numpy(array)[:, : heads * self._width].unflatten(1, (heads, -1))
            for array in (work.projected, work.attended)
        )
        for layer in layers:
            self._team.run(tokens, work, first, attention := layer * len(STAGES) + _ATTENDING)
            keys, values = self.cache.keys[layer], self.cache.values[layer]
            attended.copy_(reader.attend(queries, keys, values, self._model.attention_scale))
            first = attention + 1
        self._team.run(tokens, work, first, layers.stop * len(STAGES))

    def _embedded(self, tokens: Sequence[int]) -> Array:
        hidden = aligned((len(tokens), self._model.matrices[0, arrays.INPUTS]))
        hidden[:, self._model.hidden_size :] = 0
        # A token at a time is too little to wake torch's threads, which would then spin on the team's cores.
        for row, token in zip(torch.from_numpy(hidden)[:, : self._model.hidden_size], tokens, strict=True):
            row.copy_(self._weights.embedding[token])
        return hidden

    def _placed(self, positions: Array, written: Array) -> Tokens:
        """Tokens whose contexts the kernels need not know."""
        return self._tokens(positions, written, np.arange(len(written)), np.arange(len(written)) + 1)

    def _tokens(self, positions: Array, slots: Array, starts: Array, ends: Array) -> Tokens:
        angles = np.outer(positions.astype(np.float32), self._weights.frequencies)
        turns: Sequence[Callable[[Array], Array]] = (np.cos, np.sin)
        cosines, sines = (turn(angles) * np.float32(self._weights.turn_scale) for turn in turns)
        return Tokens(cosines, sines, slots, starts, ends, self._cache)

    def _work(self, hidden: Array, projection: int = arrays.QKV) -> Work:
        rows, inputs = len(hidden), self._model.matrices[: arrays.MATRICES, arrays.INPUTS]
        attended = aligned((rows, inputs[arrays.OUT]))
        attended[:, self._model.heads * self._width :] = 0
        return Work(
            hidden,
            aligned((rows, self._model.matrices[projection, arrays.OUTPUTS])),
            attended,
            aligned((rows, inputs[arrays.DOWN])),
            aligned(((rows + TILE_ROWS) * inputs.max(),), np.uint8),
            aligned((rows,)),
        )

    def _logits(self, hidden: Array) -> torch.Tensor:
        work, first = self._work(hidden, projection=-1), self._layers * len(STAGES)
        nothing = np.zeros(0, np.int64)
        self._team.run(self._placed(nothing, nothing), work, first, first + 2)
        return torch.from_numpy(work.projected[:, : len(self._weights.embedding)])
