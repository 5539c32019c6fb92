"""The innermost loop: a few rows of inputs times a strip of weights, with all sums in registers."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from inference.engines.decoder.int8.kernels.arrays import BLOCK, GROUP, PANEL, STRIP
from inference.engines.decoder.int8.kernels.instructions import INSTRUCTIONS
from inference.engines.decoder.int8.kernels.vectors import moved, prefetch_at, repeated

TILE_ROWS = INSTRUCTIONS.rows
# A tile with fewer rows takes the next of these, and its further rows are ignored.
_HEIGHTS = [*(rows for rows in (1, 2, 4, 8) if rows < TILE_ROWS), TILE_ROWS]
# The first tile of a strip waits for memory, so it asks for its weights so many bytes early.
_EARLY = 2048
_LINE = 64
# How many lines of the next strip a tile asks for with each block of inputs, and so how many tiles it takes for all.
_LINES_AHEAD = 8
TILES_AHEAD = STRIP * BLOCK // (_LINES_AHEAD * _LINE)
_WORD, _SIZE = ir.IntType(32), ir.IntType(64)
_SUMS = ir.VectorType(_WORD, INSTRUCTIONS.lanes)


def _write_tile(builder: Any, rows: int, channels: range, pointers: list[Any], width: Any) -> None:
    inputs, weights, ahead, level_sums, results = pointers
    sums = {(row, channel): cgutils.alloca_once(builder, _SUMS) for row in range(rows) for channel in channels}
    for (_, channel), place in sums.items():
        # This takes off what the inputs' zero adds.
        level_sum = builder.load(moved(builder, level_sums, channel, _SUMS), align=4)
        builder.store(builder.mul(level_sum, _SUMS(-INSTRUCTIONS.zero)), place)
    panels = [weights, moved(builder, weights, builder.mul(width, _SIZE(PANEL)))]
    with cgutils.for_range(builder, builder.udiv(width, _SIZE(BLOCK))) as block:

        def of_block(pointer: Any, size: int) -> Any:
            return moved(builder, pointer, builder.mul(block.index, _SIZE(size)))

        block_inputs, block_ahead = of_block(inputs, TILE_ROWS * BLOCK), of_block(ahead, _LINES_AHEAD * _LINE)
        block_panels = [of_block(panel, PANEL * BLOCK) for panel in panels]
        for first in range(0, BLOCK, GROUP):
            line, loaded = first // GROUP, {}
            if line < _LINES_AHEAD and rows == TILE_ROWS:
                prefetch_at(builder, moved(builder, block_ahead, line * _LINE), is_due=False)
            for channel in channels:
                place = moved(builder, block_panels[channel // PANEL], first * PANEL + channel % PANEL * GROUP)
                loaded[channel] = builder.load(moved(builder, place, 0, _SUMS), align=4)
                if channel % PANEL == 0:
                    prefetch_at(builder, moved(builder, place, _EARLY), is_due=True)
            for row in range(rows):
                group = builder.load(moved(builder, block_inputs, row * BLOCK + first, _WORD), align=4)
                spread = repeated(builder, group, INSTRUCTIONS.lanes)
                for channel in channels:
                    before = builder.load(sums[row, channel])
                    builder.store(
                        INSTRUCTIONS.add_products(builder, before, spread, loaded[channel]), sums[row, channel]
                    )
    floats = ir.VectorType(ir.FloatType(), INSTRUCTIONS.lanes)
    for (row, channel), place in sums.items():
        result = builder.sitofp(builder.load(place), floats)
        builder.store(result, moved(builder, results, row * STRIP + channel, floats), align=4)


@intrinsic
def multiply_tile(_: Any, arrays: Any, rows: Any, width: Any) -> Any:
    """Write the exact sums of so many rows, [rows, STRIP], as floats.

    The `arrays` start at the tile's inputs, the strip's weights, weights that will be wanted soon, the strip's sums
    of levels, and the results.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = zip(signature.args[0], cgutils.unpack_tuple(builder, arguments[0]), strict=True)
        pointers = [context.make_array(kind)(context, builder, value).data for kind, value in given]
        step = INSTRUCTIONS.lanes * INSTRUCTIONS.registers
        for fewer, height in zip((0, *_HEIGHTS), _HEIGHTS, strict=False):
            is_above, is_within = (
                builder.icmp_signed(*test, arguments[1]) for test in (("<", _SIZE(fewer)), (">=", _SIZE(height)))
            )
            with builder.if_then(builder.and_(is_above, is_within)):
                for first in range(0, STRIP, step):
                    _write_tile(builder, height, range(first, first + step, INSTRUCTIONS.lanes), pointers, arguments[2])
        return context.get_dummy_value()

    return types.none(arrays, types.intp, types.intp), generate
