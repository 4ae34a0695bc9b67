"""Arithmetic on `LANES` floats at a time, for kernels.

Rows here are a few hundred floats long, so the loops that numba vectorises by itself spend most of their time on
overlap checks and leftover elements. LLVM splits a `Lanes` into whatever registers the CPU has.
Importing this file lets kernels use + - * / min and max on lanes, and on lanes and a number.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from .compiled import inlined, kernel

LANES = 32
_CACHE_LINE = 64

_INDEX = ir.IntType(32)
_VECTOR, _INDICES, _MASK = (ir.VectorType(element, LANES) for element in (ir.FloatType(), _INDEX, ir.IntType(1)))


class Lanes(types.Type):
    pass


_LANES = Lanes("lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@kernel
def padded_empty(rows: int, columns: int) -> np.ndarray:
    """Allocate an unfilled matrix whose rows are whole lanes long and start on a cache line.

    That spares `load` and `store` their slow cases.
    """
    width = -(-columns // LANES) * LANES
    memory = np.empty(rows * width + _CACHE_LINE // 4, np.float32)
    skip = -np.int64(memory.ctypes.data) % _CACHE_LINE // 4
    return memory[skip : skip + rows * width].reshape(rows, width)


@kernel
def padded_zeros(rows: int, columns: int) -> np.ndarray:
    matrix = padded_empty(rows, columns)
    matrix.reshape(-1)[:] = 0
    return matrix


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Read `matrix[row, column : column + LANES]`, with zeros past the end of the row."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, whole, mask = _place(context, builder, signature, arguments)
        result = cgutils.alloca_once(builder, _VECTOR)
        with builder.if_else(whole, likely=True) as (then, otherwise):
            with then:
                builder.store(builder.load(pointer, align=4), result)
            with otherwise:
                part = _call(builder, "llvm.masked.load", _VECTOR, pointer, _INDEX(4), mask, _VECTOR(None))
                builder.store(part, result)
        return builder.load(result)

    return _is_matrix(matrix) and (_LANES(matrix, types.intp, types.intp), emit)


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    """Write `lanes` to `matrix[row, column : column + LANES]`. Lanes past the end of the row are dropped."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, whole, mask = _place(context, builder, signature, arguments)
        with builder.if_else(whole, likely=True) as (then, otherwise):
            with then:
                builder.store(arguments[3], pointer, align=4)
            with otherwise:
                _call(builder, "llvm.masked.store", ir.VoidType(), arguments[3], pointer, _INDEX(4), mask)

    return _is_matrix(matrix) and (types.void(matrix, types.intp, types.intp, _LANES), emit)


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start bringing these lanes into the cache. Any place is safe to ask for."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = builder.bitcast(_place(context, builder, signature, arguments)[0], cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [first.type, _INDEX, _INDEX, _INDEX])
        for offset in range(0, 4 * LANES, _CACHE_LINE):
            for_reading_data = [builder.gep(first, [_INDEX(offset)]), _INDEX(0), _INDEX(3), _INDEX(1)]
            builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), for_reading_data)

    return _is_matrix(matrix) and (types.void(matrix, types.intp, types.intp), emit)


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """Put the same number in every lane."""
    if value == _LANES:
        return _LANES(_LANES), lambda context, builder, signature, arguments: arguments[0]
    return _LANES(types.float32), lambda context, builder, signature, arguments: _spread(builder, arguments[0], _VECTOR)


def _is_matrix(kind: Any) -> Any:
    return (kind.dtype, kind.ndim, kind.layout) == (types.float32, 2, "C") or None


def _place(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, Any, Any]:
    """Return a pointer to the first lane, whether the row holds all the lanes, and which it holds."""
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    row, column = arguments[1:3]
    width = builder.extract_value(matrix.shape, 1)
    first = builder.gep(matrix.data, [builder.add(builder.mul(row, width), column)])
    left = builder.sub(width, column)
    mask = builder.icmp_signed(
        "<", _INDICES(list(range(LANES))), _spread(builder, builder.trunc(left, _INDEX), _INDICES)
    )
    return builder.bitcast(first, _VECTOR.as_pointer()), builder.icmp_signed(">=", left, left.type(LANES)), mask


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), value, _INDEX(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    name += f".v{LANES}f32"
    if "masked" in name:
        name += ".p0"
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _define(function: Callable[..., Any], instruction: Callable[[Any, Any, Any], Any]) -> None:
    @intrinsic
    def on_lanes(_: Any, a: Any, b: Any) -> Any:
        return _LANES(a, b), lambda context, builder, signature, arguments: instruction(builder, *arguments)

    @overload(function)
    def _(a: Any, b: Any) -> Any:
        def apply(a: Any, b: Any) -> Any:
            return on_lanes(splat(a), splat(b))

        return apply if _LANES in (a, b) else None


def _arithmetic(name: str) -> Callable[[Any, Any, Any], Any]:
    # "contract" allows a fused multiply-add, and nothing else.
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=["contract"])


def _first_if(comparison: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_unordered(comparison, a, b), a, b)


_define(operator.add, _arithmetic("fadd"))
_define(operator.sub, _arithmetic("fsub"))
_define(operator.mul, _arithmetic("fmul"))
_define(operator.truediv, _arithmetic("fdiv"))
_define(min, _first_if("<"))
_define(max, _first_if(">"))


@intrinsic
def sqrt(_: Any, lanes: Any) -> Any:
    return _LANES(_LANES), lambda context, builder, signature, arguments: _call(
        builder, "llvm.sqrt", _VECTOR, *arguments
    )


@inlined
def tanh(lanes: Any) -> Any:
    """Compute tanh by Lambert's continued fraction, x / (1 + x^2 / (3 + x^2 / (5 + ...))).

    The fraction is cut where float32 can tell no more.
    """
    x = max(min(lanes, 9), -9)
    numerator, denominator = splat(1), splat(29)
    for odd in range(27, 0, -2):
        numerator, denominator = denominator, odd * denominator + x * x * numerator
    return x * numerator / denominator
