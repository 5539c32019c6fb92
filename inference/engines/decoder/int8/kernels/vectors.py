"""A vector of 16 floats for numba. LLVM maps it to one register, or to several narrower ones.

Places count elements from the start of an array, whatever its shape.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
FLOATS, INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)

# Counting references would make the threads fight over each array's counter.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
kernel: Any = partial(numba.njit, no_cpython_wrapper=True, **OPTIONS)()
inlined: Any = partial(numba.njit, no_cpython_wrapper=True, forceinline=True, **OPTIONS)()


class _VectorType(types.Type):
    pass


vector = _VectorType("FloatVector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def shuffled(builder: Any, value: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(value, value, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def repeated(builder: Any, scalar: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, ir.IntType(32)(0))
    return shuffled(builder, first, [0] * count)


def moved(builder: Any, pointer: Any, count: Any, kind: Any = None) -> Any:
    """A pointer so many elements on, as one to another `kind`."""
    found = builder.gep(pointer, [ir.IntType(64)(count) if isinstance(count, int) else count])
    return builder.bitcast(found, kind.as_pointer()) if kind else found


def prefetch_at(builder: Any, pointer: Any, *, is_due: bool) -> None:
    """Start loading a line into the nearest cache if it `is_due`, or else into the second. No address is wrong."""
    flags = map(ir.IntType(32), (0, 3 if is_due else 2, 1))
    call(builder, "llvm.prefetch.p0", ir.VoidType(), builder.bitcast(pointer, ir.IntType(8).as_pointer()), *flags)


def primitive(result: Any, *kinds: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that writes LLVM code callable from kernels.

    It gets a builder and its arguments. One whose kind is `types.Array` comes as a pointer to its first element.
    """

    def decorate(write: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
                for kind, value in zip(signature.args, arguments, strict=True)
            ]
            return write(builder, *values) or context.get_dummy_value()

        def typed(_: Any, *given: Any) -> Any:
            return result(
                *(one if kind is types.Array else kind for kind, one in zip(kinds, given, strict=True))
            ), generate

        # numba wants a parameter for each argument.
        by_count = {
            1: lambda context, a: typed(context, a),
            2: lambda context, a, b: typed(context, a, b),
            3: lambda context, a, b, c: typed(context, a, b, c),
        }
        return intrinsic(by_count[len(kinds)])

    return decorate


@primitive(vector, types.Array, types.intp)
def load(builder: Any, array: Any, at: Any) -> Any:
    return builder.load(moved(builder, array, at, FLOATS), align=4)


@primitive(types.none, types.Array, types.intp, vector)
def store(builder: Any, array: Any, at: Any, value: Any) -> None:
    builder.store(value, moved(builder, array, at, FLOATS), align=4)


@primitive(types.none, types.Array, types.intp, vector)
def store_bytes(builder: Any, array: Any, at: Any, value: Any) -> None:
    """Round to whole numbers, and store a byte of each."""
    # Adding this leaves the rounded number in the lowest bits of a float.
    shifted = builder.bitcast(builder.fadd(value, FLOATS(1.5 * 2**23)), INTEGERS)
    narrow = ir.VectorType(ir.IntType(8), LANES)
    builder.store(builder.trunc(shifted, narrow), moved(builder, array, at, narrow), align=1)


@primitive(types.none, types.Array, types.intp)
def prefetch(builder: Any, array: Any, at: Any) -> None:
    prefetch_at(builder, moved(builder, array, at), is_due=False)


@primitive(vector, types.float32)
def full(builder: Any, scalar: Any) -> Any:
    return repeated(builder, scalar, LANES)


@primitive(vector, types.Array, types.intp)
def spread(builder: Any, array: Any, at: Any) -> Any:
    """One element in every lane."""
    return repeated(builder, builder.load(moved(builder, array, at)), LANES)


