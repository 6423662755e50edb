"""A mesh's arrays as people have them, handed to C where they lie."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal, get_args

import numpy as np

from . import _core, _forms
from ._arguments import as_text, as_threads, index_of_choice, kind_of
from ._batch import Batch
from ._devices import Device
from ._errors import ArgumentError, ArgumentTypeError
from ._layout import NumPyArray, as_dense
from ._points import POINT, as_points
from ._streams import StreamLike
from ._types import PLAIN
from ._values import as_integers, check_numbers, on_host, refuse_first

Builder = Literal["auto", "sah", "radix"]  # by ist_tree_builder


def number_of(builder: Builder) -> int:
    return index_of_choice(builder, get_args(Builder), "builder")


def check_rows(shape: tuple[int, ...], name: str) -> None:
    if len(shape) != 2:
        raise ArgumentError(f"{name} must have the shape (N, 3), not {shape}")


def host_triples(source: Any, name: str) -> NumPyArray:
    array = on_host(as_points(source, name), name)
    check_rows(array.shape, name)
    return array


def as_indices(array: NumPyArray, name: str) -> NumPyArray:
    """The library checks their range."""
    dtype = array.dtype.newbyteorder("=") if array.dtype.kind in "iu" else np.dtype(np.int64)
    return as_dense(as_integers(array, dtype, name))


def as_surfaces(
    surfaces: Any, names: Sequence[str] | None, count: int
) -> tuple[NumPyArray | None, list[bytes]]:
    """The index of each triangle's surface, and the names."""
    if isinstance(names, str) or not isinstance(names, Iterable | None):
        raise ArgumentTypeError(f"surface_names must be a sequence of strings, not one {kind_of(names)}")
    encoded = [as_text(name, "each of surface_names").encode() for name in ([""] if names is None else names)]
    if surfaces is None:
        if len(encoded) != 1:
            raise ArgumentError("surfaces must say which of surface_names each triangle is of")
        return None, encoded
    labels = on_host(surfaces, "surfaces")
    if labels.shape != (count,):
        raise ArgumentError(
            f"surfaces must have the shape ({count},), one for each triangle, not {labels.shape}"
        )
    if labels.dtype.kind == "S" and names is None:
        distinct, first, indices = np.unique(labels, return_index=True, return_inverse=True)
        if any(b"\0" in name for name in distinct):
            raise ArgumentError("surfaces must not hold a null character")
        order = np.argsort(first)
        return np.argsort(order).astype(np.uint32)[indices], distinct[order].tolist()
    check_numbers(labels.dtype, "surfaces")
    indices = as_dense(as_integers(labels, np.dtype(np.uint32), "surfaces"))
    if names is None:
        refuse_first(
            indices, indices >= count, "surfaces", f"but {count} triangles have no more surfaces than that"
        )
        return indices, [str(index).encode() for index in range(int(indices.max(initial=0)) + 1)]
    refuse_first(indices, indices >= len(encoded), "surfaces", f"but there are {len(encoded)} surface_names")
    return indices, encoded


def arrays_of(whole: Any) -> tuple[Any, Any]:
    """The vertices and triangles of another library's mesh, or of a trimesh scene's parts in place."""
    if hasattr(whole, "geometry") and hasattr(whole, "to_mesh"):
        whole = whole.to_mesh()
    triangles = getattr(whole, "faces" if hasattr(whole, "faces") else "triangles", None)
    if triangles is None or not hasattr(whole, "vertices"):
        hint = "; Mesh.load reads a file" if isinstance(whole, str | os.PathLike) else ""
        raise ArgumentTypeError(f"triangles is missing, and vertices is {kind_of(whole)}, not a mesh{hint}")
    return whole.vertices, triangles


def take_vertices(vertices: Any, stream: StreamLike | None) -> tuple[_forms.Strided, Batch]:
    """The batch keeps the rows alive, and has the stream to follow."""
    batch = Batch(stream, vertices=vertices)
    check_rows(batch.shape + POINT, "vertices")
    return batch.points("vertices"), batch


def take_triangles(triangles: Any, vertices: Batch) -> tuple[_forms.Strided, object]:
    """The rows, and what keeps them alive. Integers stay on the device that has the vertices."""
    view = as_points(triangles, "triangles", vertices.stream if vertices.space.memory == "device" else None)
    check_rows(view.shape, "triangles")
    if view.memory == "device" and view.device is vertices.space.device and view.dtype.kind in "iu":
        batch = Batch(vertices.stream, triangles=view)
        if rows := batch.unconverted_on_device("triangles"):
            return rows, batch
    array = as_indices(on_host(view, "triangles"), "triangles")
    return (PLAIN[array.dtype], array.ctypes.data, len(array), 3, 0), array


def create(
    vertices: Any,
    triangles: Any,
    surfaces: Any = None,
    surface_names: Sequence[str] | None = None,
    builder: Builder = "auto",
    stream: StreamLike | None = None,
    threads: int | None = None,
) -> _core.Handle:
    if isinstance(triangles, str | Device):
        raise ArgumentTypeError(f"triangles is {triangles!r}; a device is given as device={str(triangles)!r}")
    if triangles is None:
        vertices, triangles = arrays_of(vertices)
    points, batch = take_vertices(vertices, stream)
    indices, _kept = take_triangles(triangles, batch)
    of_triangle, names = as_surfaces(surfaces, surface_names, indices[2])
    address = 0 if of_triangle is None else of_triangle.ctypes.data
    return _core.mesh_create(
        points, indices, address, batch.stream_handle, number_of(builder), as_threads(threads), names
    )
