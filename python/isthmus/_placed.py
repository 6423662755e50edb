"""What placed arrays, tables, images and their parts share: views, the protocols, and indexing."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _core, _forms
from ._arguments import as_text
from ._arrow_export import ArrowExporter, Node, Schema, node_of, schema_of
from ._caching import cached_property
from ._comparing import ComparesAsArray
from ._devices import CPU, Device, DeviceLike, Location, device_of, location_of
from ._errors import ArgumentError, ArgumentTypeError, UnavailableError
from ._importing import shared_view
from ._layout import DType, Layout, NumPyArray, dense_strides, unshared
from ._streams import Stream, StreamLike, as_stream, lasting, stream_on
from ._types import array_dtype, describe, dtype_of, is_wrapper, words_for
from ._values import as_host_items
from ._view import (
    Space,
    View,
    consumer_stream,
    device_for_copy,
    dlpack_capsule,
    numpy_result,
    of_numpy,
    parts_of,
    transfer,
)


class Access(IntEnum):
    """Of ist_access."""

    READ = 0
    WRITE = 1
    OVERWRITE = 2


class Placed(ComparesAsArray, _core.Exporter):
    """Data that knows which of its copies are current, and moves only when a use needs that."""

    _array: _core.Handle
    _path: str | None  # in the array, as C writes it
    _entry: DType  # it may be an array
    _is_split: bool  # its fields lie in columns of their own, so that no one view has them all

    def _axes(self) -> tuple[int, ...]:
        """Those that count its entries."""
        return (_core.array_describe(self._array)[1],)

    @property
    def _values_path(self) -> str | None:
        """The path, which leads into the record that wraps items that are arrays or texts."""
        if self._path is None and is_wrapper(describe(_core.array_describe(self._array)[0])):
            return "values"
        return self._path

    @property
    def _part(self) -> _forms.Part:
        return self._array, self._path

    @property
    def shape(self) -> tuple[int, ...]:
        return self._axes() + self._entry.shape

    @property
    def dtype(self) -> DType:
        return unshared(self._entry.base)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def nbytes(self) -> int:
        """Of one copy."""
        return self.size * self.dtype.itemsize

    @property
    def location(self) -> Location:
        """Where the current data is, and why if that is not where it prefers to be."""
        return location_of(_core.array_location(self._array))

    def __len__(self) -> int:
        return self._axes()[0]

    def _home(self) -> Device:
        """The preferred device, or the CPU if something keeps the data from there."""
        return device_of(_core.part_describe(self._part)[3])

    # Views

    def _refuse_split(self, kind: type[Exception]) -> None:
        if self._is_split:
            first = (self.dtype.names or ("",))[0]
            raise kind(f"its fields lie in columns of their own; choose one, as with [{first!r}]")

    def _acquire(self, device: Device, access: Access, is_export: bool, stream: Stream) -> View:
        lease, address, count, stride = _core.part_acquire(
            self._part, device._handle, access, is_export, stream._handle
        )
        axes = self._axes()
        axes = axes if len(axes) > 1 else (count,)
        layout = Layout.of(address, axes, self._entry, dense_strides(axes, stride))
        return View._of(layout, Space.own(device), lease, stream, access != Access.READ)

    @contextmanager
    def _acquired(self, device: Device, access: Access, stream: Stream | None = None) -> Iterator[View]:
        """A view that ends with the block, and must not be kept."""
        view = self._acquire(device, access, False, stream or Stream.default(device))
        try:
            yield view
        except BaseException:
            _core.lease_release(view._owner, True)
            raise
        _core.lease_release(view._owner, False)

    def view(
        self, device: DeviceLike | None = None, *, writable: bool = False, stream: StreamLike | None = None
    ) -> View:
        """Moves the data to a device, by default the preferred one, and exports it there.

        The export ends with its last holder. Until then the address stays valid and a resize is refused. A
        read-only view shows its side's copy as of that side's latest refresh. While a side has writable views
        it owns the data, and no other side may have one. The holder's work is taken to be on `stream`.
        """
        self._refuse_split(ArgumentError)
        if device is None:
            device = self._home() if stream is None else as_stream(stream, self._home()).device
        device = Device(device)
        access = Access.WRITE if writable else Access.READ
        given = stream_on(device, stream)
        view = self._acquire(device, access, True, lasting(given))
        given.wait_for(view.stream)
        return view

    def _as_view(self, stream: StreamLike | None) -> View:
        return self._gather(0, len(self)) if self._is_split else self.view(stream=stream)

    def _gather(self, first: int, stop: int) -> View:
        """Copies a range of the first axis of a whole array to the host, and does not move the array."""
        axes = self._axes()
        rows = np.empty((stop - first, *axes[1:]), self._entry)
        step = prod(axes[1:])
        _core.array_read(self._array, first * step, (stop - first) * step, rows.ctypes.data, None)
        return of_numpy(rows)

    # The protocols

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NumPyArray:
        """The host's copy, refreshed and read-only. Columns that lie apart are copied into records."""
        if not self._is_split:
            return self.view(CPU).__array__(dtype, copy)
        if copy is False:
            self._refuse_split(ArgumentError)
        rows = numpy_result(self._as_view(None)._to_host(), dtype, None)
        rows.flags.writeable = bool(copy)
        return rows

    def _as_buffer(self, must_be_writable: bool) -> NumPyArray:
        self._refuse_split(BufferError)
        return self.view(CPU, writable=must_be_writable)._as_buffer(must_be_writable)

    @cached_property
    def _cuda_exports(self) -> dict[Device, View]:
        return {}

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """A writable export for this object's life, since the protocol has no release."""
        self._refuse_split(AttributeError)
        home = self._home()
        try:
            device = next(iter(self._cuda_exports), None) or (Device("cuda") if home is CPU else home)
        except UnavailableError as error:
            raise AttributeError(f"there is no __cuda_array_interface__: {error}") from None
        if device.backend != "cuda":
            raise AttributeError(f"data on {device} has no __cuda_array_interface__")
        if device not in self._cuda_exports:
            self._cuda_exports.setdefault(device, self.view(device, writable=True))
        return self._cuda_exports[device].__cuda_array_interface__

    def __dlpack_device__(self) -> tuple[int, int]:
        return Space.own(self._home()).dlpack_device()

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A writable export on the preferred device, until the consumer lets go."""
        self._refuse_split(BufferError)
        space = Space.own(self._home())
        if target := device_for_copy(space, dl_device, copy):
            return dlpack_capsule(self.view().copy(target), stream, max_version, is_copy=True)
        consumer = consumer_stream(stream, space)
        try:
            view = self.view(space.device, writable=True, stream=consumer)
        except ArgumentError as error:
            raise BufferError(str(error)) from None
        return dlpack_capsule(view, stream, max_version, is_copy=False)

    def _arrow_schema(self) -> Schema:
        entry = np.dtype((self.dtype, self.shape[1:]))
        return schema_of(entry, len(self))

    def _arrow_node(self) -> Node:
        if not self._is_split:
            return node_of(self.view(CPU), "values" if self._path is None else f"values[{self._path!r}]")
        columns = [Part(self, name)._arrow_node() for name in self.dtype.names or ()]
        return Node(len(self), (), columns, columns[0].source)

    # Indexing

    def __getitem__(self, key: Any) -> Any:
        """A name gives a Part, which shares the data. Any other of NumPy's indices gives a host copy."""
        if isinstance(key, str):
            return Part(self, key)
        if self._path is None and isinstance(key, int | np.integer | slice) and not isinstance(key, bool):
            return self._read(key)
        found = self.__array__()[key]
        return found.copy() if isinstance(found, np.ndarray | np.void) else found

    def _read(self, key: Any) -> Any:
        try:
            chosen = range(len(self))[key]
        except IndexError:
            raise IndexError(f"index {key} is out of range for a length of {len(self)}") from None
        if not isinstance(chosen, range):
            return self._gather(chosen, chosen + 1)._to_host()[0]
        low, high = sorted((chosen[0], chosen[-1])) if chosen else (0, -1)
        return self._gather(low, high + 1)._to_host()[:: chosen.step]

    def __iter__(self) -> Iterator[Any]:
        yield from self[:]

    def __setitem__(self, key: Any, values: Any) -> None:
        """Assigns as NumPy does, but matches fields by name, and refuses to wrap, truncate or cut a value."""
        if isinstance(key, str):
            try:
                part = Part(self, key)
            except KeyError as error:
                raise KeyError(
                    f"{error.args[0]}; none can be added, so make a new {type(self).__name__}"
                ) from None
            part[...] = values
        elif key is ... or (isinstance(key, slice) and key == slice(None)):
            self._assign(values, "values")
        elif isinstance(key, list) and any(isinstance(each, str) for each in key):
            raise ArgumentTypeError(f"fields are assigned one at a time, and not as the list {key}")
        else:
            self._assign_on_host(key, as_host_items(values, self.dtype, "values"))

    def _assign(self, values: Any, name: str) -> None:
        source = None if self._is_split else shared_view(values, name)
        if source is not None and source.memory == "device" and self._assign_on_device(source):
            return
        array = as_host_items(values if source is None else source, self.dtype, name, len(self._axes()))
        if not can_broadcast(array.shape, self.shape):
            raise ArgumentError(f"{name} must have the shape {self.shape}, not {array.shape}")
        self._assign_on_host(..., array)

    def _assign_on_device(self, source: View) -> bool:
        """Only what needs no conversion."""
        if (source.device, source.shape, source.dtype) != (self._home(), self.shape, self.dtype):
            return False
        with self._acquired(source.device, Access.WRITE, lasting(source.stream)) as target:
            if target._layout.is_dense and not overlap(source._layout, target._layout):
                transfer(source, target)
            elif parts := parts_of(source._layout, target._layout):
                _core.part_copy(parts[0], target.stream._handle, parts[1])
                target.stream.wait()
            else:
                return False
        return True

    def _assign_on_host(self, key: Any, array: NumPyArray) -> None:
        if self._is_split:
            keys = key if isinstance(key, tuple) else (key,)
            for name in self.dtype.names or ():
                ends = (
                    (slice(None),) * len(self.dtype[name].shape) if any(each is ... for each in keys) else ()
                )
                Part(self, name)._assign_on_host(keys + ends, array[name])
            return
        with self._acquired(CPU, Access.OVERWRITE if key is ... else Access.WRITE) as view:
            if np.may_share_memory(view._to_host(), array):  # NumPy misses some overlaps along one axis
                array = array.copy()
            try:
                view._to_host()[key] = array
            except ValueError as error:
                raise ArgumentError(f"values do not fit: {error}") from None

    def _words(self) -> str:
        return f"{self.shape} of {words_for(self.dtype)}, on {self.location}"


