"""Voxel images, and tracing segments through them."""

import os
from collections.abc import Sequence
from typing import Any, Literal, Self, TypeAlias, cast

import numpy as np
from numpy.typing import DTypeLike

from . import _core, _forms
from ._arguments import (
    FilePath,
    ShapeLike,
    as_path,
    as_path_of_format,
    as_positive,
    as_shape,
    as_threads,
    index_of_choice,
)
from ._arrays import Container, Contents, array_options
from ._batch import FLOATS, Batch
from ._devices import CPU, DeviceLike
from ._errors import ArgumentError, ArgumentTypeError, warn
from ._jagged import Jagged
from ._layout import NumPyArray, position_of
from ._lazy import is_lazy
from ._placed import Part, Placed, can_broadcast
from ._resources import ResourceLike
from ._streams import StreamLike
from ._types import PLAIN, array_dtype, as_dtype, type_of, unflatten, words_for
from ._values import as_view, check_numbers, on_host

Triple: TypeAlias = tuple[float, float, float]
TripleLike: TypeAlias = float | Sequence[float] | NumPyArray


def as_triple(values: TripleLike, name: str) -> Triple:
    array = on_host(values, name)
    check_numbers(array.dtype, name)
    if array.shape not in ((), (3,)):
        raise ArgumentError(
            f"{name} must be x, y and z, or one number for all, not of the shape {array.shape}"
        )
    x, y, z = np.broadcast_to(array, 3).tolist()
    return float(x), float(y), float(z)


def grid_of(axes: Sequence[int], spacing: TripleLike, origin: TripleLike) -> _forms.Grid:
    return (axes[2], axes[1], axes[0]), as_triple(spacing, "spacing"), as_triple(origin, "origin")


class VoxelCrossings(Jagged):
    """A row for each segment, with the voxels that it crosses, in order from its start.

    - `voxel`: the flat index of each, as into `numpy.asarray(image).ravel()`.
    - `length`: the segment's length in each.
    """

    voxel: Any
    length: Any


def tracing_of(batch: Batch, device: str, threads: int | None) -> _forms.Tracing:
    return batch.points("start"), batch.points("end"), device, batch.stream_handle, as_threads(threads)


def traverse_grid(
    grid: _forms.Grid, home: str, start: Any, end: Any, stream: StreamLike | None, threads: int | None
) -> VoxelCrossings:
    """`home` is the preferred device for host arrays."""
    batch = Batch(stream, start=start, end=end)
    tracing = tracing_of(batch, batch.device.name if batch.device else home, threads)
    rows, non_finite = _core.voxels_traverse(grid, tracing, batch.space.default_resource())
    batch.report(non_finite, "segments", "cross no voxel")
    return batch.rows(VoxelCrossings, rows)


def check_weights(shape: tuple[int, ...], segments: tuple[int, ...]) -> None:
    if not can_broadcast(shape, segments):
        raise ArgumentError(f"values must have the shape {segments}, not {shape}")


