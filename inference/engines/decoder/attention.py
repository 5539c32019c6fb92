"""Attention over the KV cache, for a step whose sequences lie end to end in one row."""

import itertools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch.nn import functional

from inference.engines.decoder.kv_cache import KVCache
from inference.engines.decoder.partial import Partial, attend_part

# Bounds the keys gathered at once.
_GROUP_SLOTS = 8192
_numbers = itertools.count(1)


class Shared:
    """The slots of a long context with which several sequences start."""

    def __init__(self, slots: list[int]) -> None:
        self.length, self.number, self._slots = len(slots), next(_numbers), slots
        self._is_in_a_row = slots == list(range(slots[0], slots[0] + len(slots)))
        self._indices: dict[torch.device, torch.Tensor] = {}
        # A sparse method's summaries.
        self.grids: dict[object, Any] = {}

    def index(self, device: torch.device) -> torch.Tensor:
        if device not in self._indices:
            self._indices[device] = torch.tensor(self._slots, device=device)
        return self._indices[device]

    def read(self, layer: torch.Tensor) -> torch.Tensor:
        """[key heads, tokens, width]"""
        if self._is_in_a_row:
            return layer.narrow(0, self._slots[0], self.length).transpose(0, 1)
        return layer.index_select(0, self.index(layer.device)).transpose(0, 1)


class Viewer(Protocol):
    """A reader that attends to a part of a shared context in place of the whole."""

    number: int

    def attend(self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float) -> Partial: ...


@dataclass(slots=True)
class Chunk:
    """New tokens of one sequence. `slots` is its whole context, and ends with the slots of these tokens."""

    tokens: list[int]
    slots: list[int]
    shared: Shared | None = None
    viewer: Viewer | None = None
    # After how many of its last tokens the logits are wanted.
    scored: int = 1

    @property
    def order(self) -> tuple[int, bool, int, int]:
        viewer = self.viewer.number if self.viewer else 0
        return self.shared.number if self.shared else 0, len(self.tokens) > 1, len(self.slots), viewer


def _pad_slots(chunks: Sequence[Chunk], device: torch.device) -> torch.Tensor:
    table = np.empty((len(chunks), len(chunks[-1].slots)), dtype=np.int64)
    for row, chunk in zip(table, chunks, strict=True):
        row[: len(chunk.slots)] = chunk.slots
        # Padding is masked, but must name a written slot: an unwritten one may hold NaN.
        row[len(chunk.slots) :] = chunk.slots[0]
    return torch.from_numpy(table).to(device)


