"""Printing and comparing data wherever it lies, and ranges for a profiler."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from . import _core, _forms
from ._appenders import Appendable
from ._arguments import as_count, as_real, as_text
from ._devices import Device, DeviceLike
from ._errors import ArgumentError, ArgumentTypeError
from ._jagged import Jagged
from ._mesh import Mesh
from ._operands import Operands, uses_of_jagged
from ._ordering import ordered
from ._params import Params
from ._placed import Placed
from ._streams import StreamLike
from ._view import View


@dataclass(frozen=True)
class Comparison:
    """It is true if nothing differs, and its text says what does."""

    count: int
    """The items or rows of the longer side."""
    differing_count: int
    index: int | None
    path: str
    """Of the first value that differs, such as "hits[12].position[1]"."""
    values: tuple[str, str]
    """That value on each side, as it is printed."""
    hint: str
    """The pattern of a common fault, if the data has it."""
    text: str

    def __bool__(self) -> bool:
        return self.differing_count == 0

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<isthmus.Comparison: {self.text}>"


def inspected(operands: Operands, source: Any, name: str) -> _forms.Part:
    if isinstance(source, Mesh):
        raise ArgumentTypeError(f"{name} is a Mesh; give its vertices or triangles, or call its inspect_tree")
    if isinstance(source, Params):
        return source._handle, None
    if isinstance(source, Jagged | Appendable):
        operands.uses += uses_of_jagged(source) if isinstance(source, Jagged) else [source._use()]
        return source._handle, None
    return operands.part(source, name)


def title_of(source: Any, name: str | None) -> str | None:
    if name is not None:
        return as_text(name, "name")
    return getattr(source, "label", None) if isinstance(source, Placed) else None


def handle_of(device: DeviceLike | None) -> _core.Handle | None:
    return None if device is None else Device(device)._handle


def are_empty_alike(arrays: list[Placed | View]) -> bool:
    """Empty views have no address, so C would take two for one array, which it does not compare."""
    types = [array.dtype for array in arrays if isinstance(array, View) and not array.size]
    return len(types) == 2 and types[0] == types[1]


def dump(
    source: Any,
    *,
    first: int = 0,
    count: int | None = None,
    json: bool = False,
    name: str | None = None,
    copy: DeviceLike | None = None,
    stream: StreamLike | None = None,
) -> str:
    """Any container or array, field by field, as text or as JSON text. Nothing moves.

    `first` and `count` choose items or rows. `copy` names the device whose copy of a placed array to show,
    even if it is stale.
    """
    if count is not None and as_count(count, "count") == 0:
        raise ArgumentError("count must be at least 1, or None for all")
    operands = Operands(source)
    part, on = inspected(operands, source, "source"), operands.stream(stream)
    options = bool(json), title_of(source, name), as_count(first, "first"), count or 0, handle_of(copy)
    with ordered(operands.uses, on):
        return _core.part_print(part, *options, on._handle if on else None)


def compare(
    a: Any,
    b: Any = None,
    *,
    absolute_tolerance: float = 0,
    relative_tolerance: float = 0,
    name: str | None = None,
    copies: tuple[DeviceLike | None, DeviceLike | None] = (None, None),
    stream: StreamLike | None = None,
) -> Comparison:
    """Finds the first value in which two arrays of one type differ, wherever each lies. Nothing moves.

    Without `b`, it compares the host's and the device's copy of a placed array. Values are equal if their
    bits are, unless a tolerance is given. `copies` names the device whose copy of each placed array to take.
    """
    if b is None and not isinstance(a, Placed):
        raise ArgumentTypeError("b is missing, and only a placed array has two copies to compare")
    if not isinstance(copies, tuple | list) or len(copies) != 2:
        raise ArgumentTypeError("copies must be a pair, of devices or None")
    operands = Operands(a, b)
    first = inspected(operands, a, "a")
    second = first if b is None else inspected(operands, b, "b")
    operands.check_shapes()
    on = operands.stream(stream)
    tolerances = (
        as_real(absolute_tolerance, "absolute_tolerance"),
        as_real(relative_tolerance, "relative_tolerance"),
    )
    if b is not None and are_empty_alike(list(operands.arrays.values())):
        return Comparison(0, 0, None, "", ("", ""), "", "0 of 0 items differ")
    sides = handle_of(copies[0]), handle_of(copies[1])
    with ordered(operands.uses, on):
        count, differing, index, *texts = _core.parts_compare(
            first, second, title_of(a, name), sides, *tolerances, on._handle if on else None
        )
    return Comparison(count, differing, index if differing else None, *texts)


@contextmanager
def profiler_range(name: str) -> Iterator[None]:
    """Names a stretch of this thread's time for a profiler that speaks NVTX. It is also a decorator."""
    _core.profiler_push(as_text(name, "name"))
    try:
        yield
    finally:
        _core.profiler_pop()