class Image(Container):
    """A copy of `values[z, y, x]` on a grid, which is placed as an Array is.

    `spacing` and `origin` are in the order x, y, z. The origin is the first voxel's corner, and voxels are
    half-open. A fourth axis gives each voxel components. A mapping or a structured array gives channels, and
    `image["density"]` is one.
    """

    def __init__(
        self,
        values: Any,
        spacing: TripleLike = (1, 1, 1),
        origin: TripleLike = (0, 0, 0),
        *,
        dtype: DTypeLike | None = None,
        preferred_device: DeviceLike | None = None,
        label: str | None = None,
        resource: ResourceLike | None = None,
    ) -> None:
        contents = Contents(values, dtype, 3)
        grid = grid_of(contents.axes, spacing, origin)
        self._create(contents.item, grid, contents.options(preferred_device, label, resource))
        contents.store(self)

    def _create(self, item: _core.Handle, grid: _forms.Grid, options: _forms.ArrayOptions) -> Self:
        return self._adopt_image(_core.image_create(item, grid, options), options[1])

    def _adopt_image(self, image: _core.Handle, label: str | None) -> Self:
        self._image = image
        return self._adopt(_core.image_array(image), label)

    @classmethod
    def zeros(
        cls,
        shape: ShapeLike,
        dtype: DTypeLike = "float64",
        *,
        spacing: TripleLike = (1, 1, 1),
        origin: TripleLike = (0, 0, 0),
        preferred_device: DeviceLike | None = None,
        label: str | None = None,
        resource: ResourceLike | None = None,
    ) -> Self:
        """One whose voxels are zero. `shape` is z, y, x, as NumPy's is."""
        axes = as_shape(shape)
        if len(axes) < 3:
            raise ArgumentError(f"shape must be (z, y, x), not {axes}")
        entry = array_dtype(as_dtype(dtype), axes[3:], "shape")
        options = array_options(preferred_device, label, resource, is_filled=False)
        return cls.__new__(cls)._create(type_of(entry), grid_of(axes, spacing, origin), options)

    def _axes(self) -> tuple[int, ...]:
        return _core.image_grid(self._image)[0][::-1]

    @property
    def spacing(self) -> Triple:
        """A voxel's size along x, y and z."""
        return _core.image_grid(self._image)[1]

    @spacing.setter
    def spacing(self, spacing: TripleLike) -> None:
        _core.image_set_grid(self._image, grid_of(self._axes(), spacing, self.origin))

    @property
    def origin(self) -> Triple:
        """The first voxel's corner."""
        return _core.image_grid(self._image)[2]

    @origin.setter
    def origin(self, origin: TripleLike) -> None:
        _core.image_set_grid(self._image, grid_of(self._axes(), self.spacing, origin))

    @property
    def channels(self) -> tuple[str, ...]:
        """Their names, or none if a voxel is a number."""
        return self.dtype.names or ()

    def _any_channel(self, channel: str | None) -> Placed:
        if channel is None and len(self.channels) > 1:
            raise ArgumentError(f"channel must name one of {', '.join(self.channels)}")
        name = channel if channel is not None else next(iter(self.channels), None)
        return self if name is None else Part(self, name)

    # Files

    @classmethod
    def load(
        cls,
        path: FilePath,
        dtype: DTypeLike | None = None,
        *,
        centering: Literal["cell", "point"] | None = None,
        preferred_device: DeviceLike | None = None,
        label: str | None = None,
        resource: ResourceLike | None = None,
    ) -> Self:
        """Reads a .vti, or a legacy .vtk of structured points. Each array of the file becomes a channel.

        A `dtype` chooses channels by name, and may widen them. `centering` says which values to take from a
        file that has both kinds. A DataWarning lists what the file has and the image does not.
        """
        image, left_out = _core.image_load(
            as_path(path),
            None if dtype is None else type_of(as_dtype(dtype)),
            array_options(preferred_device, label, resource, is_filled=True),
            0 if centering is None else 1 + index_of_choice(centering, ("cell", "point"), "centering"),
        )
        if left_out and dtype is None and centering is None:
            warn(f"{os.fsdecode(path)}: the image leaves out {left_out}")
        return cls.__new__(cls)._adopt_image(image, label)

    def save(self, path: FilePath) -> None:
        """Writes a .vti, in which each voxel is a cell. The file is replaced in one step."""
        advice = "save_slice writes .png, and isthmus.save writes .npz"
        _core.image_save(as_path_of_format(path, (".vti",), advice), self._image)

    def save_slice(
        self,
        path: FilePath,
        axis: Literal["x", "y", "z"] = "z",
        index: int | None = None,
        *,
        channel: str | None = None,
        limits: tuple[float, float] | None = None,
        zoom: int = 1,
    ) -> None:
        """Writes a greyscale .png of the voxels at `index` along `axis`, by default the middle ones.

        Of the other two axes the first runs to the right, and the second upwards. `limits` are the values
        that are black and white, by default the least and the greatest. A voxel is `zoom` pixels wide.
        """
        encoded = as_path_of_format(path, (".png",), "a slice is written as PNG")
        number = index_of_choice(axis, ("x", "y", "z"), "axis")
        length, ends = self._axes()[2 - number], on_host((0, 0) if limits is None else limits, "limits")
        check_numbers(ends.dtype, "limits")
        if ends.shape != (2,) or (limits is not None and ends[0] == ends[1]):
            raise ArgumentError(f"limits must be two different values, for black and white, not {limits}")
        place = length // 2 if index is None else position_of(index, length)
        part = self._any_channel(channel)._part
        _core.picture_save(encoded, part, number, place, ends[0], ends[1], as_positive(zoom, "zoom"))

    # Tracing. Segments are given as to a mesh, and results live where they live.

    def _tracing(self, batch: Batch, threads: int | None) -> _forms.Tracing:
        return tracing_of(batch, (batch.device or self._home()).name, threads)

    def _channel(self, channel: str | None) -> Placed:
        chosen = self._any_channel(channel)
        if chosen._entry not in FLOATS:
            raise ArgumentTypeError(
                f"a projection needs voxels of float32 or float64, not {words_for(chosen._entry)}"
            )
        return chosen

    def traverse(
        self, start: Any, end: Any, *, stream: StreamLike | None = None, threads: int | None = None
    ) -> VoxelCrossings:
        """The voxels that each segment crosses, with its length in each."""
        if is_lazy(start, end):
            from ._dask_queries import traverse

            return cast(VoxelCrossings, traverse(self, {"start": start, "end": end}, stream, threads))
        return traverse_grid(_core.image_grid(self._image), self._home().name, start, end, stream, threads)

    def project(
        self,
        start: Any,
        end: Any,
        *,
        channel: str | None = None,
        stream: StreamLike | None = None,
        threads: int | None = None,
    ) -> Any:
        """The integral along each segment, in float64: the sum of each voxel times the length in it."""
        if is_lazy(start, end):
            from ._dask_queries import project

            return project(self, self._channel(channel), {"start": start, "end": end}, stream, threads)
        source, batch = self._channel(channel), Batch(stream, start=start, end=end)
        sums = batch.empty(np.dtype(np.float64))
        out = PLAIN[sums.dtype], sums.address, sums.size, 1, 0
        non_finite = _core.voxels_project(source._part, self._tracing(batch, threads), False, out)
        batch.report(non_finite, "segments", "cross no voxel")
        return batch.result(sums)

    def back_project(
        self,
        values: Any,
        start: Any,
        end: Any,
        *,
        channel: str | None = None,
        stream: StreamLike | None = None,
        threads: int | None = None,
    ) -> Any:
        """The adjoint: adds each segment's value, times the length, to each voxel that it crosses.

        It returns None. With a Dask array among the inputs it leaves the image as it is, and returns a lazy
        array of the voxels that the image would then have.
        """
        if is_lazy(values, start, end):
            from ._dask_queries import back_project

            ends = {"start": start, "end": end}
            return back_project(self, self._channel(channel), values, ends, stream, threads)
        target, batch = self._channel(channel), Batch(stream, start=start, end=end)
        weights = as_view(values, "values", stream)
        check_numbers(weights.dtype, "values")
        check_weights(weights.shape, batch.shape)
        if batch.device is None and weights.memory == "device" and weights.device is not self._home():
            weights = weights.copy(CPU)
        batch.follow(weights, "values")
        source = batch.floats(weights, "values", ())
        non_finite = _core.voxels_project(source, self._tracing(batch, threads), True, target._part)
        batch.report(non_finite, "segments", "cross no voxel")
        return None

    def __repr__(self) -> str:
        grid = f"spacing {self.spacing}, origin {self.origin}"
        return f"<{self._title()} {self.shape} of {words_for(self.dtype)}, {grid}, on {self.location}>"

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"grid": _core.image_grid(self._image)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        options = array_options(CPU, state["label"], None, is_filled=True)
        self._create(unflatten(state["type"]), state["grid"], options)._restore(state)
