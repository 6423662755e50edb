"""Points as people have them: arrays, or tables with columns for the coordinates."""

from typing import Any

import numpy as np

from ._errors import ArgumentError
from ._layout import DType, Layout
from ._streams import StreamLike
from ._values import as_floats, as_view, check_lengths, check_numbers, columns_of, on_host
from ._view import View, of_numpy

AXES = ("x", "y", "z")
POINT = (3,)


def choose_axes(names: list[str], name: str) -> list[str]:
    """By their names, in any order and case. Only three columns with none of those go by their places."""
    matches = [[each for each in names if each.strip().lower() == axis] for axis in AXES]
    if all(len(found) == 1 for found in matches):
        return [found[0] for found in matches]
    if len(names) == len(AXES) and not any(matches):
        return names
    raise ArgumentError(
        f"{name} must have the columns x, y and z, or just three others, but has {', '.join(names)}"
    )


def from_columns(columns: dict[str, Any], name: str) -> View:
    axes = {key: on_host(columns[key], f"{name}[{key!r}]") for key in choose_axes(list(columns), name)}
    check_lengths(
        {key: each.shape for key, each in axes.items()}, name, max(each.ndim for each in axes.values())
    )
    return of_numpy(np.stack([as_floats(each, f"{name}[{key!r}]") for key, each in axes.items()], axis=-1))


def check_points(shape: tuple[int, ...], dtype: DType, name: str) -> None:
    check_numbers(dtype, name)
    if shape[-1:] != POINT:
        hint = "; transpose it" if len(shape) == 2 and shape[0] == 3 else ""
        raise ArgumentError(f"{name} must have the shape (N, 3), not {shape}{hint}")


def as_points(source: Any, name: str, stream: StreamLike | None = None) -> View:
    """An array whose last axis is x, y and z. An empty list is one of no points."""
    if columns := columns_of(source, name):
        return from_columns(columns, name)
    view = as_view(source, name, stream)
    _, shape, _, dtype = view._layout
    if shape == (0,):
        return view._with(Layout.of(0, (0, 3), dtype))
    if dtype.names and len(dtype.names) > 1:
        return from_columns({key: view[key] for key in dtype.names}, name)
    check_points(shape, dtype, name)
    return view
