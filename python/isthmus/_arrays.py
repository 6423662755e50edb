"""Placed arrays and event tables."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping
from math import prod
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import DTypeLike

from . import _core, _forms
from ._arguments import (
    FilePath,
    ShapeLike,
    as_count,
    as_path,
    as_path_of_format,
    as_positive,
    as_shape,
    as_text,
    as_threads,
    index_of_choice,
)
from ._arrow_export import ArrowExporter
from ._arrow_import import is_arrow, read_columns
from ._csv import DECIMAL_MARKS, DELIMITERS, TOTALS, code_of_mark, warn_if_numbers
from ._devices import CPU, DeviceLike, name_of
from ._errors import ArgumentError, ArgumentTypeError, release_leftovers
from ._frames import as_frame
from ._layout import DType
from ._placed import Part, Placed
from ._resources import ResourceLike, as_resource
from ._types import array_dtype, as_dtype, describe, dtype_of, flatten, type_of, unflatten
from ._values import as_view, check_item_shape, check_lengths, columns_of, dense_items, from_tuples
from ._view import View


def array_options(
    preferred_device: DeviceLike | None, label: str | None, resource: ResourceLike | None, is_filled: bool
) -> _forms.ArrayOptions:
    """A resource serves the side whose memory it has, and names the device unless that is given."""
    chosen = None if resource is None else as_resource(resource)
    is_for_host = chosen is None or chosen.memory in ("host", "pinned")
    if preferred_device is None:
        preferred_device = CPU if chosen is None or is_for_host else chosen.device
    handle = None if chosen is None else chosen._handle
    return (
        name_of(preferred_device, "preferred_device"),
        None if label is None else as_text(label, "label"),
        handle if is_for_host else None,
        None if is_for_host else handle,
        is_filled,
    )


class Contents:
    """What a new container is to hold: an array, or named columns. The first `rank` axes count entries."""

    def __init__(self, values: Any, dtype: DTypeLike | None, rank: int, name: str = "values") -> None:
        self.name = name
        wanted = None if dtype is None else as_dtype(dtype)
        self.whole: View | None = None
        self.columns: dict[str, View] = {}
        if is_arrow(values):
            values = read_columns(values, name)
        if columns := columns_of(values, name):
            if "" in columns:
                raise ArgumentError(f"{name} has a column whose name is empty; name it, or leave it out")
            self.columns = {key: as_view(column, f"{name}[{key!r}]") for key, column in columns.items()}
            self.axes = check_lengths({key: view.shape for key, view in self.columns.items()}, name, rank)
            entry = np.dtype(
                [(key, storable(view.dtype), view.shape[rank:]) for key, view in self.columns.items()]
            )
        else:
            rows = None if wanted is None else from_tuples(values, wanted, name)
            self.whole = as_view(values if rows is None else rows, name)
            if self.whole.ndim < rank:
                hint = f"; {name}[None] is an image of one slice" if self.whole.ndim == rank - 1 > 0 else ""
                raise ArgumentError(
                    f"{name} must have at least {rank} axes, but its shape is {self.whole.shape}{hint}"
                )
            self.axes, inner = self.whole.shape[:rank], self.whole.shape[rank:]
            base = storable(self.whole.dtype) if wanted is None else wanted.base
            if wanted is not None and wanted.shape:
                check_item_shape(self.whole.shape, wanted.shape, rank, name)
                inner = wanted.shape
            entry = array_dtype(base, inner, name)
        if wanted is not None and self.columns:
            entry = wanted
            if set(wanted.names or ()) != set(self.columns):
                fields = ", ".join(wanted.names or ()) or "none"
                raise ArgumentError(
                    f"{name} has the columns {', '.join(self.columns)}, but dtype has {fields}"
                )
            for key, column in self.columns.items():
                check_item_shape(column.shape, wanted[key].shape, rank, f"{name}[{key!r}]")
        self.item = type_of(entry, name if wanted is None else "dtype")

    def options(
        self, preferred_device: DeviceLike | None, label: str | None, resource: ResourceLike | None
    ) -> _forms.ArrayOptions:
        """Values that are on a device stay there, unless another is asked for."""
        views = [self.whole] if self.whole is not None else self.columns.values()
        if preferred_device is None and resource is None:
            preferred_device = next((view.device for view in views if view.memory == "device"), None)
        return array_options(preferred_device, label, resource, is_filled=True)

    def store(self, target: Container) -> None:
        if self.whole is not None:
            target._write(self.whole, self.name)
        for key, column in self.columns.items():
            if column.size:
                Part(target, key)._assign(column, f"{self.name}[{key!r}]")
        target.preferred_device = target.preferred_device


def is_one_row(values: Any, dtype: DType) -> bool:
    """Whether a mapping has one item of each field, and not columns."""
    if not isinstance(values, Mapping) or not dtype.names or set(values) != set(dtype.names):
        return False
    return all(as_view(values[key], f"values[{key!r}]").shape == dtype[key].shape for key in dtype.names)


def storable(dtype: DType) -> DType:
    """Texts become UTF-8, with room for any."""
    if dtype.kind == "U":
        return np.dtype(f"S{max(dtype.itemsize, 1)}")
    if dtype.names and any(dtype[name].base.kind in "UV" for name in dtype.names) and not dtype.metadata:
        return np.dtype([(name, storable(dtype[name].base), dtype[name].shape) for name in dtype.names])
    return dtype


class Container(Placed):
    """A whole placed array."""

    def _adopt(self, array: _core.Handle, label: str | None) -> Self:
        item, _, is_table, _ = _core.array_describe(array)
        self._array, self._path, self._entry, self._label = array, None, dtype_of(item), label
        self._is_split = is_table and len(describe(item).fields) > 1
        return self

    @property
    def preferred_device(self) -> str:
        """Setting it places the data at once. A device that is absent or full gives way to the host."""
        return _core.array_describe(self._array)[3]

    @preferred_device.setter
    def preferred_device(self, device: DeviceLike) -> None:
        _core.array_prefer(self._array, name_of(device, "preferred_device"))

    @property
    def label(self) -> str | None:
        """What names it in messages and traces."""
        return self._label

    def _title(self) -> str:
        return f"isthmus.{type(self).__name__}" + (f" {self._label!r}" if self._label else "")

    def __repr__(self) -> str:
        return f"<{self._title()} {self._words()}>"

    def __getstate__(self) -> dict[str, Any]:
        return {
            "type": flatten(_core.array_describe(self._array)[0]),
            "values": self[:],
            "preferred_device": self.preferred_device,
            "label": self._label,
        }

    def _write(self, values: Any, name: str) -> None:
        """Overwrites all items."""
        axes = self._axes()
        items = dense_items(values, self.dtype, name, len(axes))
        if items.shape != self.shape and (items.size or self.size):
            raise ArgumentError(f"{name} must have the shape {self.shape}, not {items.shape}")
        _core.array_write(self._array, 0, prod(axes), items.address, items.stream._handle)
        items.stream.wait()

    def _restore(self, state: dict[str, Any]) -> None:
        self._write(state["values"], "the pickle's values")
        self.preferred_device = state["preferred_device"]


class Rows(Container, ArrowExporter):
    """One whose length can change."""

    _is_table: bool

    def __init__(
        self,
        values: Any,
        dtype: DTypeLike | None = None,
        *,
        preferred_device: DeviceLike | None = None,
        label: str | None = None,
        resource: ResourceLike | None = None,
    ) -> None:
        contents = Contents(values, dtype, 1)
        self._fill(contents, contents.options(preferred_device, label, resource))

    def _fill(self, contents: Contents, options: _forms.ArrayOptions) -> Self:
        contents.store(self._create(contents.item, contents.axes[0], options))
        return self

    def _create(self, item: _core.Handle, count: int, options: _forms.ArrayOptions) -> Self:
        if self._is_table and not dtype_of(item).names:
            raise ArgumentTypeError(
                "a Table needs named columns: a mapping, a DataFrame or a structured array"
            )
        return self._adopt(_core.array_create(item, count, self._is_table, options), options[1])

    def _adopt(self, array: _core.Handle, label: str | None) -> Self:
        self._lock = threading.Lock()
        return super()._adopt(array, label)

    @classmethod
    def zeros(
        cls,
        shape: ShapeLike,
        dtype: DTypeLike = "float64",
        *,
        preferred_device: DeviceLike | None = None,
        label: str | None = None,
        resource: ResourceLike | None = None,
    ) -> Self:
        """One whose items are zero. Ids, which only records from C have, are -1."""
        count, *inner = as_shape(shape) or (1,)
        entry = array_dtype(as_dtype(dtype), tuple(inner), "shape")
        options = array_options(preferred_device, label, resource, is_filled=False)
        return cls.__new__(cls)._create(type_of(entry), count, options)

    def _change_length(self, change: Callable[[], None]) -> None:
        """A view that only garbage or a traceback holds is no reason to refuse."""
        try:
            with self._lock:
                return change()
        except ArgumentError as refusal:
            release_leftovers(refusal)
        with self._lock:
            return change()

    def resize(self, length: int) -> None:
        """New items are zero. It is refused while a view lives, such as one from numpy.asarray."""
        count = as_count(length, "length")
        self._change_length(lambda: _core.array_resize(self._array, count))

    def append(self, values: Any) -> None:
        """Adds items, or one item. Fields match by name. It is refused while a view lives."""
        items = dense_items([values] if is_one_row(values, self.dtype) else values, self.dtype, "values")
        inner = self._entry.shape
        if items.size and inner not in (items.shape, items.shape[1:]):
            raise ArgumentError(
                f"values must have the shape {('N', *inner)}, not {items.shape}".replace("'", "")
            )
        if isinstance(values, Placed):  # it may be this one, whose view would forbid the change
            items = items.copy()
        count = items.nbytes // self._entry.itemsize
        self._change_length(
            lambda: _core.array_append(self._array, 0, count, items.address, items.stream._handle)
        )
        items.stream.wait()

    def __setstate__(self, state: dict[str, Any]) -> None:
        options = array_options(CPU, state["label"], None, is_filled=True)
        self._create(unflatten(state["type"]), len(state["values"]), options)._restore(state)


class Array(Rows):
    """A copy of `values` that has a preferred device: numbers or records, which lie side by side.

    `values` is any array, and up to three further axes belong to each item. The preference is by default the
    device that the values are on. `resource` gives the memory of the host's copy or of the device's.
    """

    _is_table = False


class Table(Rows):
    """An event table: a copy of records that is stored by column, and is placed as an Array is.

    `values` is a mapping of columns, a DataFrame, an Arrow table or a structured array. `table["energy"]` is
    a column, and `table[3]` a row.
    """

    _is_table = True

    @property
    def columns(self) -> tuple[str, ...]:
        return self.dtype.names or ()

    def keys(self) -> tuple[str, ...]:
        """The columns, so that dict(table) maps their names to their parts."""
        return self.columns

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    @classmethod
    def load(
        cls,
        path: FilePath,
        dtype: DTypeLike | None = None,
        *,
        delimiter: str | None = None,
        decimal_mark: str | None = None,
        header_line: int | None = None,
        has_no_header: bool = False,
        totals: Literal["check", "skip", "keep"] = "check",
        max_text_bytes: int | None = None,
        threads: int | None = None,
        preferred_device: DeviceLike | None = None,
        label: str | None = None,
        resource: ResourceLike | None = None,
    ) -> Self:
        """Reads a CSV file. The fields of a `dtype` choose columns by name; with none, the cells give it.

        The file tells its delimiter, decimal mark and header. Where it is ambiguous, DataError names the
        argument that settles it. `header_line` counts from 1, and `totals` is about a row labelled "Total".
        """
        row = None if dtype is None else type_of(as_dtype(dtype))
        if row is not None and not dtype_of(row).names:
            raise ArgumentTypeError("dtype must name the columns, as in [('energy', 'f8')]")
        if header_line is not None and has_no_header:
            raise ArgumentError("header_line and has_no_header cannot both be given")
        array = _core.csv_load(
            as_path(path),
            row,
            array_options(preferred_device, label, resource, is_filled=True),
            code_of_mark(delimiter, DELIMITERS, "delimiter"),
            code_of_mark(decimal_mark, DECIMAL_MARKS, "decimal_mark"),
            as_positive(header_line, "header_line"),
            has_no_header,
            index_of_choice(totals, TOTALS, "totals"),
            as_positive(max_text_bytes, "max_text_bytes"),
            as_threads(threads),
        )
        table = cls.__new__(cls)._adopt(array, label)
        for name in table.columns if dtype is None else ():
            if table.dtype[name].kind == "S":
                warn_if_numbers(np.asarray(table[name]), os.fsdecode(path), name)
        return table

    def save(self, path: FilePath, *, threads: int | None = None) -> None:
        """Writes a CSV file, which is replaced in one step. Every number reads back as it was."""
        encoded = as_path_of_format(path, (".csv", ".txt"), "this writes CSV, and isthmus.save writes .npz")
        _core.csv_save(encoded, self._array, as_threads(threads))

    def to_pandas(self) -> Any:
        """A copy as a DataFrame. Texts become strings, and each item of an array or a record a column."""
        return as_frame({name: np.asarray(self[name]) for name in self.columns})
