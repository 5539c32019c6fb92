"""Attention over the KV cache as one Triton kernel: any lengths, slots in any order, nothing gathered or padded."""

import contextlib
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
import triton
import triton.language as tl

from inference.engines.decoder.attention import Chunk
from inference.engines.devices import capability_of

# Rows of a tile, each one token's query for one head. A matrix product in Triton needs 16.
_DECODING_ROWS, _PREFILL_ROWS = 16, 64
# On a card older than this, Triton uses no tensor cores, and only the smallest tiles fit the registers.
_TENSOR_CORES_FROM = 80


# Triton reads annotations as part of the kernel, so its tensors have none.
@triton.jit
def attend_tile(  # type: ignore[no-untyped-def]
    query,
    keys,
    values,
    output,
    slots,
    tiles,
    scale,
    KEY_HEADS: tl.constexpr,
    GROUP: tl.constexpr,
    WIDTH: tl.constexpr,
    COLUMNS: tl.constexpr,
    ROWS: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """A few consecutive tokens of one sequence, for the query heads that share one key head."""
    tile, key_head = tiles + 4 * tl.program_id(0), tl.program_id(1)
    first, count, start, length = tl.load(tile), tl.load(tile + 1), tl.load(tile + 2), tl.load(tile + 3)
    row, column = tl.arange(0, ROWS), tl.arange(0, COLUMNS)
    token = row // GROUP
    place = (((first + token) * KEY_HEADS + key_head) * GROUP + row % GROUP)[:, None] * WIDTH + column[None, :]
    is_real = (token < count)[:, None] & (column < WIDTH)[None, :]
    queries = tl.load(query + place, mask=is_real, other=0.0)
    last_seen = tl.minimum(length - count + token, length - 1)
    # The softmax is kept up to date block by block. Every row sees key 0, so the peak is finite after the first.
    peak = tl.full([ROWS], float("-inf"), tl.float32)
    total = tl.zeros([ROWS], tl.float32)
    mixed = tl.zeros([ROWS, COLUMNS], tl.float32)
    for at in range(0, length, BLOCK):
        index = at + tl.arange(0, BLOCK)
        slot = tl.load(slots + start + index, mask=index < length, other=0)
        cached = (slot * KEY_HEADS + key_head)[:, None] * WIDTH + column[None, :]
        is_cached = (index < length)[:, None] & (column < WIDTH)[None, :]
        scores = tl.dot(queries, tl.trans(tl.load(keys + cached, mask=is_cached, other=0.0)), input_precision="ieee")
        scores = tl.where(index[None, :] <= last_seen[:, None], scores * scale, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights, decay = tl.exp(scores - new_peak[:, None]), tl.exp(peak - new_peak)
        block = tl.load(values + cached, mask=is_cached, other=0.0)
        mixed = mixed * decay[:, None] + tl.dot(weights.to(block.dtype), block, input_precision="ieee")
        total, peak = total * decay + tl.sum(weights, 1), new_peak
    tl.store(output + place, (mixed / total[:, None]).to(queries.dtype), mask=is_real)


def prefill_rows(capability: int) -> int:
    return _PREFILL_ROWS if capability >= _TENSOR_CORES_FROM else _DECODING_ROWS


def constants(keys: torch.Tensor, heads: int, rows: int, capability: int) -> dict[str, int]:
    key_heads, width = keys.shape[1:]
    return {
        "KEY_HEADS": key_heads,
        "GROUP": heads // key_heads,
        "WIDTH": width,
        "COLUMNS": max(triton.next_power_of_2(width), 16),
        "ROWS": max(triton.next_power_of_2(heads // key_heads), rows),
        # Sized for the shared memory of the smallest cards.
        "BLOCK": 64 // keys.dtype.itemsize if capability >= _TENSOR_CORES_FROM else 16,
    }


class Tiles:
    def __init__(self, slots: torch.Tensor, tiles: torch.Tensor, rows: int = _DECODING_ROWS) -> None:
        """`slots` holds every sequence's context, end to end.

        A tile is its first token, its number of tokens, where its context starts, and how long that is with them.
        """
        self._slots, self._tiles, self._rows = slots, tiles, rows

    @classmethod
    def of(cls, chunks: Sequence[Chunk], keys: torch.Tensor, heads: int) -> "Tiles":
        is_prefill = any(len(chunk.tokens) > 1 for chunk in chunks)
        rows = prefill_rows(capability_of(keys.device)) if is_prefill else _DECODING_ROWS
        size = max(rows // (heads // keys.shape[1]), 1)
        tiles, first, start = [], 0, 0
        for chunk in chunks:
            new, old = len(chunk.tokens), len(chunk.slots) - len(chunk.tokens)
            tiles += [(first + at, min(size, new - at), start, old + min(at + size, new)) for at in range(0, new, size)]
            first, start = first + new, start + len(chunk.slots)
        slots = torch.from_numpy(np.fromiter(chain.from_iterable(chunk.slots for chunk in chunks), np.int64, start))
        return cls(slots.to(keys.device), torch.tensor(tiles, device=keys.device), rows)

    def attend(self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float) -> torch.Tensor:
        query = query.contiguous()
        output = torch.empty_like(query)
        with torch.cuda.device(query.device) if query.is_cuda else contextlib.nullcontext():
            attend_tile[len(self._tiles), keys.shape[1]](
                *(query, keys, values, output, self._slots, self._tiles, scale),
                **constants(keys, query.shape[1], self._rows, capability_of(keys.device)),
                num_stages=2,
            )
        return output
