"""The functions of isthmus.operations."""

from enum import IntEnum
from numbers import Integral
from typing import Any, Literal, TypeVar, get_args

import numpy as np

from . import _core, _forms
from ._arguments import as_real, index_of_choice
from ._errors import ArgumentError, ArgumentTypeError, DataError
from ._image import Image
from ._operands import Operands, whole_of
from ._ordering import ordered
from ._streams import StreamLike
from ._types import PLAIN
from ._values import as_host_items
from ._view import of_numpy

_Out = TypeVar("_Out")
_Axis = Literal["x", "y", "z"]


class _Operation(IntEnum):
    """core/operations.c has the same list."""

    COPY = 0
    SCALE = 1
    COMBINE = 2
    ADD_WEIGHTED = 3
    THRESHOLD = 4
    IN_RANGE = 5
    CLAMP = 6
    MASK = 7
    MAGNITUDE = 8
    REDUCE = 9
    REDUCE_X = 10


class _Combination(IntEnum):
    """Of ist_combination."""

    ADD = 1
    SUBTRACT = 2
    MULTIPLY = 3
    DIVIDE = 4
    DIVIDE_OR_ZERO = 5
    MINIMUM = 6
    MAXIMUM = 7


class _Reduction(IntEnum):
    """Of ist_reduction."""

    SUM = 1
    MINIMUM = 2
    MAXIMUM = 3


def _run(
    operands: Operands,
    operation: int,
    how: int,
    sources: list[_forms.Part],
    numbers: list[float],
    out: Any,
    stream: StreamLike | None,
) -> None:
    target, on = operands.part(out, "out", is_written=True), operands.stream(stream)
    if operation < _Operation.REDUCE:
        operands.check_shapes()
    x, y, z = (*numbers, 0, 0, 0)[:3]
    with ordered(operands.uses, on):
        _core.part_operate(
            operation, how, sources[0], sources[-1], (x, y, z), on._handle if on else None, target
        )


def _as_float(number: Any, name: str, operands: Operands) -> float:
    """C takes float64, whose rounding would move a limit among large integers, such as nanoseconds."""
    rounded = as_real(number, name)
    is_exact = not isinstance(number, Integral) or int(number) in (int(rounded), 2**63 - 1, 2**64 - 1)
    if not is_exact and any(array.dtype.kind in "iu" for array in operands.arrays.values()):
        raise DataError(f"{name} is {number}, which no float64 equals; convert it yourself to round it")
    return rounded


def _apply(
    operation: int,
    sources: dict[str, Any],
    out: _Out,
    stream: StreamLike | None,
    how: int = 0,
    **numbers: float,
) -> _Out:
    operands = Operands(*sources.values(), out)
    parts = [operands.part(source, name) for name, source in sources.items()]
    values = [_as_float(number, name, operands) for name, number in numbers.items()]
    _run(operands, operation, how, parts, values, out, stream)
    return out


def _combine(how: _Combination, a: Any, b: Any, out: _Out, stream: StreamLike | None) -> _Out:
    for name, source in ("a", a), ("b", b):
        if np.isscalar(source):
            raise ArgumentTypeError(f"{name} must be an array; scale and clamp take numbers")
    return _apply(_Operation.COMBINE, {"a": a, "b": b}, out, stream, how)


def fill(value: float, *, out: _Out, stream: StreamLike | None = None) -> _Out:
    """Sets every number to `value`, which `out`'s type must be able to hold."""
    operands = Operands(out)
    target, on = operands.part(out, "out", is_written=True), operands.stream(stream)
    dtype = operands.arrays["out"].dtype
    if dtype.kind not in "biuf":
        raise ArgumentTypeError("out must hold numbers; choose one of its fields")
    number = of_numpy(np.array(as_host_items(value, dtype, "value")))
    if number.ndim:
        raise ArgumentError(f"value must be one number, but its shape is {number.shape}")
    with ordered(operands.uses, on):
        _core.part_fill(PLAIN[dtype], number.address, on._handle if on else None, target)
    return out


def copy(source: Any, *, out: _Out, stream: StreamLike | None = None) -> _Out:
    """`source`, converted to `out`'s type."""
    return _apply(_Operation.COPY, {"source": source}, out, stream)


def scale(
    source: Any, factor: float, offset: float = 0, *, out: _Out, stream: StreamLike | None = None
) -> _Out:
    """factor * source + offset"""
    return _apply(_Operation.SCALE, {"source": source}, out, stream, factor=factor, offset=offset)


def add(a: Any, b: Any, *, out: _Out, stream: StreamLike | None = None) -> _Out:
    """a + b"""
    return _combine(_Combination.ADD, a, b, out, stream)


def subtract(a: Any, b: Any, *, out: _Out, stream: StreamLike | None = None) -> _Out:
    """a - b"""
    return _combine(_Combination.SUBTRACT, a, b, out, stream)


