"""Jagged vectors: rows of items, each of its own size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arguments import kind_of
from ._arrays import Contents
from ._arrow_export import ArrowExporter, Node, Schema, node_of, schema_of
from ._arrow_import import is_arrow, read_rows
from ._caching import cached_property
from ._devices import CPU, Device, DeviceLike, device_or_cpu
from ._errors import ArgumentError, ArgumentTypeError
from ._frames import as_frame
from ._layout import DType, Layout, NumPyArray, concatenate, position_of, unshared
from ._libraries import ANY, Library
from ._resources import Resource, ResourceLike, as_resource
from ._streams import Stream
from ._types import as_dtype, dtype_of, flatten, unflatten, words_for
from ._values import as_floats, as_host_items, check_item_shape, dense_items, join_columns, on_host
from ._view import Space, View


def choose_resource(device: DeviceLike | None, resource: ResourceLike | None, fallback: Device) -> Resource:
    if resource is None:
        return Resource.default(fallback if device is None else device)
    chosen = as_resource(resource)
    if device is not None and Device(device) is not chosen.device:
        raise ArgumentError(f"resource belongs to {chosen.device}, but device is {device}")
    return chosen


def join_rows(rows: list[NumPyArray]) -> NumPyArray:
    filled = {r: row for r, row in enumerate(rows) if len(row)}  # an empty list has no type of its own
    try:
        values = concatenate(list(filled.values()) or rows[:1])
    except (ValueError, TypeError) as error:
        raise ArgumentError(f"the items of rows differ: {error}") from None
    for r, row in filled.items():
        check_promotion(row, values.dtype, f"rows[{r}]")
    return values


def check_promotion(row: NumPyArray, common: DType, name: str) -> None:
    """NumPy's common type may round integers, or spell numbers out."""
    if row.dtype == common:
        return
    for key in common.names or ():
        check_promotion(row[key], common[key].base, f"{name}[{key!r}]")
    if common.kind == "f" and row.dtype.kind in "iu":
        as_floats(row, name)
    elif common.kind in "SU" and row.dtype.kind not in "SU":
        raise ArgumentTypeError(f"{name} holds numbers, but another row holds texts")


