"""Applying filters to float32 planes, a tile of vector registers at a time.

A filter is a banded matrix, so filtering is a matrix product that skips what lies off the band.
Planes are padded with zeros to whole tiles. No BLAS is used: a map then takes one thread, and
comes out the same to the bit in every process.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from gazerig.core.arrays import Floats, Ints
from gazerig.saliency.compiling import kernel
from gazerig.saliency.filters import Filter

LANES = 8
# Rows and columns of a tile. Each fills most of AVX2's sixteen registers of eight floats.
DOWN_ROWS, DOWN_COLUMNS = 2, 40
ACROSS_ROWS, ACROSS_COLUMNS = 8, 8

# Plain tuples, because Numba takes eight times as long to receive named ones.
Band = tuple[Ints, Floats]
"""A filter in blocks of outputs: the span of inputs that each block reads, and its weights."""
Separable = tuple[Band, Band]
"""A filter down the columns, and one across the rows."""


def planes(*shape: int) -> Floats:
    """Zeros, with the last two axes padded to whole tiles and every row aligned for vectors."""
    *stack, height, width = shape
    padded = (*stack, height + -height % ACROSS_ROWS, width + -width % DOWN_COLUMNS)
    size = int(np.prod(padded))
    memory = np.zeros(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + size].reshape(padded)


def down_band(matrix: Filter) -> Band:
    spans, weights = _in_blocks(matrix, DOWN_ROWS)
    return spans, weights.astype(np.float32)


def across_band(matrix: Filter) -> Band:
    spans, weights = _in_blocks(matrix, ACROSS_COLUMNS)
    return spans, np.ascontiguousarray(weights.swapaxes(1, 2), np.float32)


def _in_blocks(matrix: Filter, block_size: int) -> Band:
    firsts = np.arange(0, len(matrix), block_size)
    starts = np.minimum.reduceat(matrix.sources.min(1), firsts)
    stops = np.maximum.reduceat(matrix.sources.max(1), firsts) + 1
    block, output = np.divmod(np.arange(len(matrix))[:, None], block_size)
    weights = np.zeros((len(firsts), block_size, (stops - starts).max()))
    np.add.at(weights, (block, output, matrix.sources - starts[block]), matrix.weights)
    return np.column_stack([starts, stops]), weights


def _tile_product(rows: int, columns: int) -> Any:
    """Make `product(depth, wrap, (a, ay, ax), (b, by, bx), (out, y, x))`, which computes

    out[y + i, x + j] = sum(a[ay + i, ax + k] * b[(by + k) & wrap, bx + j] for k in range(depth))

    over one tile. It is written in LLVM's portable vectors, as Numba would keep sums in memory.
    """
    index, scalar = ir.IntType(64), ir.FloatType()
    vector = ir.VectorType(scalar, LANES)
    first_lane = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
    cells = [(index(i), index(j)) for j in range(0, columns, LANES) for i in range(rows)]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        depth, wrap = arguments[:2]

        def address(argument: int, i: Any, j: Any, kind: Any, mask: Any = -1) -> Any:
            array, y, x = cgutils.unpack_tuple(builder, arguments[argument])
            array = context.make_array(signature.args[argument][0])(context, builder, array)
            row = builder.add(y, i) if mask == -1 else builder.and_(builder.add(y, i), mask)
            offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), x)
            element = builder.gep(builder.gep(array.data, [offset]), [j])
            return builder.bitcast(element, kind.as_pointer())

        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in cells]
        with cgutils.for_range(builder, depth) as (k, _):
            body = builder.block
            for (i, j), total in zip(cells, sums, strict=True):
                factor = builder.load(address(2, i, k, scalar))
                factor = builder.insert_element(vector(None), factor, index(0))
                factor = builder.shuffle_vector(factor, factor, first_lane)
                term = builder.fmul(factor, builder.load(address(3, k, j, vector, wrap), align=4))
                builder.store(builder.fadd(builder.load(total), term), total)
        _forbid_unrolling(body)
        for (i, j), total in zip(cells, sums, strict=True):
            builder.store(builder.load(total), address(4, i, j, vector), align=4)

    def product(typing: Any, depth: Any, wrap: Any, a: Any, b: Any, out: Any) -> Any:
        return numba.void(numba.int64, numba.int64, a, b, out), generate

    return intrinsic(product)


def _forbid_unrolling(loop_body: Any) -> None:
    """Unrolled, the loop runs out of registers. LLVM wants a hint that names itself first."""
    module = loop_body.module
    hint = module.add_metadata(["llvm.loop.unroll.disable"])
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = (loop, hint)
    loop_body.terminator.set_metadata("llvm.loop", loop)


_down_tile = _tile_product(DOWN_ROWS, DOWN_COLUMNS)
_across_tile = _tile_product(ACROSS_ROWS, ACROSS_COLUMNS)


@kernel
def filter_ring_down(down: Band, block: int, ring: Floats, wrap: int, out: Floats, y: int) -> None:
    """One block of `filter_down`, into `out` from row y on. The ring holds row r at `r & wrap`."""
    spans, weights = down
    start, depth = spans[block, 0], spans[block, 1] - spans[block, 0]
    for x in range(0, ring.shape[1], DOWN_COLUMNS):
        _down_tile(depth, wrap, (weights[block], 0, 0), (ring, start, x), (out, y, x))


@kernel
def filter_down(down: Band, source: Floats, out: Floats) -> None:
    """Filter every column of `source`."""
    spans, weights = down
    for block in range(len(spans)):
        y, start, depth = block * DOWN_ROWS, spans[block, 0], spans[block, 1] - spans[block, 0]
        for x in range(0, source.shape[1], DOWN_COLUMNS):
            _down_tile(depth, -1, (weights[block], 0, 0), (source, start, x), (out, y, x))


@kernel
def filter_across(across: Band, source: Floats, out: Floats) -> None:
    """Filter every row of `source`."""
    spans, weights = across
    for y in range(0, len(source), ACROSS_ROWS):
        for block in range(len(spans)):
            start, depth = spans[block, 0], spans[block, 1] - spans[block, 0]
            x = block * ACROSS_COLUMNS
            _across_tile(depth, -1, (source, y, start), (weights[block], 0, 0), (out, y, x))


@kernel
def filter_plane(both: Separable, source: Floats, between: Floats, out: Floats) -> None:
    """Filter down, then across. `between` is scratch of the size of `source`."""
    down, across = both
    filter_down(down, source, between)
    between[len(down[0]) * DOWN_ROWS : len(out)] = 0
    filter_across(across, between[: len(out)], out)
