"""Strided arrays in any memory, and the protocols by which other libraries take them."""

from contextlib import suppress
from functools import cache
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _core, _forms
from ._arguments import MAX_SIZE
from ._comparing import ComparesAsArray
from ._devices import CPU, MEMORY_KINDS, Device, DeviceLike, Memory, device_of
from ._errors import ArgumentError, ArgumentTypeError, Error, OutOfMemoryError, UnavailableError
from ._layout import DType, Layout, NumPyArray, as_numpy
from ._libraries import stream_of_handle
from ._streams import Stream, StreamLike, default_stream_number, lasting, stream_on
from ._types import BFLOAT16, PLAIN, words_for

NO_WAIT = -1  # as a DLPack consumer's stream


class Space(NamedTuple):
    device: Device
    memory: Memory

    @staticmethod
    def of(device: _core.Handle, kind: int) -> "Space":
        return Space(device_of(device), MEMORY_KINDS[kind])

    @staticmethod
    def own(device: Device) -> "Space":
        return HOST if device is CPU else Space(device, "device")

    def default_resource(self) -> _core.Handle:
        return default_resources.get(self) or default_resources.setdefault(
            self, _core.resource_default(self.device._handle, MEMORY_KINDS.index(self.memory))
        )

    def dlpack_device(self) -> tuple[int, int]:
        return _core.dlpack_device(self.device._handle, MEMORY_KINDS.index(self.memory))

    def __str__(self) -> str:
        if self.memory in ("host", "device"):
            return "host" if self.device is CPU else self.device.name
        return f"{self.memory}({self.device})"


HOST = Space(CPU, "host")
default_resources: dict[Space, _core.Handle] = {}


class View(ComparesAsArray, _core.Exporter):
    """An array in any memory, which NumPy, CuPy, PyTorch, JAX and Numba take with no copy.

    It keeps its memory alive, and so does whatever is made from it. It has no arithmetic, and compares on the
    host. isthmus.view, Resource.empty and the `view` method of a placed array each give one.
    """

    _layout: Layout
    _space: Space
    _owner: _core.Handle
    _stream: Stream
    _is_writable: bool

    def __init__(self) -> None:
        raise ArgumentTypeError(
            "a View comes from isthmus.view, Resource.empty or a placed array's view method"
        )

    @staticmethod
    def _of(
        layout: Layout, space: Space, owner: _core.Handle, stream: Stream, is_writable: bool = True
    ) -> "View":
        view = View.__new__(View)
        view._layout, view._space, view._owner = layout, space, owner
        view._stream, view._is_writable = stream, is_writable
        return view

    def _with(self, layout: Layout) -> "View":
        return View._of(layout, self._space, self._owner, self._stream, self._is_writable)

    @property
    def address(self) -> int:
        """Of the first item, or 0 if there is none."""
        return self._layout.address

    @property
    def shape(self) -> tuple[int, ...]:
        return self._layout.shape

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes."""
        return self._layout.strides

    @property
    def dtype(self) -> DType:
        return self._layout.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return self._layout.size

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def device(self) -> Device:
        return self._space.device

    @property
    def memory(self) -> Memory:
        """ "host", "device", "pinned" or "managed"."""
        return self._space.memory

    @property
    def writable(self) -> bool:
        return self._is_writable

    @property
    def stream(self) -> Stream:
        """Work on this stream may use the memory at once. Any other must follow it."""
        return self._stream

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a view with no axes has no length")
        return self.shape[0]

    def __getitem__(self, key: Any) -> "View":
        """A field by its name, or what NumPy gives for integers, slices and None. Nothing is copied."""
        return self._with(self._layout.field(key) if isinstance(key, str) else self._layout.select(key))

    def __repr__(self) -> str:
        access = "" if self._is_writable else ", read-only"
        return f"<isthmus.View {self.shape} of {words_for(self.dtype)} on {self._space}{access}>"

    # Copies

    def copy(self, device: DeviceLike | None = None) -> "View":
        """A copy in C's order, in the default resource of this device or another. It blocks."""
        space = self._space if device is None else Space.own(Device(device))
        stream = lasting(self._stream) if space.device is self.device else Stream.default(space.device)
        return transfer(self, allocate(space, self.shape, self.dtype, stream))

    def _to_host(self) -> NumPyArray:
        """The memory itself if the host can reach it, and else a copy."""
        if self.memory != "device":
            self._stream.wait()
            return as_numpy(self._layout, self._is_writable, self._owner)
        low, high = self._layout.reach()
        bytes_ = np.empty(high - low, np.uint8)
        _core.copy(low, bytes_.size, self._stream._handle, bytes_.ctypes.data)
        moved = self._layout._replace(address=bytes_.ctypes.data + self.address - low)
        array = as_numpy(moved, True, bytes_)
        return array if self._layout.is_dense else array.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return View.__new__, (View,), (self._to_host(), self.device.name, self.memory, self._is_writable)

    def __setstate__(self, state: tuple[NumPyArray, str, Memory, bool]) -> None:
        """The copy is in the same kind of memory, or on the host if this machine lacks the device."""
        values, device, memory, is_writable = state
        space = HOST
        with suppress(UnavailableError):
            space = Space(Device(device), memory)
        copy = allocate(space, values.shape, values.dtype, Stream.default(space.device))
        vars(self).update(vars(transfer(of_numpy(values), copy)), _is_writable=is_writable)

    # The protocols

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NumPyArray:
        """It waits for the stream. Device memory is copied."""
        if self.memory == "device" and copy is False:
            raise ArgumentError(f"the view is on {self.device}, so NumPy can only have a copy")
        return numpy_result(self._to_host(), dtype, None if self.memory == "device" else copy)

    def _as_buffer(self, must_be_writable: bool) -> NumPyArray:
        if self.memory == "device":
            raise BufferError(f"the host cannot reach the memory of {self.device}")
        if must_be_writable and not self._is_writable:
            raise BufferError("the view is read-only")
        if self.dtype.names and not has_buffer_format(self.dtype):
            raise BufferError(f"NumPy has no right buffer format for {words_for(self.dtype)}")
        return self._to_host()

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.device.backend != "cuda" or self.memory == "pinned":
            raise AttributeError(f"a view on {self._space} has no __cuda_array_interface__")
        return cuda_array_interface(self)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._space.dlpack_device()

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        target = device_for_copy(self._space, dl_device, copy)
        view = self if target is None else self.copy(target)
        return dlpack_capsule(view, stream, max_version, is_copy=target is not None)