@primitive(types.int64, types.Array, types.intp)
def item(builder: Any, array: Any, at: Any) -> Any:
    """Plain indexing would test for a negative place each time."""
    return builder.load(moved(builder, array, at))


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


larger = primitive(vector, vector, vector)(_larger)


def _swapped(builder: Any, value: Any, distance: int) -> Any:
    return shuffled(builder, value, [lane ^ distance for lane in range(LANES)])


def _folded(builder: Any, value: Any, combine: Callable[[Any, Any, Any], Any], *distances: int) -> Any:
    for distance in distances:
        value = combine(builder, value, _swapped(builder, value, distance))
    return value


@primitive(types.float32, vector)
def total(builder: Any, value: Any) -> Any:
    return builder.extract_element(_folded(builder, value, ir.IRBuilder.fadd, 8, 4, 2, 1), ir.IntType(32)(0))


@primitive(types.float32, vector)
def largest(builder: Any, value: Any) -> Any:
    return builder.extract_element(_folded(builder, value, _larger, 8, 4, 2, 1), ir.IntType(32)(0))


@primitive(vector, vector)
def total_by_fours(builder: Any, value: Any) -> Any:
    """Each lane gets the sum of every fourth lane, its own among them."""
    return _folded(builder, value, ir.IRBuilder.fadd, 8, 4)


@primitive(vector, vector)
def largest_by_fours(builder: Any, value: Any) -> Any:
    return _folded(builder, value, _larger, 8, 4)


@primitive(vector, types.UniTuple(vector, 4))
def four_totals(builder: Any, values: Any) -> Any:
    """The total of each of four vectors, in the first four lanes."""

    def merged(first: Any, second: Any, distance: int) -> Any:
        """Half of the lanes add up pairs of the first, and the others pairs of the second."""
        own = [lane + LANES * bool(lane & distance) for lane in range(LANES)]
        parts = (
            builder.shuffle_vector(first, second, INTEGERS([lane ^ step for lane in own])) for step in (0, distance)
        )
        return builder.fadd(*parts)

    one, two, three, four = cgutils.unpack_tuple(builder, values)
    return _folded(builder, merged(merged(one, two, 1), merged(three, four, 1), 2), ir.IRBuilder.fadd, 8, 4)


@primitive(vector, vector)
def hadamard(builder: Any, value: Any) -> Any:
    """The product with the 16 by 16 Hadamard matrix of ones and minus ones."""
    for distance in (1, 2, 4, 8):
        signs = FLOATS([-1.0 if lane & distance else 1.0 for lane in range(LANES)])
        value = call(builder, "llvm.fmuladd.v16f32", FLOATS, value, signs, _swapped(builder, value, distance))
    return value


@primitive(vector, vector)
def _rounded(builder: Any, value: Any) -> Any:
    return call(builder, "llvm.rint.v16f32", FLOATS, value)


@primitive(vector, vector)
def _power_of_two(builder: Any, whole: Any) -> Any:
    exponent = builder.add(builder.fptosi(whole, INTEGERS), INTEGERS(127))
    return builder.bitcast(builder.shl(exponent, INTEGERS(23)), FLOATS)


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda first, second: vector if first == second == vector else None)
    lower_builtin(operation, vector, vector)(
        lambda _context, builder, _signature, operands: getattr(builder, instruction)(*operands, flags=["contract"])
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@inlined
def exp(value: Any) -> Any:
    """Right to about one part in a million. Beyond what a float holds, it levels off."""
    value = full(0) - larger(full(0) - larger(value, full(-87)), full(-87))
    twos = _rounded(value * full(1.4426950409))
    # ln 2 in two parts, of which the first multiplies without rounding.
    rest = value - twos * full(0.693359375) + twos * full(2.12194440e-4)
    series = (full(1 / 720) * rest + full(1 / 120)) * rest + full(1 / 24)
    series = (((series * rest + full(1 / 6)) * rest + full(1 / 2)) * rest + full(1)) * rest + full(1)
    return series * _power_of_two(twos)
