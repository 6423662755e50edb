"""Cutting the arrays of a lazy query into matching chunks, with a task for each."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate, pairwise
from math import isnan, nan, prod
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from dask.base import tokenize

from ._batch import refuse_shapes
from ._errors import ArgumentError
from ._points import POINT

Cuts: TypeAlias = tuple[Any, ...]  # the lengths of an axis's chunks, which are NaN if they are unknown

SEGMENT = np.dtype("V48")  # two points of float64, by which Dask sizes the chunks that are left to it
OPAQUE = np.empty(0, object)  # the sample of blocks that are no chunks of an array
XYZ = 1  # the index of the points' last axis. Those before it are negative, and that of a result is 0.
ADVICE = "call compute_chunk_sizes() first"


def is_unknown(cuts: Cuts) -> bool:
    return isnan(sum(cuts))


def common_cuts(all_cuts: list[Cuts]) -> Cuts:
    """Cuts an axis wherever any array does. Empty chunks go, unless all agree."""
    if len(set(all_cuts)) == 1:
        return all_cuts[0]
    edges = sorted({0}.union(*map(accumulate, all_cuts)))
    return tuple(high - low for low, high in pairwise(edges))


def in_row_order(chunks: list[Cuts]) -> list[Cuts]:
    """Chunks of about the same size, each of which is one run of the flattened array."""
    last = max((axis for axis, cuts in enumerate(chunks) if len(cuts) > 1), default=0)
    if all(length <= 1 for cuts in chunks[:last] for length in cuts):
        return chunks
    shape = [sum(cuts) for cuts in chunks]
    unknown = [axis for axis, cuts in enumerate(chunks) if is_unknown(cuts)]
    if len(unknown) > 1:
        raise ArgumentError(f"rows have no order where two axes have chunks of unknown sizes; {ADVICE}")
    if 0 in shape:
        return [cuts if is_unknown(cuts) else (sum(cuts),) for cuts in chunks]
    if unknown:
        axis, cuts = unknown[0], chunks[unknown[0]]
    else:
        most = prod(map(max, chunks))
        axis = next(each for each in range(len(shape)) if prod(shape[each + 1 :]) <= most)
        (cuts,) = da.core.normalize_chunks(most // prod(shape[axis + 1 :]), (shape[axis],))
    return [*((1,) * length for length in shape[:axis]), cuts, *((length,) for length in shape[axis + 1 :])]


class LazyBatch:
    """Named Dask and NumPy arrays, of points and of numbers, which are broadcast against each other.

    Axes are counted from the last, without that of x, y and z.
    """

    def __init__(self, points: dict[str, Any], numbers: dict[str, Any]) -> None:
        self.arrays, self.points = points | numbers, tuple(points)
        self.shapes = {
            name: array.shape[: -1 if name in points else None] for name, array in self.arrays.items()
        }
        rank = max(map(len, self.shapes.values()))
        self.spans = [
            tuple(name for name, shape in self.shapes.items() if len(shape) >= -axis and shape[axis] != 1)
            for axis in range(-rank, 0)
        ]
        self.shape = tuple(self.length_of(axis) for axis in range(-rank, 0))
        wanted = tuple(self.cuts_of(axis) for axis in range(-rank, 0))
        if any(map(isnan, self.shape)) or 0 in self.shape:
            self.chunks = [cuts or (length,) for cuts, length in zip(wanted, self.shape, strict=True)]
        else:
            choices = tuple(cuts or "auto" for cuts in wanted)
            self.chunks = list(da.core.normalize_chunks(choices, self.shape, dtype=SEGMENT))

    def length_of(self, axis: int) -> Any:
        lengths = {self.shapes[name][axis] for name in self.spans[axis]}
        if unknown := [name for name in self.spans[axis] if isnan(self.shapes[name][axis])]:
            counts = {len(self.own_cuts(name, axis)) for name in unknown}
            if len(unknown) < len(self.spans[axis]) or len(counts) > 1:
                others = " and ".join(name for name in self.spans[axis] if name != unknown[0])
                raise ArgumentError(
                    f"{unknown[0]} has chunks of unknown sizes, which cannot be matched with {others}; "
                    + ADVICE
                )
            return nan
        if len(lengths) > 1:
            refuse_shapes({name: array.shape for name, array in self.arrays.items()})
        return lengths.pop() if lengths else 1

    def own_cuts(self, name: str, axis: int) -> Cuts:
        return tuple(self.arrays[name].chunks[len(self.shapes[name]) + axis])

    def cuts_of(self, axis: int) -> Cuts | None:
        """None if no Dask array has a say."""
        found = [
            self.own_cuts(name, axis) for name in self.spans[axis] if isinstance(self.arrays[name], da.Array)
        ]
        if not found or self.shape[axis] == 0:
            return None
        return found[0] if is_unknown(found[0]) else common_cuts(found)

    def chunked(self, name: str) -> Any:
        array, axes = self.arrays[name], range(-len(self.shapes[name]), 0)
        chunks = tuple(self.chunks[axis] if name in self.spans[axis] else (1,) for axis in axes)
        chunks += (POINT,) if name in self.points else ()
        if array.size == 0:  # Dask would leave its chunks as they are
            array = np.empty(array.shape, array.dtype)
        if isinstance(array, np.ndarray):
            return da.from_array(array.copy(), chunks)
        return array.rechunk({axis: cuts for axis, cuts in enumerate(chunks) if not is_unknown(cuts)})

    def like(self, sample: Any) -> Any:
        """An empty array of the sample's type, in the library that the inputs' chunks are of."""
        metas = [each._meta for each in self.arrays.values() if isinstance(each, da.Array)]
        meta = next((each for each in metas if not isinstance(each, np.ndarray)), sample)
        return np.empty_like(meta, sample.dtype, shape=(0,))

    def map(self, label: str, function: Callable[..., Any], sample: Any, *shared: Any) -> Any:
        """The array whose blocks are `function(*shared, **chunks)`. `sample` is its result for no items, and
        each of `shared` is an array of one block."""
        axes = tuple(range(-len(self.shape), 0))
        arrays = [self.chunked(name) for name in self.arrays]
        operands = [part for each in shared for part in (each, ())]
        for name, array in zip(self.arrays, arrays, strict=True):
            operands += array, axes[len(axes) - len(self.shapes[name]) :] + (XYZ,) * (name in self.points)
        paired = [(axis, self.spans[axis]) for axis in axes if isnan(self.shape[axis])]
        task = partial(run_chunk, function, tuple(self.arrays), self.points, paired)
        inner = dict(enumerate(sample.shape[1:]))
        return da.blockwise(
            task,
            axes + tuple(inner),
            *operands,
            name=f"isthmus-{label}-{tokenize(task, *shared, *arrays)}",
            align_arrays=False,
            adjust_chunks=dict(zip(axes, self.chunks, strict=True)),
            new_axes=inner,
            dtype=sample.dtype,
            meta=sample if sample is OPAQUE else self.like(sample),
        )


def run_chunk(
    function: Callable[..., Any],
    names: tuple[str, ...],
    points: tuple[str, ...],
    paired: list[tuple[int, tuple[str, ...]]],
    *operands: Any,
) -> Any:
    """Dask gives points as a list of the blocks along their last axis, of which there is one."""
    shared, blocks = operands[: -len(names)], operands[-len(names) :]
    chunks = {name: block[0] if name in points else block for name, block in zip(names, blocks, strict=True)}
    for axis, spanning in paired:  # or a chunk of one item would be broadcast
        lengths = {name: chunks[name].shape[axis - (name in points)] for name in spanning}
        if len(set(lengths.values())) > 1:
            listed = ", and ".join(f"{name} has {length}" for name, length in lengths.items())
            raise ArgumentError(f"chunks of unknown sizes must match, but of one chunk's items {listed}")
    return function(*shared, **chunks)