@cache
def has_buffer_format(dtype: DType) -> bool:
    """NumPy misplaces the padding of some nested records. Refused a buffer, it asks __array__ instead."""
    try:
        return bool(np.asarray(np.empty(2, dtype).data).dtype == dtype)
    except (ValueError, RuntimeError):
        return False


def numpy_result(array: NumPyArray, dtype: DTypeLike | None, copy: bool | None) -> NumPyArray:
    """What __array__ must give. NumPy 1 has no `copy=None`."""
    if dtype is None or np.dtype(dtype) == array.dtype:
        return array.copy() if copy else array
    if copy is False:
        raise ArgumentError(f"{array.dtype} cannot become {np.dtype(dtype)} without a copy")
    return array.astype(dtype)


def cuda_array_interface(view: View) -> dict[str, Any]:
    # CuPy drops the padding at a record's end, and so would work out wrong strides.
    is_padded = bool(view.dtype.names and view.size and not view.dtype.descr[-1][0])
    interface = {
        "version": 3,
        "data": (view.address, not view.writable),
        "shape": view.shape,
        "strides": None if view._layout.is_dense and not is_padded else view.strides,
        "typestr": view.dtype.str,
        "stream": lasting(view.stream).handle or 1,
    }
    return interface | {"descr": view.dtype.descr} if view.dtype.names else interface


def device_for_copy(space: Space, dl_device: tuple[int, int] | None, copy: bool | None) -> Device | None:
    """Where a DLPack consumer wants a copy, or None if it takes the memory itself."""
    is_elsewhere = dl_device is not None and tuple(dl_device) != space.dlpack_device()
    if is_elsewhere and copy is False:
        raise BufferError(f"the data is on {space}, so DLPack's device {dl_device} could only have a copy")
    if not is_elsewhere and not copy:
        return None
    kind, index = dl_device or space.dlpack_device()
    try:
        device = device_of(_core.dlpack_find_device(kind, index))
    except Error as error:
        raise BufferError(str(error)) from None
    if Space.own(device).dlpack_device()[0] != kind:
        raise BufferError(f"DLPack's device type {kind} is pinned or managed memory, which is never given")
    return device


