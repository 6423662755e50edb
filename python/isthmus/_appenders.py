"""Containers of a fixed capacity that kernels append to."""

from __future__ import annotations

import threading
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arguments import as_count
from ._arrays import Array, Table
from ._devices import Device, DeviceLike
from ._errors import ArgumentError, ArgumentTypeError, LimitError
from ._jagged import Jagged, choose_resource
from ._layout import DType, Layout, NumPyArray, as_dense
from ._libraries import ANY
from ._ordering import Use
from ._resources import ResourceLike
from ._streams import Stream
from ._types import Kind, as_dtype, dtype_of, type_of, words_for
from ._values import as_host_items
from ._view import Space, View, allocate

TALLY = np.dtype([("needed", np.uint64), ("cut", np.uint64)])


class Appendable:
    """It stays on its device. Its own work is on the default stream, which launches are ordered with."""

    _kind: Kind  # of the view that it serves as
    _handle: _core.Handle

    def __init__(self, dtype: DTypeLike, device: DeviceLike | None, resource: ResourceLike | None) -> None:
        self._item = type_of(as_dtype(dtype))
        self._resource = choose_resource(
            "auto" if device is None and resource is None else device, resource, Device("cpu")
        )
        self._lock = threading.Lock()

    @property
    def dtype(self) -> DType:
        return dtype_of(self._item)

    @property
    def device(self) -> Device:
        return self._resource.device

    def _use(self) -> Use:
        space = Space(self.device, self._resource.memory)
        return Use(
            View._of(Layout.of(0, (0,), self.dtype), space, self._handle, Stream.default(self.device)), ANY
        )

    def _tallies(self, count: int) -> NumPyArray:
        tallies = np.zeros(count, TALLY)
        _core.appender_read_tallies(self._handle, tallies.ctypes.data)
        return tallies

    def clear(self) -> None:
        """Empties it, and forgets an overflow."""
        with self._lock:
            _core.appender_clear(self._handle)

    def _words(self, room: str) -> str:
        return f"<isthmus.{type(self).__name__}: {room} of {words_for(self.dtype)}, on {self.device}>"

    def __reduce__(self) -> NoReturn:
        raise ArgumentTypeError("an appender is room for this process's kernels; pickle what collect() gives")


class FlatAppendable(Appendable):
    def __init__(
        self,
        capacity: int,
        dtype: DTypeLike,
        *,
        device: DeviceLike | None = None,
        resource: ResourceLike | None = None,
    ) -> None:
        super().__init__(dtype, device, resource)
        self._capacity, is_table = as_count(capacity, "capacity"), self._kind == Kind.TABLE_APPENDER
        if is_table and not self.dtype.names:
            raise ArgumentTypeError(f"dtype must be a record, whose fields become columns, not {self.dtype}")
        self._handle = _core.appender_create(self._item, self._capacity, is_table, self._resource._handle)

    @property
    def capacity(self) -> int:
        return self._capacity

    @property
    def needed(self) -> int:
        """The capacity that would have held all that was appended. It waits for the launches."""
        with self._lock:
            return int(self._tallies(1)["needed"][0])

    def _read(self) -> View:
        with self._lock:
            count, cut = self._tallies(1)[0].item()
            if cut:
                raise LimitError(
                    f"the appender overflowed: its capacity is {self._capacity}, and it needed {count}"
                )
            items = allocate(Space.own(self.device), (count,), self.dtype, Stream.default(self.device))
            _core.appender_read(self._handle, count, items.address)
        return items

    def __repr__(self) -> str:
        return self._words(f"room for {self._capacity}")


class Appender(FlatAppendable):
    """Room for `capacity` items, which serves a kernel as an IST_APPENDER. `device` is "auto" by default."""

    _kind = Kind.APPENDER

    def collect(self) -> Array:
        """A copy of the items, on the same device. After an overflow it raises LimitError."""
        return Array(self._read())


class TableAppender(FlatAppendable):
    """An Appender for records that are stored by column, which serves a kernel as an IST_TABLE_APPENDER."""

    _kind = Kind.TABLE_APPENDER

    def collect(self) -> Table:
        """A copy of the rows, on the same device. After an overflow it raises LimitError."""
        return Table(self._read())


class JaggedAppender(Appendable):
    """Empty rows, each with its own capacity, which a kernel fills as an IST_JAGGED."""

    _kind = Kind.JAGGED

    def __init__(
        self,
        capacities: Any,
        dtype: DTypeLike,
        *,
        device: DeviceLike | None = None,
        resource: ResourceLike | None = None,
    ) -> None:
        super().__init__(dtype, device, resource)
        room = as_dense(as_host_items(capacities, np.dtype(np.int64), "capacities"))
        if room.ndim != 1:
            raise ArgumentError(f"capacities must have a number for each row, not the shape {room.shape}")
        self._rows = len(room)
        self._handle = _core.appender_create_rows(
            self._item, room.ctypes.data, len(room), self._resource._handle
        )

    def __len__(self) -> int:
        return self._rows

    @property
    def needed(self) -> NumPyArray:
        """The capacities that would have held all that was appended. It waits for the launches."""
        with self._lock:
            return self._tallies(self._rows)["needed"].astype(np.int64)

    def collect(self) -> Jagged:
        """A copy of the rows, on the same device. After an overflow it raises LimitError."""
        with self._lock:
            packed = _core.appender_pack(self._handle)
        Stream.default(self.device).wait()
        return Jagged.__new__(Jagged)._adopt(packed, None, ANY)

    def __repr__(self) -> str:
        return self._words(f"{self._rows} rows")
