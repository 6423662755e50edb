"""Mesh queries and projections of Dask arrays: the ordinary call, once for each chunk."""

from collections.abc import Callable
from functools import partial
from math import isnan
from operator import itemgetter
from typing import Any
from weakref import WeakKeyDictionary

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.core import flatten
from dask.highlevelgraph import HighLevelGraph

from . import _core, _forms
from ._arguments import as_threads
from ._dask_chunks import OPAQUE, LazyBatch, in_row_order
from ._dask_inputs import as_lazy_points, as_numbers
from ._dask_parcels import Parcel
from ._dask_results import LazyFirstHits, LazyJagged, Rows
from ._errors import ArgumentError
from ._hits import FirstHits
from ._image import Image, check_weights, traverse_grid
from ._jagged import Jagged
from ._layout import DType, NumPyArray
from ._mesh import Mesh
from ._placed import Placed
from ._points import POINT
from ._streams import StreamLike
from ._values import on_host

NO_POINTS = np.empty((0, *POINT))
FAN_IN = 4  # the images that one task of a back projection adds

digests: WeakKeyDictionary[Mesh, str] = WeakKeyDictionary()


def threads_of_task(stream: StreamLike | None, threads: int | None) -> int:
    """Dask runs a task on each core, so each takes one thread unless it is told otherwise."""
    if stream is not None:
        raise ArgumentError("stream cannot be given with Dask arrays, since each worker has its own")
    return as_threads(threads) or 1


def lazy_points(sources: dict[str, Any]) -> dict[str, Any]:
    return {name: as_lazy_points(source, name) for name, source in sources.items()}


# Queries with an answer for each segment


def call(method: str, options: dict[str, Any], parcel: Parcel, /, **chunks: Any) -> Any:
    return getattr(parcel.open(), method)(**chunks, **options)


def as_rows(query: Callable[..., Jagged], /, *shared: Any, **chunks: Any) -> Rows:
    rows = query(*shared, **chunks)
    return rows.sizes, on_host(rows._items, "values")


def as_fields(query: Callable[..., FirstHits], /, *shared: Any, **chunks: Any) -> dict[str, Any]:
    """Dask can weigh a dict, and spill it."""
    return dict(vars(query(*shared, **chunks)))


def lazy_result(
    label: str, query: Callable[..., Any], sample: Any, points: dict[str, Any], *shared: Any
) -> Any:
    """`sample` is the query's answer for no points."""
    batch = LazyBatch(lazy_points(points), {})
    if isinstance(sample, Jagged):
        batch.chunks = in_row_order(batch.chunks)
        return LazyJagged(
            type(sample), sample.dtype, batch.map(label, partial(as_rows, query), OPAQUE, *shared)
        )
    if not isinstance(sample, FirstHits):
        return batch.map(label, query, sample, *shared)
    blocks = batch.map(label, partial(as_fields, query), OPAQUE, *shared)
    return LazyFirstHits(**{name: field_of(blocks, name, each, batch) for name, each in vars(sample).items()})


def field_of(blocks: Any, name: str, sample: NumPyArray, batch: LazyBatch) -> Any:
    axes, inner = tuple(range(-blocks.ndim, 0)), dict(enumerate(sample.shape[1:]))
    return da.blockwise(
        itemgetter(name),
        axes + tuple(inner),
        blocks,
        axes,
        name=f"field-{name}-{blocks.name}",
        align_arrays=False,
        new_axes=inner,
        dtype=sample.dtype,
        meta=batch.like(sample),
    )


def build_mesh(**state: Any) -> Mesh:
    mesh = Mesh.__new__(Mesh)
    mesh.__setstate__(state)
    return mesh


def parcel_of(mesh: Mesh) -> Parcel:
    """The device travels by the name that it was given, so "auto" is each worker's own."""
    state = Mesh.__getstate__(mesh)
    if mesh not in digests:
        digests[mesh] = tokenize(state | {"preferred_device": None})
    return Parcel(f"isthmus-mesh-{tokenize(digests[mesh], mesh.preferred_device)}", build_mesh, state, mesh)


def query_mesh(
    mesh: Mesh,
    method: str,
    points: dict[str, Any],
    stream: StreamLike | None,
    threads: int | None,
    **options: Any,
) -> Any:
    options["threads"] = threads_of_task(stream, threads)
    sample = getattr(mesh, method)(**dict.fromkeys(points, NO_POINTS), **options)
    return lazy_result(method, partial(call, method, options), sample, points, parcel_of(mesh).as_array())


def traverse(image: Image, points: dict[str, Any], stream: StreamLike | None, threads: int | None) -> Any:
    """Only the grid travels."""
    grid, count = _core.image_grid(image._image), threads_of_task(stream, threads)
    query = partial(traverse_grid, grid, image.preferred_device, stream=None, threads=count)
    return lazy_result("traverse", query, image.traverse(NO_POINTS, NO_POINTS), points)


def project(
    image: Image, channel: Placed, points: dict[str, Any], stream: StreamLike | None, threads: int | None
) -> Any:
    """The channel travels as it is now, since the image may change before the result is computed."""
    query = partial(call, "project", {"threads": threads_of_task(stream, threads)})
    contents = {
        "values": np.array(channel),
        "spacing": image.spacing,
        "origin": image.origin,
        "preferred_device": image.preferred_device,
    }
    parcel = Parcel(f"isthmus-image-{tokenize(contents)}", Image, contents)
    return lazy_result("project", query, np.empty(0), points, parcel.as_array())


# Back projection


def spread(grid: _forms.Grid, dtype: DType, device: str, threads: int, /, **chunks: Any) -> NumPyArray:
    """One chunk's terms, in an image of their own. A task that runs twice then adds nothing twice."""
    size, spacing, origin = grid
    image = Image.zeros(size[::-1], dtype, spacing=spacing, origin=origin, preferred_device=device)
    image.back_project(**chunks, threads=threads)
    return np.asarray(image[:])


def add_in_order(first: NumPyArray, *others: NumPyArray) -> NumPyArray:
    total = first.copy()
    for other in others:
        total += other
    return total


def tree_sum(terms: Any, base: Any) -> Any:
    """`base`, which has one block, plus every block of `terms`. Their places alone fix the order."""
    name = f"isthmus-sum-{tokenize(terms, base)}"
    tasks: dict[Any, Any] = {}
    keys = list(flatten(terms.__dask_keys__()))
    while len(keys) > 1:
        groups = [keys[first : first + FAN_IN] for first in range(0, len(keys), FAN_IN)]
        keys = [(f"partial-{name}", len(tasks) + k) for k in range(len(groups))]
        tasks |= {key: (add_in_order, *group) for key, group in zip(keys, groups, strict=True)}
    tasks[name, 0, 0, 0] = add_in_order, (base.name, 0, 0, 0), *keys
    return da.Array(HighLevelGraph.from_collections(name, tasks, [terms, base]), name, base.chunks, meta=base)


def back_project(
    image: Image,
    channel: Placed,
    values: Any,
    points: dict[str, Any],
    stream: StreamLike | None,
    threads: int | None,
) -> Any:
    grid, count = _core.image_grid(image._image), threads_of_task(stream, threads)
    ends, weights = lazy_points(points), as_numbers(values, "values")
    shape = LazyBatch(ends, {}).shape
    if weights.ndim > len(shape) or not any(map(isnan, shape + weights.shape)):
        check_weights(weights.shape, shape)
    query = partial(spread, grid, channel.dtype, image.preferred_device, count)
    terms = LazyBatch(ends, {"values": weights}).map("back_project", query, OPAQUE)
    return tree_sum(terms, da.from_array(np.array(channel), -1))
