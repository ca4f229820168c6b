"""Sixteen float32 as one number, so that a kernel can keep its sums in vector registers, on any processor.

The compiler vectorises only an innermost loop, and leaves its last items to scalar code. Our loops are short, and sum
over their outer axes. In a kernel, `lanes(array)` is a view whose last axis is 16 times shorter. Its items work lane by
lane, with each other and with scalars, in + - * / < >, abs, min, max, math.sqrt, math.exp and math.log.
A comparison gives 1 or 0.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    overload,
    register_jitable,
    register_model,
    type_callable,
)

from sep_tracking.core.kernel import OPTIONS, kernel

LANES = 16
Lanes = Any
_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_MANTISSA_BITS, _BIAS = 23, 127
_LN_2, _ROOT_2 = math.log(2), math.sqrt(2)


class _Type(types.Type):
    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, types.Float | types.Integer) else None

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return self if self.can_convert_from(context, other) else None


_TYPE = _Type("lanes")
register_model(_Type)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


@lower_cast(types.Number, _Type)
def _broadcast(context: Any, builder: Any, source: types.Type, target: types.Type, value: Any) -> Any:
    scalar = context.cast(builder, value, source, types.float32)
    first = builder.insert_element(_FLOATS(None), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _view(typing: Any, array: Any) -> Any:
    """A view of a contiguous float32 array. Its last axis must be a multiple of LANES."""
    if array.dtype != types.float32 or array.layout != "C":
        return None
    kind = types.Array(_TYPE, array.ndim, "C", aligned=False)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, view = (
            context.make_array(array)(context, builder, values[0]),
            context.make_array(kind)(context, builder),
        )
        *shape, last = cgutils.unpack_tuple(builder, source.shape)
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, builder.urem(last, last.type(LANES)))):
            context.call_conv.return_user_exc(builder, ValueError, (f"the last axis is no multiple of {LANES}",))
        shape, size = [*shape, builder.udiv(last, last.type(LANES))], last.type(4 * LANES)
        strides = [*cgutils.unpack_tuple(builder, source.strides)[:-1], size]
        data = builder.bitcast(source.data, view.data.type)
        context.populate_array(view, data=data, shape=shape, strides=strides, itemsize=size, meminfo=source.meminfo)
        context.nrt.incref(builder, kind, view._getvalue())
        return view._getvalue()

    return kind(array), emit


lanes: Callable[[np.ndarray], Lanes] = cast(Any, intrinsic(_view))


def _define(function: Callable[..., Any], n_arguments: int, emit: Callable[..., Any], result: Any = _TYPE) -> None:
    """Let a function take lanes. emit maps the builder and the arguments to the result."""
    typers: dict[int, Any] = {
        1: lambda a: result(_TYPE) if a == _TYPE else None,
        2: lambda a, b: result(_TYPE, _TYPE) if _TYPE in (a, b) else None,
    }
    type_callable(function)(lambda context: typers[n_arguments])
    lower_builtin(function, *[_Type] * n_arguments)(lambda context, builder, signature, values: emit(builder, *values))


def _native(name: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), [a])

    return emit


def _truth(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(comparison, a, b), _FLOATS)


def _second_if(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, b, a), b, a)


def _folded(combine: Callable[..., Any]) -> Callable[..., Any]:
    def emit(builder: Any, a: Any) -> Any:
        for halving in range(1, LANES.bit_length()):
            partners = _INTEGERS([lane ^ (LANES >> halving) for lane in range(LANES)])
            a = combine(builder, a, builder.shuffle_vector(a, a, partners))
        return builder.extract_element(a, cgutils.int32_t(0))

    return emit


def across_sum(values: Lanes) -> Any:
    return np.sum(values)


def across_max(values: Lanes) -> Any:
    return np.max(values)


def _emit_ldexp(builder: Any, a: Any, exponent: Any) -> Any:
    """For exponents from -126 to 127."""
    biased = builder.add(builder.fptosi(exponent, _INTEGERS), _INTEGERS(_BIAS))
    return builder.fmul(a, builder.bitcast(builder.shl(biased, _INTEGERS(_MANTISSA_BITS)), _FLOATS))


def _emit_exponent(builder: Any, a: Any) -> Any:
    biased = builder.lshr(builder.bitcast(a, _INTEGERS), _INTEGERS(_MANTISSA_BITS))
    return builder.sitofp(builder.sub(biased, _INTEGERS(_BIAS)), _FLOATS)


def _exponent(values: Lanes) -> Lanes:
    return np.floor(np.log2(values))


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in (getattr(operator, _name), getattr(operator, "i" + _name)):
        _define(_function, 2, getattr(ir.IRBuilder, _instruction))
_define(operator.neg, 1, ir.IRBuilder.fneg)
_define(operator.gt, 2, _truth(">"))
_define(operator.lt, 2, _truth("<"))
_define(max, 2, _second_if(">"))
_define(min, 2, _second_if("<"))
_define(abs, 1, _native("fabs"))
_define(math.sqrt, 1, _native("sqrt"))
_define(math.floor, 1, _native("floor"))
_define(math.ldexp, 2, _emit_ldexp)
_define(_exponent, 1, _emit_exponent)
_define(across_sum, 1, _folded(ir.IRBuilder.fadd), types.float32)
_define(across_max, 1, _folded(_second_if(">")), types.float32)


@overload(math.exp, jit_options=OPTIONS, strict=False)
def _exp(x: Any) -> Any:
    """Within 1e-5 of the true value, and never below 1e-26, so that its products do not become denormal."""

    def series(x: Lanes) -> Lanes:
        x = min(max(x, -60), 87)
        whole = math.floor(x * (1 / _LN_2) + 0.5)
        r = x - whole * _LN_2
        return math.ldexp(1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120))))), whole)

    return series if x == _TYPE else None


@overload(math.log, jit_options=OPTIONS, strict=False)
def _log(x: Any) -> Any:
    """Within 1e-5, for 1e-37 to 1e37: log(m / root 2) = 2 artanh(s) for the mantissa m."""

    def series(x: Lanes) -> Lanes:
        whole = _exponent(x)
        mantissa = math.ldexp(x, -whole)
        s = (mantissa - _ROOT_2) / (mantissa + _ROOT_2)
        return (whole + 0.5) * _LN_2 + s * (2 + s * s * (2 / 3 + s * s * (2 / 5 + s * s * (2 / 7))))

    return series if x == _TYPE else None


@register_jitable
def empty(shape: tuple[int, ...]) -> np.ndarray:
    """float32 that starts on a cache line, so that no lanes straddle two. Also for use outside kernels."""
    size = 1
    for length in shape:
        size *= length
    room = np.empty(size + LANES, np.float32)
    start = -np.int64(room.ctypes.data // 4) % LANES
    return room[start : start + size].reshape(shape)


@register_jitable
def zeros(shape: tuple[int, ...]) -> np.ndarray:
    """See `empty`."""
    array = empty(shape)
    array.fill(0)
    return array


@kernel
def copy(source: np.ndarray, target: np.ndarray) -> None:
    """A kernel's own `target[:] = source` is many times slower, and slow to compile."""
    given, made = lanes(source.ravel()), lanes(target.ravel())
    for index in range(len(given)):
        made[index] = given[index]


def aligned(values: np.ndarray) -> np.ndarray:
    """A copy in an `empty` array."""
    array = empty(values.shape)
    array[...] = values
    return array
