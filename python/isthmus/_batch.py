"""The arrays of one query: where it runs, its inputs as C takes them, and where its results go."""

from functools import cache
from math import prod
from typing import Any, NoReturn, TypeVar

import numpy as np

from . import _core, _forms
from ._devices import CPU, Device
from ._errors import ArgumentError, warn
from ._jagged import Jagged
from ._layout import DType, Layout, as_dense
from ._libraries import library_of
from ._points import POINT, as_points
from ._streams import Stream, StreamLike, as_stream, lasting
from ._types import PLAIN
from ._values import as_floats, exact_float_type, on_host
from ._view import HOST, Space, View, allocate, of_numpy, part_of

FLOATS = (np.dtype(np.float32), np.dtype(np.float64))
FLOAT_ITEMS: dict[DType | None, tuple[_core.Handle, int]] = {
    each: (PLAIN[each], each.itemsize) for each in FLOATS
}

Rows = TypeVar("Rows", bound=Jagged)


@cache
def gpu_space(index: int) -> Space:
    return Space.own(Device(f"cuda:{index}"))


def refuse_shapes(shapes: dict[str, tuple[int, ...]]) -> NoReturn:
    listed = ", and ".join(f"{name} has the shape {shape}" for name, shape in shapes.items())
    raise ArgumentError(f"{listed}; they must match, or one must be a single point") from None