def _gather(source: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
    return source.index_select(0, index.flatten()).unflatten(0, index.shape).transpose(1, 2)


class GatheredGroup:
    """Sequences of similar length, padded to one batch for torch's fused attention."""

    def __init__(self, chunks: Sequence[Chunk], keys: torch.Tensor) -> None:
        device = keys.device
        self._slots = _pad_slots(chunks, device)  # [rows, context]
        new = torch.tensor([[len(chunk.tokens)] for chunk in chunks])
        old = torch.tensor([[len(chunk.slots) - len(chunk.tokens)] for chunk in chunks])
        steps = torch.arange(int(new.max()))
        offsets = torch.minimum(steps, new - 1)  # [rows, longest]
        self._queries = (new.cumsum(0) - new + offsets).to(device)
        self._real = (steps < new).flatten().nonzero()[:, 0].to(device)
        visible = torch.arange(self._slots.shape[1]) <= (old + offsets)[:, None, :, None]
        self._mask = torch.where(visible, 0.0, -torch.inf).to(device, keys.dtype)

    def attend(self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float) -> torch.Tensor:
        keys, values = _gather(keys, self._slots), _gather(values, self._slots)
        if self._queries.shape[1] == 1:
            # With one query a row, the heads that share a key head can stand in for its queries.
            grouped = query.unflatten(1, (keys.shape[1], -1))
            return functional.scaled_dot_product_attention(grouped, keys, values, self._mask, scale=scale).flatten(1, 2)
        output = functional.scaled_dot_product_attention(
            _gather(query, self._queries), keys, values, self._mask, scale=scale, enable_gqa=True
        )
        return output.transpose(1, 2).flatten(0, 1).index_select(0, self._real)

    def attend_part(self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float) -> Partial:
        rows, longest = self._queries.shape
        folded = _gather(query, self._queries).reshape(rows, keys.shape[1], -1, query.shape[2])
        mask = self._mask if longest == 1 else self._mask.repeat(1, 1, folded.shape[2] // longest, 1)
        part = attend_part(folded, _gather(keys, self._slots), _gather(values, self._slots), mask, scale)
        unfolded = (tensor.unflatten(2, (-1, longest)).flatten(1, 2).transpose(1, 2).flatten(0, 1) for tensor in part)
        return Partial(*(tensor.index_select(0, self._real) for tensor in unfolded))


class _InPlaceGroup:
    """Attention to the cache in place, for one new token a sequence on the CPU, where gathering would cost more."""

    def __init__(self, chunks: Sequence[Chunk], keys: torch.Tensor, heads: int) -> None:
        slots = _pad_slots(chunks, keys.device)
        rows, context = slots.shape
        key_heads = keys.shape[1]
        key_head = torch.arange(heads) // (heads // key_heads)
        self._index = (slots[:, None] * key_heads + key_head[:, None]).flatten(0, 1)  # [rows * heads, context]
        lengths = torch.tensor([len(chunk.slots) for chunk in chunks]).repeat_interleave(heads)
        mask = torch.where(torch.arange(context) < lengths[:, None], 0.0, -torch.inf)
        with warnings.catch_warnings(action="ignore"):  # torch calls its sparse layouts beta
            self._pattern = torch.sparse_csr_tensor(
                torch.arange(rows * heads + 1) * context,
                self._index.flatten(),
                mask.flatten(),
                (rows * heads, len(keys) * key_heads),
                check_invariants=False,
            )

    def attend(self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float) -> torch.Tensor:
        scores = torch.sparse.sampled_addmm(self._pattern, query.flatten(0, 1), keys.flatten(0, 1).T, alpha=scale)
        weights = scores.values().view_as(self._index).softmax(-1)
        output = functional.embedding_bag(self._index, values.flatten(0, 1), mode="sum", per_sample_weights=weights)
        return output.view(query.shape)


def similar_lengths(chunks: Sequence[Chunk]) -> Iterator[Sequence[Chunk]]:
    start = 0
    for index, chunk in enumerate(chunks):
        (_, is_prefill, length, _), (_, first_is_prefill, shortest, _) = chunk.order, chunks[start].order
        too_much = length > 1.3 * shortest + 16 or (index - start + 1) * length > _GROUP_SLOTS
        if index > start and (is_prefill != first_is_prefill or too_much):
            yield chunks[start:index]
            start = index
    yield chunks[start:]


class Reader(Protocol):
    """How one step's queries read a layer of the cache."""

    def attend(self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float) -> torch.Tensor: ...


class Joined:
    """Several readers as one, of which each takes so many of the tokens."""

    def __init__(self, readers: Sequence[Reader], sizes: Sequence[int]) -> None:
        self._readers, self._sizes = readers, list(sizes)

    def attend(self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float) -> torch.Tensor:
        parts = zip(self._readers, query.split(self._sizes), strict=True)
        outputs = [reader.attend(part, keys, values, scale) for reader, part in parts]
        return outputs[0] if len(outputs) == 1 else torch.cat(outputs)


class Groups(Joined):
    """Attention in groups of sequences, with torch's own kernels, on any device. `keys` is a layer of the cache."""

    def __init__(self, chunks: Sequence[Chunk], keys: torch.Tensor, heads: int) -> None:
        in_place = keys.device.type == "cpu" and keys.dtype == torch.float32
        readers: list[Reader] = []
        sizes = []
        for group in similar_lengths(chunks):
            size = sum(len(chunk.tokens) for chunk in group)
            sizes.append(size)
            decoding_in_place = in_place and size == len(group)
            readers.append(_InPlaceGroup(group, keys, heads) if decoding_in_place else GatheredGroup(group, keys))
        super().__init__(readers, sizes)


class Step:
    """Where one forward pass writes and reads the cache. Built once, for all the layers on each device."""

    def __init__(self, cache: KVCache, plans: Mapping[torch.device, tuple[torch.Tensor, Reader]]) -> None:
        """A plan is the slot of each new token, and a reader."""
        self._cache, self._plans = cache, plans

    def attend(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
    ) -> torch.Tensor:
        """Store a layer's new keys and values, and attend to the cache. All tensors are [tokens, heads, width]."""
        keys, values = self._cache.keys[layer], self._cache.values[layer]
        written, reader = self._plans[keys.device]
        # Writing comes first, so that a sequence can read an instruction that is computed in this same step.
        keys.index_copy_(0, written, key)
        values.index_copy_(0, written, value)
        return reader.attend(query, keys, values, scale)


def cached_attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    scaling: float,
    duiyi_step: Step,
    **_: object,
) -> tuple[torch.Tensor, None]:
    """transformers' attention interface, whose inputs are [1, heads, tokens, width]. The step holds the masks."""
    query, key, value = (tensor[0].transpose(0, 1) for tensor in (query, key, value))
    return duiyi_step.attend(module.layer_idx, query, key, value, scaling)[None], None