def can_broadcast(shape: tuple[int, ...], target: tuple[int, ...]) -> bool:
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(length in (1, wanted) for length, wanted in pairs)


def overlap(first: Layout, second: Layout) -> bool:
    (low, high), (other_low, other_high) = first.reach(), second.reach()
    return low < other_high and other_low < high


class Part(Placed, ArrowExporter):
    """One field, column or channel of a placed array, as `hits["energy"]` gives it. It shares the data.

    The name may go on as in C: "track.start" or "position[2]".
    """

    def __init__(self, whole: Placed, name: str) -> None:
        if not isinstance(whole, Placed):
            raise ArgumentTypeError("a Part comes from a placed array, as with hits['energy']")
        self._whole, self._name = whole, as_text(name, "name")
        self._array, self._is_split = whole._array, False
        prefix = whole._values_path
        self._path = name if prefix is None else prefix + ("" if name.startswith("[") else ".") + name
        try:
            item, _, components, _ = _core.part_describe(self._part)
        except ArgumentError as error:
            fields = whole._entry.names or ()
            if fields and not name.startswith(fields):
                raise KeyError(f"there is no field {name!r}; the fields are {', '.join(fields)}") from None
            raise KeyError(str(error)) from None
        if not name:
            raise KeyError("a field's name is not empty")
        self._entry = entry_at(whole._entry, name, dtype_of(item), components)
        if is_shadowed(whole, self._path) or self._entry.itemsize != components * dtype_of(item).itemsize:
            raise KeyError(f"{self._path!r} could mean either of two fields")

    def _axes(self) -> tuple[int, ...]:
        return self._whole._axes()

    def __repr__(self) -> str:
        return f"<isthmus.Part {self._path!r}: {self._words()}>"

    def __reduce__(self) -> tuple[type["Part"], tuple[Placed, str]]:
        return Part, (self._whole, self._name)


def is_shadowed(whole: Placed, path: str) -> bool:
    """Whether C would take a path through a part for the name of an outer field, such as "a.b"."""
    while isinstance(whole, Part):
        whole = whole._whole
        if path.removeprefix(whole._path or "").removeprefix(".") in (whole._entry.names or ()):
            return True
    return False


def entry_at(whole: DType, path: str, item: DType, components: int) -> DType:
    """C gives only the number of an entry's components, so their shape is taken from the field."""
    if not path:
        return whole
    if whole.shape and path.startswith("["):
        rest = path.partition("]")[2].removeprefix(".")
        return entry_at(array_dtype(whole.base, whole.shape[1:], path), rest, item, components)
    for name in sorted(whole.names or (), key=len, reverse=True):
        if path == name or path.startswith((f"{name}.", f"{name}[")):
            return entry_at(whole[name], path[len(name) :].removeprefix("."), item, components)
    return np.dtype((item, (components,))) if components > 1 else item