def consumer_stream(stream: int | None, space: Space) -> Stream | None:
    """The stream that a DLPack consumer names, or None for the host and for one that wants no wait."""
    if space.memory in ("host", "pinned"):
        if stream not in (None, NO_WAIT):
            raise ArgumentError(f"stream must be None for memory on the host, not {stream!r}")
        return None
    default = default_stream_number(space.device)
    if stream is not None and (not isinstance(stream, int) or stream == 1 - default or stream < NO_WAIT):
        raise ArgumentError(f"stream must be None, -1, {default}, 2 or a stream's handle, not {stream!r}")
    return None if stream == NO_WAIT else stream_of_handle(stream or 1, space.device)


def dlpack_capsule(view: View, stream: int | None, max_version: tuple[int, int] | None, is_copy: bool) -> Any:
    if view.dtype.names and view.dtype != BFLOAT16:
        raise BufferError(f"DLPack has no records; choose one of the fields {', '.join(view.dtype.names)}")
    owner = on_stream(view, consumer_stream(stream, view._space))._owner
    if view.memory == "pinned":
        view.stream.wait()
    type_string = "bfloat16" if view.dtype == BFLOAT16 else view.dtype.str
    space = view.device._handle, MEMORY_KINDS.index(view.memory)
    is_versioned = max_version is not None and max_version[0] >= 1
    try:
        return _core.dlpack_export(
            owner,
            view.address,
            view.shape,
            view.strides,
            type_string,
            *space,
            view.writable,
            is_copy,
            is_versioned,
        )
    except (ArgumentError, UnavailableError) as error:
        raise BufferError(str(error)) from None


# Making views


def allocate(
    space: Space, shape: tuple[int, ...], dtype: DType, stream: Stream, resource: _core.Handle | None = None
) -> View:
    """The stream lasts, and belongs to the space's device."""
    size = prod(shape) * dtype.itemsize
    if size > MAX_SIZE:
        raise OutOfMemoryError(f"no memory holds the {size} bytes of {shape} items of {words_for(dtype)}")
    block = _core.allocate(resource or space.default_resource(), size, 0, stream._handle)
    return View._of(Layout.of(block.address, shape, dtype), space, block, stream)


def of_numpy(array: NumPyArray) -> View:
    address, is_read_only = array.__array_interface__["data"]
    layout = Layout.of(address, array.shape, array.dtype, array.strides)
    return View._of(layout, HOST, _core.keep(array), Stream.default(CPU), not is_read_only)


def on_stream(view: View, stream: StreamLike | None) -> View:
    """The same memory, for another stream, which is made to follow the view's."""
    if stream is None or view.memory == "host":
        return view
    guest = stream_on(view.device, stream)
    guest.wait_for(view.stream)
    owner = view._owner
    if guest is not view.stream and guest._lasts and view.stream._lasts:
        owner = _core.lend_to_stream(owner, view.stream._handle, guest._handle)
    return View._of(view._layout, view._space, owner, guest, view.writable)


def part_of(layout: Layout, rank: int) -> _forms.Strided | None:
    """What C takes as a part, if the layout is one of plain items."""
    item, entries = PLAIN.get(layout.dtype), layout.entries(rank)
    return None if item is None or entries is None else (item, *entries)


def transfer(source: View, target: View) -> View:
    """Fills a dense view from one of the same shape and dtype, waits for that, and gives it."""
    stream = source.stream if target.memory == "host" else target.stream
    stream.wait_for(source.stream)
    if source._layout.is_dense:
        _core.copy(source.address, source.nbytes, stream._handle, target.address)
    elif source._space == target._space != HOST and (parts := parts_of(source._layout, target._layout)):
        _core.part_copy(parts[0], stream._handle, parts[1])
    else:
        dense = np.ascontiguousarray(source._to_host())
        _core.copy(dense.ctypes.data, dense.nbytes, stream._handle, target.address)
    stream.wait()
    return target


def parts_of(source: Layout, target: Layout) -> tuple[_forms.Strided, _forms.Strided] | None:
    for rank in (len(source.shape), len(source.shape) - 1):
        if (
            source.dtype.kind != "S"
            and (first := part_of(source, rank))
            and (second := part_of(target, rank))
        ):
            return first, second
    return None