class Jagged(ArrowExporter):
    """A copy of rows of numbers or records, in one block on the host or on a device.

    `rows` is a sequence of arrays, or an Arrow array of lists.

    Row r is `values[offsets[r]:offsets[r + 1]]`. Each field of a record is also an attribute. These are
    NumPy arrays on the host, and views on a device; a query gives them as arrays of its inputs' library.
    """

    def __init__(
        self,
        rows: Iterable[Any],
        dtype: DTypeLike | None = None,
        *,
        device: DeviceLike | None = None,
        resource: ResourceLike | None = None,
    ) -> None:
        if is_arrow(rows):
            self._create(*read_rows(rows, "rows"), dtype, choose_resource(device, resource, CPU))
            return
        if not isinstance(rows, Iterable):
            raise ArgumentTypeError(f"rows must be a sequence of arrays, not {kind_of(rows)}")
        base = None if dtype is None else as_dtype(dtype).base
        arrays = [
            on_host(row, f"rows[{r}]") if base is None else as_host_items(row, base, f"rows[{r}]")
            for r, row in enumerate(rows)
        ]
        if scalars := [r for r, array in enumerate(arrays) if array.ndim == 0]:
            raise ArgumentError(f"rows[{scalars[0]}] must be a row of items, not one item")
        values = join_rows(arrays or [np.empty(0, base)])
        self._create(np.cumsum([0, *map(len, arrays)]), values, dtype, choose_resource(device, resource, CPU))

    @classmethod
    def from_offsets(
        cls,
        offsets: Any,
        values: Any,
        dtype: DTypeLike | None = None,
        *,
        device: DeviceLike | None = None,
        resource: ResourceLike | None = None,
    ) -> Self:
        """`offsets` begin with 0, never fall, and end with the number of values. `values` may be columns."""
        given = None if device is None and resource is None else choose_resource(device, resource, CPU)
        return cls.__new__(cls)._create(offsets, values, dtype, given)

    def _create(self, offsets: Any, values: Any, dtype: DTypeLike | None, resource: Resource | None) -> Self:
        contents = Contents(values, dtype, 1)
        whole = join_columns(contents.columns, "values", 1) if contents.whole is None else contents.whole
        return self._fill(
            offsets, dense_items(whole, dtype_of(contents.item).base, "values"), contents.item, resource
        )

    def _fill(self, offsets: Any, items: View, item: _core.Handle, resource: Resource | None) -> Self:
        check_item_shape(items.shape, dtype_of(item).shape, 1, "values")
        bounds = dense_items(offsets, np.dtype(np.int64), "offsets")
        if bounds.ndim != 1 or bounds.size == 0:
            raise ArgumentError(
                f"offsets must have one more item than there are rows, not the shape {bounds.shape}"
            )
        resource = resource or Resource.default(items.device if items.memory == "device" else CPU)
        if bounds.memory == "device" and bounds.device is not resource.device:
            bounds = bounds.copy(CPU)
        bounds.stream.wait()
        items.stream.wait()
        handle = _core.jagged_from_items(
            item, items.address, len(items), bounds.address, bounds.size - 1, resource._handle, None
        )
        for device in resource.device, items.device:
            Stream.default(device).wait()
        return self._adopt(handle, None, ANY)

    def _adopt(self, handle: _core.Handle, stream: Stream | None, library: Library) -> Self:
        """The vector is complete. `stream` is the one that it is freed on, if that is not the default."""
        self._item, data, count, offsets, rows, device, kind = _core.jagged_describe(handle)
        space = Space.of(device, kind)
        if stream is None or stream.device is not space.device:
            stream = Stream.default(space.device)
        self._handle, self._library = handle, library
        self._items = View._of(Layout.of(data, (count,), dtype_of(self._item)), space, handle, stream)
        self._bounds = self._items._with(Layout.of(offsets, (rows + 1,), np.dtype(np.int64)))
        return self

    @property
    def dtype(self) -> DType:
        return unshared(self._items.dtype)

    @property
    def device(self) -> Device:
        return self._items.device

    @cached_property
    def offsets(self) -> Any:
        """Where each row begins, and the last one ends. They must not be changed."""
        offsets = self._library.wrap(self._bounds)
        if isinstance(offsets, np.ndarray):
            offsets.flags.writeable = False
        return offsets

    @cached_property
    def values(self) -> Any:
        """The items of all rows, end to end."""
        return self._library.wrap(self._items)

    @cached_property
    def _host_offsets(self) -> NumPyArray:
        return self._bounds._to_host()

    @property
    def sizes(self) -> NumPyArray:
        """The number of items in each row, on the host."""
        return np.diff(self._host_offsets)

    @property
    def row_indices(self) -> NumPyArray:
        """The row of each item, on the host."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def __len__(self) -> int:
        return self._bounds.size - 1

    def __getitem__(self, key: int | slice | str) -> Any:
        """A row by its index, or a field of all items by its name. Only a slice of rows is a copy."""
        if isinstance(key, str):
            return self._library.wrap(self._items[key])
        if isinstance(key, slice):
            return self._slice(range(len(self))[key])
        row = position_of(key, len(self), "an integer, a slice or a name")
        return self._library.wrap(self._items[self._host_offsets[row] : self._host_offsets[row + 1]])

    def _slice(self, rows: range) -> Self:
        if rows.step != 1:
            raise IndexError(f"a slice of rows must have the step 1, not {rows.step}")
        bounds = self._host_offsets[rows.start : rows.start + len(rows) + 1]
        items, resource = self._items[bounds[0] : bounds[-1]], Resource.default(self.device)
        copy = type(self).__new__(type(self))._fill(bounds - bounds[0], items, self._item, resource)
        copy._library = self._library
        return copy

    def __iter__(self) -> Iterator[Any]:
        return (self._library.wrap(self._items[low:high]) for low, high in pairwise(self._host_offsets))

    def __getattr__(self, name: str) -> Any:
        fields = () if name.startswith("_") else self.dtype.names or ()
        if name not in fields:
            listed = f"; its fields are {', '.join(fields)}" if fields else ""
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}{listed}")
        return vars(self).setdefault(name, self[name])

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(self.dtype.names or ())]

    def copy(self, device: DeviceLike | None = None, *, resource: ResourceLike | None = None) -> Self:
        """A copy on this device or another."""
        target = choose_resource(device, resource, self.device)
        return type(self).__new__(type(self))._fill(self._bounds, self._items, self._item, target)

    def tolist(self) -> list[Any]:
        """A copy as a list of rows."""
        items = self._items.tolist()
        return [items[low:high] for low, high in pairwise(self._host_offsets)]

    def to_pandas(self) -> Any:
        """A copy as a DataFrame with a line for each item. Its index is the item's row."""
        items = self._items._to_host()
        names = self.dtype.names if items.ndim == 1 else None
        frame = as_frame({name: items[name] for name in names} if names else {"values": items})
        return frame.set_axis(self.row_indices).rename_axis("row")

    def _arrow_schema(self) -> Schema:
        return Schema("+L", "", [schema_of(dtype_of(self._item), len(self._items), "item")])

    def _arrow_node(self) -> Node:
        return node_of(self._bounds, "offsets")._replace(
            length=len(self), children=[node_of(self._items, "values")]
        )

    def __repr__(self) -> str:
        items = f"{len(self._items)} items of {words_for(dtype_of(self._item))}"
        return f"<isthmus.{type(self).__name__}: {len(self)} rows, {items}, on {self._items._space}>"

    def __getstate__(self) -> dict[str, Any]:
        values = self._items._to_host()
        return {
            "type": flatten(self._item),
            "offsets": self._host_offsets,
            "values": values,
            "device": self.device.name,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        """It is on the host if this machine lacks the device."""
        device, item = device_or_cpu(state["device"]), unflatten(state["type"])
        items = dense_items(state["values"], dtype_of(item).base, "values")
        self._fill(state["offsets"], items, item, Resource.default(device))
