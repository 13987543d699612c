"""Applying filters to float32 planes, a tile of vector registers at a time.

A filter is a banded matrix, so filtering is a matrix product that skips what lies off the band.
Planes are padded with zeros to whole tiles. No BLAS is used: a map then takes one thread, and
comes out the same to the bit in every process.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from gazerig.core.arrays import Floats, Ints
from gazerig.saliency.filters import Filter

# Rows and columns of a tile. Each fills most of AVX2's sixteen registers of eight floats.
DOWN_ROWS, DOWN_COLUMNS = 2, 40
ACROSS_ROWS, ACROSS_COLUMNS = 8, 8

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use, and keep the code on disk. Kernels allocate nothing."""
    # Sums are never reordered, so results do not depend on how a loop was vectorised.
    flags = {"contract", "nnan", "ninf", "nsz"}
    options = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(F, numba.njit(cache=True, fastmath=flags, **options)(function))


class Band(NamedTuple):
    """A filter in blocks of outputs. Block b reads the inputs from `spans[b, 0]` to `[b, 1]`."""

    spans: Ints
    weights: Floats
    """Indexed by block, input within the span, and output within the block."""


class Separable(NamedTuple):
    down: Band
    across: Band


def planes(*shape: int) -> Floats:
    """Zeros, with the last two axes padded to whole tiles and every row aligned for vectors."""
    *stack, height, width = shape
    padded = (*stack, height + -height % ACROSS_ROWS, width + -width % DOWN_COLUMNS)
    size = int(np.prod(padded))
    memory = np.zeros(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + size].reshape(padded)


def band(matrix: Filter, block_size: int) -> Band:
    firsts = np.arange(0, len(matrix), block_size)
    starts = np.minimum.reduceat(matrix.sources.min(1), firsts)
    stops = np.maximum.reduceat(matrix.sources.max(1), firsts) + 1
    block, output = np.divmod(np.arange(len(matrix))[:, None], block_size)
    weights = np.zeros((len(firsts), (stops - starts).max(), block_size))
    np.add.at(weights, (block, matrix.sources - starts[block], output), matrix.weights)
    return Band(np.column_stack([starts, stops]), weights.astype(np.float32))


def separable(along_y: Filter, along_x: Filter) -> Separable:
    return Separable(band(along_y, DOWN_ROWS), band(along_x, ACROSS_COLUMNS))


def _tile_product(rows: int, columns: int) -> Any:
    """Make `product(left, right, first, wrap, out)`, which sets `out[:rows, :columns]` to the sum
    over k of `left[:rows, k, None] * right[(first + k) & wrap, :columns]`.

    It is written in LLVM's portable vectors because Numba would keep the sums in memory.
    """
    index, vector = ir.IntType(64), ir.VectorType(ir.FloatType(), columns)
    lane_zero = ir.Constant(ir.VectorType(ir.IntType(32), columns), None)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, right, out = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 1, 4)
        )
        first, wrap = arguments[2:4]

        def pointer(array: Any, row: Any, column: Any, kind: Any) -> Any:
            strides = cgutils.unpack_tuple(builder, array.strides)
            offset = builder.add(builder.mul(row, strides[0]), builder.mul(column, strides[1]))
            data = builder.bitcast(array.data, cgutils.voidptr_t)
            return builder.bitcast(builder.gep(data, [offset]), kind.as_pointer())

        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(rows)]
        with cgutils.for_range(builder, builder.extract_value(left.shape, 1)) as loop:
            source = builder.and_(builder.add(first, loop.index), wrap)
            values = builder.load(pointer(right, source, index(0), vector), align=4)
            for row, total in enumerate(sums):
                factor = builder.load(pointer(left, index(row), loop.index, ir.FloatType()))
                factor = builder.insert_element(vector(None), factor, index(0))
                term = builder.fmul(builder.shuffle_vector(factor, factor, lane_zero), values)
                builder.store(builder.fadd(builder.load(total), term), total)
        for row, total in enumerate(sums):
            builder.store(builder.load(total), pointer(out, index(row), index(0), vector), align=4)

    def product(typing: Any, left: Any, right: Any, first: Any, wrap: Any, out: Any) -> Any:
        return numba.void(left, right, numba.int64, numba.int64, out), generate

    return intrinsic(product)


_down_tile = _tile_product(DOWN_ROWS, DOWN_COLUMNS)
_across_tile = _tile_product(ACROSS_ROWS, ACROSS_COLUMNS)


@kernel
def filter_block_down(down: Band, block: int, source: Floats, wrap: int, out: Floats) -> None:
    """One block of `filter_down`, from a ring that holds row y at `y & wrap`."""
    start, stop = down.spans[block, 0], down.spans[block, 1]
    weights = down.weights[block, : stop - start].T
    for x in range(0, source.shape[1], DOWN_COLUMNS):
        _down_tile(weights, source[:, x:], start, wrap, out[block * DOWN_ROWS :, x:])


@kernel
def filter_down(down: Band, source: Floats, out: Floats) -> None:
    """Filter every column of `source`."""
    for block in range(len(down.spans)):
        filter_block_down(down, block, source, numba.int64(-1), out)


@kernel
def filter_across(across: Band, source: Floats, out: Floats) -> None:
    """Filter as many rows of `source` as both planes have."""
    for y in range(0, min(len(source), len(out)), ACROSS_ROWS):
        for block in range(len(across.spans)):
            inputs = source[y:, across.spans[block, 0] : across.spans[block, 1]]
            _across_tile(inputs, across.weights[block], 0, -1, out[y:, block * ACROSS_COLUMNS :])


@kernel
def filter_plane(both: Separable, source: Floats, between: Floats, out: Floats) -> None:
    """Filter down, then across. `between` has the height of `out` and the width of `source`."""
    filter_down(both.down, source, between)
    filter_across(both.across, between, out)
