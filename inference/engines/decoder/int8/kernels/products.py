"""Rounding a matrix's inputs to int8, and multiplying. Norms, biases, gates and residuals are done on the way."""

import math
from typing import Any

from inference.engines.decoder.int8.kernels import arrays
from inference.engines.decoder.int8.kernels.arrays import BLOCK, PANEL, STRIP, Array, Model, Work
from inference.engines.decoder.int8.kernels.instructions import INSTRUCTIONS
from inference.engines.decoder.int8.kernels.tiles import TILE_ROWS, TILES_AHEAD, multiply_tile
from inference.engines.decoder.int8.kernels.vectors import (
    LANES,
    exp,
    full,
    hadamard,
    inlined,
    kernel,
    larger,
    largest,
    load,
    store,
    store_bytes,
    total,
)

_ZERO = INSTRUCTIONS.zero


@inlined
def _peak_with(peak: Any, value: Any) -> Any:
    return larger(larger(peak, value), full(0) - value)


@kernel
def round_row(model: Model, matrix: int, source: Array, row: int, work: Work, turned: Array) -> None:
    """Normalise a row if a norm stands before the matrix, rotate it, and store its levels and its scale."""
    width, gains = model.matrices[matrix, arrays.INPUTS], model.gains[model.matrices[matrix, arrays.GAINS_AT] :]
    inputs, squares, peak = source[row], full(0), full(1e-12)
    for block in range(0, width, BLOCK):
        for at in range(block, block + BLOCK, LANES):
            value = load(inputs, at)
            squares = squares + value * value
            store(turned, at, hadamard(value * load(gains, at)))
        # Two more rounds of sums and differences turn four rotations of 16 into one of 64.
        first, second = load(turned, block), load(turned, block + LANES)
        third, fourth = load(turned, block + 2 * LANES), load(turned, block + 3 * LANES)
        first, second, third, fourth = first + second, first - second, third + fourth, third - fourth
        first, second, third, fourth = first + third, second + fourth, first - third, second - fourth
        store(turned, block, first)
        store(turned, block + LANES, second)
        store(turned, block + 2 * LANES, third)
        store(turned, block + 3 * LANES, fourth)
        peak = _peak_with(_peak_with(_peak_with(_peak_with(peak, first), second), third), fourth)
    step = largest(peak) / 127
    to_levels, start = full(1 / step), row // TILE_ROWS * TILE_ROWS * width + row % TILE_ROWS * BLOCK
    for at in range(0, width, LANES):
        place = start + at // BLOCK * BLOCK * TILE_ROWS + at % BLOCK
        store_bytes(work.levels, place, load(turned, at) * to_levels + full(_ZERO))
    # A norm only scales the row, so it is part of the row's scale.
    if matrix % arrays.MATRICES in (arrays.QKV, arrays.GATED):
        step /= math.sqrt(total(squares) / model.hidden_size + model.epsilon)
    work.scales[row] = step / math.sqrt(BLOCK)


@kernel
def multiply(
    model: Model, matrix: int, work: Work, rows: tuple[int, int], channels: tuple[int, int], target: Array, sums: Array
) -> None:
    """Some output channels of some rows, each from a first to an end."""
    kind, width = matrix % arrays.MATRICES, model.matrices[matrix, arrays.INPUTS]
    levels = model.levels[model.matrices[matrix, arrays.LEVELS_AT] :]
    for strip in range(channels[0], channels[1], STRIP):
        at = model.matrices[matrix, arrays.CHANNELS_AT] + strip
        left_scales, right_scales = load(model.scales, at), load(model.scales, at + PANEL)
        left_biases, right_biases = load(model.biases, at), load(model.biases, at + PANEL)
        for tile in range(rows[0], rows[1], TILE_ROWS):
            count, share = min(TILE_ROWS, rows[1] - tile), min((tile - rows[0]) // TILE_ROWS, TILES_AHEAD - 1)
            ahead = levels[(strip + STRIP + share * STRIP // TILES_AHEAD) * width :]
            operands = work.levels[tile * width :], levels[strip * width :], ahead, model.level_sums[at:], sums
            multiply_tile(operands, count, width)
            for row in range(count):
                scale, outputs = full(work.scales[tile + row]), target[tile + row]
                left = load(sums, row * STRIP) * scale * left_scales + left_biases
                right = load(sums, row * STRIP + PANEL) * scale * right_scales + right_biases
                if kind == arrays.GATED:
                    store(outputs, strip // 2, left * right / (full(1) + exp(full(0) - left)))
                    continue
                if kind != arrays.QKV:
                    left, right = left + load(outputs, strip), right + load(outputs, strip + PANEL)
                store(outputs, strip, left)
                store(outputs, strip + PANEL, right)