def multiply(a: Any, b: Any, *, out: _Out, stream: StreamLike | None = None) -> _Out:
    """a * b"""
    return _combine(_Combination.MULTIPLY, a, b, out, stream)


def divide(a: Any, b: Any, *, out: _Out, stream: StreamLike | None = None) -> _Out:
    """a / b"""
    return _combine(_Combination.DIVIDE, a, b, out, stream)


def divide_or_zero(a: Any, b: Any, *, out: _Out, stream: StreamLike | None = None) -> _Out:
    """a / b, or 0 where b is 0."""
    return _combine(_Combination.DIVIDE_OR_ZERO, a, b, out, stream)


def minimum(a: Any, b: Any, *, out: _Out, stream: StreamLike | None = None) -> _Out:
    """The lesser of each pair, or NaN if either is."""
    return _combine(_Combination.MINIMUM, a, b, out, stream)


def maximum(a: Any, b: Any, *, out: _Out, stream: StreamLike | None = None) -> _Out:
    """The greater of each pair, or NaN if either is."""
    return _combine(_Combination.MAXIMUM, a, b, out, stream)


def add_weighted(
    a_weight: float, a: Any, b_weight: float, b: Any, *, out: _Out, stream: StreamLike | None = None
) -> _Out:
    """a_weight * a + b_weight * b"""
    return _apply(
        _Operation.ADD_WEIGHTED, {"a": a, "b": b}, out, stream, a_weight=a_weight, b_weight=b_weight
    )


def threshold(
    source: Any, low: float, high: float, outside: float = 0, *, out: _Out, stream: StreamLike | None = None
) -> _Out:
    """`source` where it is from `low` to `high`, and else `outside`."""
    return _apply(_Operation.THRESHOLD, {"source": source}, out, stream, low=low, high=high, outside=outside)


def in_range(source: Any, low: float, high: float, *, out: _Out, stream: StreamLike | None = None) -> _Out:
    """1 where `source` is from `low` to `high`, and else 0."""
    return _apply(_Operation.IN_RANGE, {"source": source}, out, stream, low=low, high=high)


def clamp(source: Any, low: float, high: float, *, out: _Out, stream: StreamLike | None = None) -> _Out:
    """The nearest number from `low` to `high`. NaN stays."""
    return _apply(_Operation.CLAMP, {"source": source}, out, stream, low=low, high=high)


def mask(source: Any, mask: Any, outside: float = 0, *, out: _Out, stream: StreamLike | None = None) -> _Out:
    """`source` where `mask` is not 0, and else `outside`. One mask may serve all of an entry's components."""
    return _apply(_Operation.MASK, {"source": source, "mask": mask}, out, stream, outside=outside)


def magnitude(source: Any, *, out: _Out, stream: StreamLike | None = None) -> _Out:
    """The Euclidean length of each entry's components."""
    return _apply(_Operation.MAGNITUDE, {"source": source}, out, stream)


# Reductions


def _reduce(how: _Reduction, source: Any, per: _Axis | None, out: Any, stream: StreamLike | None) -> Any:
    axis = 0 if per is None else index_of_choice(per, get_args(_Axis), "per")
    if per is not None and not isinstance(whole_of(source), Image):
        raise ArgumentTypeError("per names an axis of an Image, and source is no part of one")
    operation = _Operation.REDUCE if per is None else _Operation.REDUCE_X + axis
    operands = Operands(source)
    part = operands.part(source, "source")
    found = operands.arrays["source"]
    axes, dtype = found.shape[: operands.ranks["source"]], found.dtype
    if dtype.kind not in "biuf":
        raise ArgumentTypeError("source must hold numbers; choose one of its fields")
    if how == _Reduction.SUM:
        dtype = np.dtype({"f": np.float64, "u": np.uint64}.get(dtype.kind, np.int64))
    shape = (1 if per is None else axes[2 - axis], *found.shape[len(axes) :])
    result = np.empty(shape, dtype) if out is None else out
    operands.model = None  # the result has other axes
    if out is not None or result.size:
        _run(operands, operation, how, [part], [], result, stream)
    return result[0] if out is None and per is None else result


def sum(source: Any, *, per: _Axis | None = None, out: Any = None, stream: StreamLike | None = None) -> Any:
    """Of all entries, with each component apart.

    Floats add in float64. Integers add exactly, and the total is held to the range of 64 bits.
    `per="z"` gives an entry for each slice of an image along z. The result is NumPy's, unless `out` takes it.
    """
    return _reduce(_Reduction.SUM, source, per, out, stream)


def min(source: Any, *, per: _Axis | None = None, out: Any = None, stream: StreamLike | None = None) -> Any:
    """The least number, or NaN if there is one. The arguments are those of sum."""
    return _reduce(_Reduction.MINIMUM, source, per, out, stream)


def max(source: Any, *, per: _Axis | None = None, out: Any = None, stream: StreamLike | None = None) -> Any:
    """The greatest number, or NaN if there is one. The arguments are those of sum."""
    return _reduce(_Reduction.MAXIMUM, source, per, out, stream)