class Batch:
    """Named arrays of points, which are broadcast against each other. The call that uses it must block."""

    def __init__(self, stream: StreamLike | None, **sources: Any) -> None:
        self.views: dict[str, View] = {}
        self.ready: dict[str, _forms.Strided] = {}
        self.kept: list[View] = []
        self.stream: Stream | None = None
        if stream is not None or not self.take_at_a_glance(sources):
            self.take_as_views(sources, stream)

    def take_at_a_glance(self, sources: dict[str, Any]) -> bool:
        """The usual case on a GPU, where the work may take less time than making views would: rows of floats,
        as many in each array, of one library and one device."""
        self.library, ready, common = library_of(next(iter(sources.values()))), {}, None
        for name, source in sources.items():
            if not (found := self.library.glance(source)):
                return False
            index, address, shape, strides, dtype = found
            if dtype not in FLOAT_ITEMS or shape[1:] != POINT or common not in (None, (index, shape[0])):
                return False
            item, size = FLOAT_ITEMS[dtype]
            if not (shape[0] and strides[0]) or strides[1] != size or (address | strides[0]) % size:
                return False
            ready[name], common = (item, address, shape[0], 3, strides[0]), (index, shape[0])
        self.ready, self.shape, self.space = ready, shape[:1], gpu_space(index)
        self.stream = lasting(self.library.current_stream(self.space.device))
        return True

    def take_as_views(self, sources: dict[str, Any], stream: StreamLike | None) -> None:
        self.views = {name: as_points(source, name, stream) for name, source in sources.items()}
        self.shape = self.common_shape()
        lead = self.first_on_device()
        self.library = library_of(sources[lead or next(iter(sources))])
        self.space = Space.own(self.views[lead].device) if lead else HOST
        if stream is not None:
            self.stream = lasting(as_stream(stream, self.space.device))
        elif lead:
            self.stream = lasting(self.views[lead].stream)
        for name, view in self.views.items():
            if view._stream is not self.stream:
                self.follow(view, name)

    def first_on_device(self) -> str | None:
        for name, view in self.views.items():
            if view._space.memory in ("device", "managed"):
                return name
        return None

    def common_shape(self) -> tuple[int, ...]:
        shapes = {view._layout.shape for view in self.views.values()}
        try:
            return (shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes))[:-1]
        except ValueError:
            refuse_shapes({name: view.shape for name, view in self.views.items()})

    @property
    def device(self) -> Device | None:
        """Where the inputs or the stream say that it must run."""
        return self.stream.device if self.stream else None

    @property
    def stream_handle(self) -> _core.Handle | None:
        return self.stream._handle if self.stream else None

    def follow(self, view: View, name: str) -> None:
        if view.memory == "device" and self.stream and view.device is not self.device:
            raise ArgumentError(f"{name} is on {view.device}, but the call is for {self.device}")
        if view.device is self.device and self.stream:
            self.stream.wait_for(view.stream)
        elif view.device is not CPU:
            view.stream.wait()

    # Inputs

    def points(self, name: str) -> _forms.Strided:
        return self.ready.get(name) or self.floats(self.views[name], name, POINT)

    def floats(self, view: View, name: str, inner: tuple[int, ...]) -> _forms.Strided:
        """An entry of the shape `inner` for each item of the batch. It is copied only if C cannot take it."""
        shape, rank = self.shape + inner, len(self.shape)
        layout = view._layout if view._layout.shape == shape else view._layout.broadcast(shape)
        if layout.dtype in FLOATS and (part := part_of(layout, rank)):
            self.kept.append(view)
            return part
        dense = self.convert_on_device(view, layout, inner)
        if dense is None:
            dense = self.convert_on_host(view, name, shape, inner)
        self.kept += view, dense
        return PLAIN[dense.dtype], dense.address, prod(self.shape), prod(inner), 0

    def convert_on_device(self, view: View, layout: Layout, inner: tuple[int, ...]) -> View | None:
        """For types whose every value is a float, and components that each have one stride."""
        is_exact = view.dtype in PLAIN and (view.dtype.kind == "f" or view.dtype.itemsize <= 4)
        return self.gather(view, layout, inner, exact_float_type(view.dtype)) if is_exact else None

    def unconverted_on_device(self, name: str) -> _forms.Strided | None:
        """Rows of three of the array's own type, or None if only the host could put them so."""
        view = self.views[name]
        if part := part_of(view._layout, len(self.shape)):
            return part
        if (dense := self.gather(view, view._layout, POINT, view.dtype)) is None:
            return None
        self.kept.append(dense)
        return part_of(dense._layout, len(self.shape))

    def gather(self, view: View, layout: Layout, inner: tuple[int, ...], dtype: DType) -> View | None:
        if view.memory != "device" or not self.stream or not layout.size:
            return None
        sources = [part for each in components_of(layout, inner) if (part := part_of(each, len(self.shape)))]
        if len(sources) < prod(inner):
            return None
        dense = allocate(view._space, layout.shape, dtype, self.stream)
        for source, target in zip(sources, self.targets_of(dense, inner), strict=True):
            _core.part_copy(source, self.stream._handle, target)
        return dense

    def convert_on_host(self, view: View, name: str, shape: tuple[int, ...], inner: tuple[int, ...]) -> View:
        array = as_floats(on_host(view, name), name)
        if self.space is HOST or not self.stream or array.size != prod(inner) or 0 in shape:
            return of_numpy(as_dense(np.broadcast_to(array, shape)))
        # One point for all is spread on the device, and does not cross the bus again and again.
        spread = allocate(self.space, shape, array.dtype, self.stream)
        values = of_numpy(array.flatten())
        for k, target in enumerate(self.targets_of(spread, inner)):
            _core.part_fill(PLAIN[array.dtype], values[k].address, self.stream._handle, target)
        return spread

    def targets_of(self, dense: View, inner: tuple[int, ...]) -> list[_forms.Strided]:
        item, count, stride = PLAIN[dense.dtype], prod(self.shape), prod(inner) * dense.dtype.itemsize
        return [(item, each.address, count, 1, stride) for each in components_of(dense._layout, inner)]

    # Results

    def empty(self, dtype: DType, inner: tuple[int, ...] = ()) -> View:
        shape = self.shape + inner
        if self.space is HOST or not self.stream:
            return of_numpy(np.empty(shape, dtype))
        return allocate(self.space, shape, dtype, self.stream)

    def result(self, view: View) -> Any:
        """The answer for a single segment is one of NumPy's scalars."""
        array = self.library.wrap(view)
        return array[()] if isinstance(array, np.ndarray) and array.ndim == 0 else array

    def rows(self, kind: type[Rows], handle: _core.Handle) -> Rows:
        return kind.__new__(kind)._adopt(handle, self.stream, self.library)

    def report(self, non_finite: int, noun: str, outcome: str) -> None:
        if non_finite:
            warn(f"{non_finite} of {prod(self.shape)} {noun} have a NaN or an infinity, and {outcome}")


def components_of(layout: Layout, inner: tuple[int, ...]) -> list[Layout]:
    return [layout.select((..., k)) for k in range(inner[0])] if inner else [layout]
