"""A forward pass as a row of stages, each of which is a list of tasks.

Every thread runs `work_through` and takes the next task that is free. A stage ends when its tasks are done, and not
when all threads have reached its end, so a thread that starts late or loses its core holds up little.
"""

import sys
from typing import Any

from llvmlite import ir
from numba.core import types

from inference.engines.decoder.int8.kernels import arrays
from inference.engines.decoder.int8.kernels.arrays import MATRICES, STRIP, Array, Model, Tokens, Work
from inference.engines.decoder.int8.kernels.attention import attend, place_row
from inference.engines.decoder.int8.kernels.products import multiply, round_row
from inference.engines.decoder.int8.kernels.tiles import TILE_ROWS
from inference.engines.decoder.int8.kernels.vectors import call, inlined, moved, primitive

ROUND, MULTIPLY, PLACE, ATTEND = range(4)
# The stages of a layer: what each does, and with which matrix. The output layer has the first two.
STAGES = (
    *((ROUND, arrays.QKV), (MULTIPLY, arrays.QKV), (PLACE, arrays.QKV), (ATTEND, arrays.QKV)),
    *((action, matrix) for matrix in (arrays.OUT, arrays.GATED, arrays.DOWN) for action in (ROUND, MULTIPLY)),
)
# For each stage, the tasks taken and those done, each on a cache line of its own.
COUNTERS, _TAKEN, _DONE = 16, 0, 8
# A product takes as many rows at once as stay in a core's own cache.
_INPUT_BYTES = 2**19
_TASKS_A_THREAD = 8
_SPINS = 20_000


@primitive(types.int64, types.Array, types.intp)
def _count_up(builder: Any, counters: Any, at: Any) -> Any:
    return builder.atomic_rmw("add", moved(builder, counters, at), ir.IntType(64)(1), "acq_rel")


@primitive(types.int64, types.Array, types.intp)
def _count_of(builder: Any, counters: Any, at: Any) -> Any:
    return builder.load_atomic(moved(builder, counters, at), "acquire", 8)


@primitive(types.none, types.boolean)
def _give_way_if(builder: Any, is_due: Any) -> None:
    with builder.if_then(is_due):
        call(builder, "SwitchToThread" if sys.platform == "win32" else "sched_yield", ir.IntType(32))


@inlined
def _parts(count: int, size: int) -> int:
    return (count + size - 1) // size


def work_through(
    model: Model, tokens: Tokens, work: Work, first: int, counters: Array, threads: int, scratch: Array
) -> None:
    """Take part in the stages from `first` on, as many as have `counters`."""
    rows, key_heads = len(work.hidden), tokens.cache.shape[2]
    for stage in range(first, first + len(counters)):
        layer, (action, kind) = stage // len(STAGES), STAGES[stage % len(STAGES)]
        matrix, counter = layer * MATRICES + kind, counters[stage - first]
        source = (work.hidden, work.attended, work.hidden, work.gated)[kind]
        target = (work.projected, work.hidden, work.gated, work.hidden)[kind]
        inputs, outputs = model.matrices[matrix, arrays.INPUTS], model.matrices[matrix, arrays.OUTPUTS]
        # A task is a run of items. For a product they are strips, and it has one of several bands of rows too.
        items = outputs // STRIP if action == MULTIPLY else rows * key_heads if action == ATTEND else rows
        bands = _parts(rows * inputs, _INPUT_BYTES) if action == MULTIPLY else 1
        band = _parts(_parts(rows, bands), TILE_ROWS) * TILE_ROWS
        run = _parts(items, _TASKS_A_THREAD * threads)
        runs = _parts(items, run)
        task = _count_up(counter, _TAKEN)
        while task < runs * bands:
            start, top = task % runs * run, task // runs * band
            end = min(start + run, items)
            if action == MULTIPLY:
                multiply(
                    model, matrix, work, (top, min(top + band, rows)), (start * STRIP, end * STRIP), target, scratch
                )
            else:
                for item in range(start, end):
                    if action == ROUND:
                        round_row(model, matrix, source, item, work, scratch)
                    elif action == PLACE:
                        place_row(model, layer, tokens, work, item)
                    else:
                        attend(model, layer, tokens, work, item // key_heads, item % key_heads, scratch)
            _count_up(counter, _DONE)
            task = _count_up(counter, _TAKEN)
        spins = 0
        while _count_of(counter, _DONE) < runs * bands:
            spins += 1
            _give_way_if(spins > _SPINS)
