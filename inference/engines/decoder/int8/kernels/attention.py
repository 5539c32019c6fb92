"""Turning queries and keys by their position, and attending to the KV cache where it lies."""

import math
from typing import Any

from inference.engines.decoder.int8.kernels import arrays
from inference.engines.decoder.int8.kernels.arrays import Array, Model, Tokens, Work
from inference.engines.decoder.int8.kernels.vectors import (
    LANES,
    exp,
    four_totals,
    full,
    inlined,
    item,
    kernel,
    larger,
    largest_by_fours,
    load,
    prefetch,
    spread,
    store,
    total,
    total_by_fours,
)

# So many of the queries that share a key head read it together.
QUERIES = 4
_KEYS_AHEAD = 6
Four = tuple[Any, Any, Any, Any]


@inlined
def _normalise(head: Array, gains: Array, epsilon: float) -> None:
    squares = full(0)
    for at in range(0, len(head), LANES):
        squares = squares + load(head, at) * load(head, at)
    scale = full(1 / math.sqrt(total(squares) / len(head) + epsilon))
    for at in range(0, len(head), LANES):
        store(head, at, load(head, at) * scale * load(gains, at))


@inlined
def _turn(head: Array, cosines: Array, sines: Array) -> None:
    half = len(cosines)
    in_vectors = half - half % LANES
    for at in range(0, in_vectors, LANES):
        first, second, cosine, sine = load(head, at), load(head, half + at), load(cosines, at), load(sines, at)
        store(head, at, first * cosine - second * sine)
        store(head, half + at, second * cosine + first * sine)
    for at in range(in_vectors, half):
        one, other = head[at], head[half + at]
        head[at], head[half + at] = one * cosines[at] - other * sines[at], other * cosines[at] + one * sines[at]


@kernel
def place_row(model: Model, layer: int, tokens: Tokens, work: Work, row: int) -> None:
    """Finish a token's queries and keys, and store its keys and values."""
    layers, key_heads, width = len(tokens.cache) // 2, tokens.cache.shape[2], tokens.cache.shape[3]
    projected = work.projected[row]
    for index in range(model.heads + key_heads):
        head, gains = projected[index * width : (index + 1) * width], model.head_gains[layer, int(index >= model.heads)]
        if model.head_norm == arrays.BEFORE:
            _normalise(head, gains, model.epsilon)
        _turn(head, tokens.cosines[row], tokens.sines[row])
        if model.head_norm == arrays.AFTER:
            _normalise(head, gains, model.epsilon)
    slot = tokens.slots[tokens.ends[row] - 1]
    keys, values = tokens.cache[layer, slot], tokens.cache[layers + layer, slot]
    for at in range(0, key_heads * width, LANES):
        store(keys, at, load(projected, model.heads * width + at))
        store(values, at, load(projected, (model.heads + key_heads) * width + at))


@inlined
def _to_weights(scores: Array, count: int, scale: float) -> None:
    """Softmax down each column of [count, QUERIES]."""
    end = count * QUERIES
    store(scores, end, full(-math.inf))
    highest, sums = full(-math.inf), full(0)
    for at in range(0, end, LANES):
        highest = larger(highest, load(scores, at))
    highest = largest_by_fours(highest)
    for at in range(0, end, LANES):
        # Weights far below this would be subnormal numbers in the sums, which are slow.
        weights = exp(larger((load(scores, at) - highest) * full(scale), full(-50)))
        store(scores, at, weights)
        sums = sums + weights
    shares = full(1) / total_by_fours(sums)
    for at in range(0, end, LANES):
        store(scores, at, load(scores, at) * shares)


@inlined
def _added(sums: Four, weight: Any, values: Four) -> Four:
    return (
        sums[0] + weight * values[0],
        sums[1] + weight * values[1],
        sums[2] + weight * values[2],
        sums[3] + weight * values[3],
    )


@inlined
def _load_four(array: Array, start: int, places: Four) -> Four:
    return (
        load(array, start + places[0]),
        load(array, start + places[1]),
        load(array, start + places[2]),
        load(array, start + places[3]),
    )


@inlined
def _store_four(array: Array, start: int, places: Four, values: Four) -> None:
    for index in range(4):
        store(array, start + places[index], values[index])


@inlined
def _four_from(first: int, step: int, last: int) -> Four:
    """Where fewer are left, the last is done again."""
    return first, min(first + step, last), min(first + 2 * step, last), min(first + 3 * step, last)


@kernel
def attend(model: Model, layer: int, tokens: Tokens, work: Work, row: int, key_head: int, scores: Array) -> None:
    """The attention of one token's heads that share a key head."""
    layers, key_heads, width = len(tokens.cache) // 2, tokens.cache.shape[2], tokens.cache.shape[3]
    keys, values, slots = tokens.cache[layer], tokens.cache[layers + layer], tokens.slots[tokens.starts[row] :]
    count, group, stride = tokens.ends[row] - tokens.starts[row], model.heads // key_heads, key_heads * width
    queries, outputs, own = work.projected[row], work.attended[row], key_head * width
    last = ((key_head + 1) * group - 1) * width
    zeros = full(0), full(0), full(0), full(0)
    for first in range(key_head * group * width, last + 1, QUERIES * width):
        heads = _four_from(first, width, last)
        for index in range(count):
            start, later = (
                item(slots, index) * stride + own,
                item(slots, min(index + _KEYS_AHEAD, count - 1)) * stride + own,
            )
            products = zeros
            for at in range(0, width, LANES):
                prefetch(keys, later + at)
                prefetch(values, start + at)
                products = _added(products, load(keys, start + at), _load_four(queries, at, heads))
            store(scores, index * QUERIES, four_totals(products))
        _to_weights(scores, count, model.attention_scale)
        for at in range(0, width, 4 * LANES):
            places, one, two, three, four = _four_from(at, LANES, width - LANES), zeros, zeros, zeros, zeros
            for index in range(count):
                value, weights = _load_four(values, item(slots, index) * stride + own, places), index * QUERIES
                one, two = _added(one, spread(scores, weights), value), _added(two, spread(scores, weights + 1), value)
                three, four = (
                    _added(three, spread(scores, weights + 2), value),
                    _added(four, spread(scores, weights + 3), value),
                )
            _store_four(outputs, heads[0], places, one)
            _store_four(outputs, heads[1], places, two)
            _store_four(outputs, heads[2], places, three)
            _store_four(outputs, heads[3], places, four)
