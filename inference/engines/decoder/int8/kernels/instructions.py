"""Each kind of CPU's way to multiply groups of four bytes and add them up, and how many sums its registers hold."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
from llvmlite import ir
from numba.core.codegen import get_host_cpu_features

from inference.engines.decoder.int8.kernels.vectors import call, shuffled


class Instructions(NamedTuple):
    name: str
    # The sums in one register.
    lanes: int
    # The rows of a tile, and the registers of sums for each.
    rows: int
    registers: int
    # What is added to inputs, for an instruction that takes them unsigned.
    zero: int
    # From a builder, the sums so far, inputs and weights, to the new sums. All are vectors of 32-bit integers.
    add_products: Callable[[Any, Any, Any, Any], Any]


def _as(builder: Any, value: Any, bits: int) -> Any:
    return builder.bitcast(value, ir.VectorType(ir.IntType(bits), value.type.count * value.type.element.width // bits))


def _vnni(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    return call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}", sums.type, sums, inputs, weights)


def _in_pairs(bytes_to_words: str, words_to_sums: str) -> Callable[[Any, Any, Any, Any], Any]:
    def add_products(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
        words = ir.VectorType(ir.IntType(16), 2 * sums.type.count)
        pairs = call(builder, bytes_to_words, words, _as(builder, inputs, 8), _as(builder, weights, 8))
        return builder.add(sums, call(builder, words_to_sums, sums.type, pairs, words(1)))

    return add_products


def _arm_dot(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    name = "llvm.aarch64.neon.sdot.v4i32.v16i8"
    return call(builder, name, sums.type, sums, _as(builder, weights, 8), _as(builder, inputs, 8))


def _portable(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    count = 4 * sums.type.count
    wide = (builder.sext(_as(builder, value, 8), ir.VectorType(ir.IntType(32), count)) for value in (inputs, weights))
    products = builder.mul(*wide)
    for count in (4 * sums.type.count, 2 * sums.type.count):
        products = builder.add(*(shuffled(builder, products, list(range(first, count, 2))) for first in (0, 1)))
    return builder.add(sums, products)


# By the feature that each needs, the fastest first.
_CHOICES = {
    "+avx512vnni": Instructions("AVX-512 VNNI", 16, 12, 2, 128, _vnni),
    "+avx512bw": Instructions(
        "AVX-512", 16, 12, 2, 128, _in_pairs("llvm.x86.avx512.pmaddubs.w.512", "llvm.x86.avx512.pmaddw.d.512")
    ),
    "+avxvnni": Instructions("AVX-VNNI", 8, 6, 2, 128, _vnni),
    "+avx2": Instructions("AVX2", 8, 4, 2, 128, _in_pairs("llvm.x86.avx2.pmadd.ub.sw", "llvm.x86.avx2.pmadd.wd")),
    "+dotprod": Instructions("ARM dot product", 4, 6, 4, 0, _arm_dot),
}
_features = (get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES).split(",")
INSTRUCTIONS = next(
    (choice for feature, choice in _CHOICES.items() if feature in _features),
    Instructions("portable", 4, 4, 2, 0, _portable),
)
