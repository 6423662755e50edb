"""The arguments of a lazy query, as arrays whose shapes and types are checked before anything is computed."""

from functools import partial
from math import isnan
from typing import Any

import dask.array as da
import numpy as np

from ._arguments import kind_of
from ._dask_chunks import LazyBatch
from ._errors import ArgumentError, ArgumentTypeError
from ._layout import NumPyArray
from ._lazy import is_lazy
from ._points import POINT, as_points, check_points, choose_axes
from ._values import as_floats, check_lengths, check_numbers, on_host


def host_points(source: Any, name: str) -> NumPyArray:
    return as_floats(on_host(as_points(source, name), name), name)


def wide_points(source: Any, name: str) -> NumPyArray:
    return host_points(source, name).astype(np.float64, copy=False)


def joined_points(name: str, /, **columns: Any) -> NumPyArray:
    return wide_points(columns, name)


def as_array(source: Any, name: str) -> Any:
    """A Dask array, or else a NumPy array."""
    if not is_lazy(source):
        return on_host(source, name)
    if hasattr(type(source), "to_dask_array"):
        return source.to_dask_array()
    if not isinstance(source, da.Array):
        raise ArgumentTypeError(f"{name} must be an array, not {kind_of(source)}")
    return source


def as_numbers(source: Any, name: str) -> Any:
    array = as_array(source, name)
    check_numbers(array.dtype, name)
    return array


def from_frame(frame: Any, name: str) -> Any:
    """Dask's own conversion would round integers that stand beside floats."""
    labels = {str(label): label for label in frame.columns}
    chosen = frame[[labels[key] for key in choose_axes(list(labels), name)]]
    return chosen.map_partitions(wide_points, name, meta=wide_points(chosen._meta, name))


def from_columns(source: dict[Any, Any], name: str) -> Any:
    given = {str(key): column for key, column in source.items()}
    columns = {key: as_numbers(given[key], f"{name}[{key!r}]") for key in choose_axes(list(given), name)}
    # An unknown length is -1 here, since NaN would differ from itself.
    shapes = {key: tuple(-1 if isnan(n) else n for n in each.shape) for key, each in columns.items()}
    if len(set(map(len, shapes.values()))) > 1 or not any(-1 in shape for shape in shapes.values()):
        check_lengths(shapes, name, max(map(len, shapes.values())))
    batch = LazyBatch({}, columns)
    return batch.map("points", partial(joined_points, name), np.empty((0, *POINT)))


def as_lazy_points(source: Any, name: str) -> Any:
    """A Dask array or a NumPy array whose last axis is x, y and z."""
    if not is_lazy(source):
        return host_points(source, name)
    if isinstance(source, dict):
        return from_columns(source, name)
    if hasattr(type(source), "columns") and source.ndim == 2:
        return from_frame(source, name)
    array = as_array(source, name)
    if array.shape == (0,):
        return da.empty((0, *POINT), dtype=array.dtype)
    if len(array.dtype.names or ()) > 1:
        return from_columns({key: array[key] for key in array.dtype.names}, name)
    if array.ndim and isnan(array.shape[-1]):
        raise ArgumentError(f"{name} has a last axis of unknown length; call its compute_chunk_sizes()")
    check_points(array.shape, array.dtype, name)
    return array
