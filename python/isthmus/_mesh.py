"""Triangle meshes, and exact queries against them."""

import os
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, Literal, Self, cast, get_args

import numpy as np

from . import _core, _forms
from ._arguments import FilePath, as_path, as_threads, index_of_choice
from ._batch import Batch
from ._caching import cached_property
from ._device_lists import DevicesLike, find_devices, is_list, names_of, present_devices
from ._devices import Device, DeviceLike, Location, device_of, location_of
from ._errors import ArgumentTypeError, warn
from ._hits import ALL_FIELDS, FIRST_FIELDS, AllHits, FirstHits, Intervals, choose_fields
from ._layout import DType, Layout, NumPyArray, as_numpy
from ._lazy import is_lazy
from ._mesh_arrays import Builder, create, number_of, take_vertices
from ._streams import StreamLike
from ._types import dtype_of, record, type_of

SurfacesBy = Literal["object", "group", "file"]  # by ist_surfaces_by

TREE_STATISTICS, TREE_DUMP, TREE_DOT, TREE_SVG = 0, 3, 4, 5  # of ist_mesh_tree_view


class Mode(IntEnum):
    """Of ist_intersect_mode."""

    FIRST = 0
    ANY = 1
    COUNT = 2


class Mesh:
    """A copy of a triangle mesh, which answers segments, rays and points exactly.

    `vertices` has the shape (N, 3), and `triangles` has three indices in each row. `vertices` may also be a
    whole mesh, such as trimesh's. `surfaces` has a name for each triangle, or an index into `surface_names`.
    `device` is where queries of host arrays run, and must exist. Several share each query: give a list, names
    between commas, or "all" for every GPU. Any number of threads may query a mesh.

    Vertices in a device's memory are copied there, after the work on `stream` or else on their current one.
    "auto" then means that device, and the host gets a copy only when it needs one, as for `vertices`.
    `builder` makes the trees: "sah" for quicker queries, "radix" for a quicker build. Answers agree.
    `threads` is the most host threads that copy the mesh and build its trees.

    The queries share their arguments:

    - `start` and `end` have x, y and z along their last axis, and are broadcast against each other.
    - `direction`, in place of `end`, makes each a ray that goes on for ever.
    - `open_ends` ignores contacts that lie exactly at a start or an end.
    - `stream` is one that the query follows and runs on. By default that is the inputs' current one.
    - `threads` is the most host threads to use.

    They block. Results live where the inputs live, as arrays of the same library. With a Dask array among
    the inputs they return at once, and the results are lazy.
    """

    def __init__(
        self,
        vertices: Any,
        triangles: Any = None,
        device: DevicesLike = "auto",
        *,
        surfaces: Any = None,
        surface_names: Sequence[str] | None = None,
        builder: Builder = "auto",
        stream: StreamLike | None = None,
        threads: int | None = None,
    ) -> None:
        handle = create(vertices, triangles, surfaces, surface_names, builder, stream, threads)
        self._adopt(handle, checked_name(device), builder)

    def _adopt(self, handle: _core.Handle, preferred_device: str, builder: Builder, queries: int = 0) -> Self:
        """`queries` are those that it will answer in all; 0 if that is unknown."""
        self._handle, self._builder = handle, builder
        self._prefer(preferred_device, queries)
        return self

    @classmethod
    def load(
        cls,
        path: FilePath | Iterable[FilePath],
        device: DevicesLike = "auto",
        *,
        surfaces_by: SurfacesBy = "object",
        keep_depths: bool = False,
        builder: Builder = "auto",
        threads: int | None = None,
    ) -> Self:
        """Reads an OBJ, STL, PLY, OFF, GOCAD TSurf or DXF file, or several as one mesh.

        A TSurf whose z is a depth is turned so that z points up, unless `keep_depths`.
        """
        is_one = (
            isinstance(path, str | bytes | os.PathLike)
            or not isinstance(path, Iterable)
            or hasattr(path, "read")
        )
        paths = [as_path(each) for each in ([path] if is_one else path)]  # type: ignore[union-attr,arg-type]
        by, preferred_device = (
            index_of_choice(surfaces_by, get_args(SurfacesBy), "surfaces_by"),
            checked_name(device),
        )
        handle = _core.mesh_load(paths, by, keep_depths, number_of(builder), as_threads(threads))
        mesh = cls.__new__(cls)._adopt(handle, preferred_device, builder)
        if not keep_depths and any(map(may_hold_depths, paths)) and (negated := mesh._description[3]):
            warn(f"the z of {negated} vertices was a depth, and now points up; keep_depths=True leaves it")
        return mesh

    def refitted(self, vertices: Any, *, rebuild: bool = False, stream: StreamLike | None = None) -> Self:
        """A new mesh whose vertices have moved. It shares the triangles, and keeps the links of the trees.

        Answers stay exact, but queries slow down as neighbours part. `rebuild` then makes new trees.
        """
        points, batch = take_vertices(vertices, stream)
        return self._successor(_core.mesh_refit(self._handle, points, batch.stream_handle, rebuild))

    def _successor(self, handle: _core.Handle) -> Self:
        return type(self).__new__(type(self))._adopt(handle, self._preferred_device, self._builder)

    # What it is

    def _array(self, address: int, shape: tuple[int, ...], dtype: DType) -> NumPyArray:
        return as_numpy(Layout.of(address, shape, dtype), False, self._handle)

    @cached_property
    def _arrays(self) -> tuple[int, int, int]:
        """The addresses of the host's copy."""
        return _core.mesh_arrays(self._handle)

    @cached_property
    def _outline(self) -> tuple[int, int, list[str]]:
        """The numbers of vertices and triangles, and the surfaces' names, which need no such copy."""
        return _core.mesh_outline(self._handle)

    @cached_property
    def _description(self) -> tuple[float, Any, bool, int]:
        return _core.mesh_describe(self._handle)

    @property
    def vertices(self) -> NumPyArray:
        """The mesh's own, as read-only float64."""
        return self._array(self._arrays[0], (self._outline[0], 3), np.dtype(np.float64))

    @property
    def triangles(self) -> NumPyArray:
        """The mesh's own, as read-only uint32."""
        return self._array(self._arrays[1], (self._outline[1], 3), np.dtype(np.uint32))

    @property
    def surfaces(self) -> NumPyArray:
        """For each triangle, an index into `surface_names`."""
        if len(self._outline[2]) == 1 or not self._outline[1]:
            return np.zeros(self._outline[1], np.uint32)
        return self._array(self._arrays[2], (self._outline[1],), np.dtype(np.uint32))

    @property
    def surface_names(self) -> tuple[str, ...]:
        return tuple(self._outline[2])

    @property
    def builder(self) -> Builder:
        """As it was given. `inspect_tree` tells what "auto" chose."""
        return self._builder

    @property
    def area(self) -> float:
        return self._description[0]

    @property
    def bounds(self) -> NumPyArray:
        """The least and the greatest coordinates of the triangles, in two rows."""
        return np.array(self._description[1])

    @property
    def closed(self) -> bool:
        """Whether every edge is used an even number of times, coincident vertices counting as one."""
        return self._description[2]

    def defects(self) -> NumPyArray:
        """A record for each faulty edge. Its `kind` is 0 if it is open, 1 if more than two triangles use it,
        and 2 if two do in the same direction."""
        owner, item, address, count = _core.mesh_defects(self._handle)
        return as_numpy(Layout.of(address, (count,), dtype_of(item)), True, owner)

    def close_gaps(self) -> Self:
        """A new mesh with a cap on each loop of open edges. The caps follow its own triangles."""
        return self._successor(_core.mesh_close_gaps(self._handle))

    # Where it is

    @property
    def preferred_device(self) -> str:
        """Setting it places the mesh at once. It is a wish: an absent or full device gives way to the CPU.

        Of a list, the devices that are present and have room for the tree share each query.
        """
        return self._preferred_device

    @preferred_device.setter
    def preferred_device(self, device: DevicesLike) -> None:
        self._prefer(names_of(device, "preferred_device"), 0)

    def _prefer(self, names: str, queries: int) -> None:
        listed = present_devices(names) if is_list(names) else []
        several = [each for each in listed if self._place_on(each, queries)]
        first = several[0].name if several else names.partition(",")[0].strip()
        _core.mesh_prefer(self._handle, "auto" if first == "all" else first, queries)
        self._preferred_device = names
        self._sharers = tuple(each._handle for each in several) if len(several) > 1 else ()

    def _place_on(self, device: Device, queries: int) -> bool:
        _core.mesh_prefer(self._handle, device.name, queries)
        return self.location.is_preferred

    @property
    def devices(self) -> tuple[Device, ...]:
        """Those that answer queries of host arrays. `location` tells of the first."""
        return tuple(map(device_of, self._sharers)) or (self.location.device,)

    @property
    def location(self) -> Location:
        """Where queries of host arrays run, and why if that is not where they prefer to."""
        return location_of(_core.mesh_location(self._handle))

    def inspect_tree(self, device: DeviceLike | None = None) -> dict[str, Any]:
        """Reads the tree of boxes back from a device, by default the mesh's, and measures and checks it.

        "damage" is None for a sound tree, and else counts the faults and names their likely causes.
        """
        import json

        handle = None if device is None else Device(device)._handle
        statistics, damage = _core.mesh_inspect_tree(self._handle, handle, TREE_STATISTICS, True)
        return {**json.loads(statistics), "damage": damage}

    def _lazily(
        self,
        method: str,
        points: dict[str, Any],
        stream: StreamLike | None,
        threads: int | None,
        **options: Any,
    ) -> Any:
        from ._dask_queries import query_mesh

        return query_mesh(self, method, points, stream, threads, **options)

    # Segments and rays

    def _segments(
        self,
        start: Any,
        end: Any,
        direction: Any,
        open_ends: bool,
        stream: StreamLike | None,
        threads: int | None,
    ) -> tuple[Batch, _forms.Query]:
        batch = Batch(stream, **ends_of(start, end, direction))
        arrays = batch.points("start"), batch.points("direction" if end is None else "end")
        return batch, (
            self._handle,
            *arrays,
            batch.stream_handle,
            as_threads(threads),
            open_ends,
            end is None,
            self._sharers_of(batch),
        )

    def _sharers_of(self, batch: Batch) -> tuple[_core.Handle, ...]:
        """A query that has a stream, or arrays on a device, runs there."""
        return () if batch.stream else self._sharers

    def _intersect(
        self, batch: Batch, query: _forms.Query, mode: Mode, fields: dict[str, DType]
    ) -> dict[str, Any]:
        outputs, addresses = {}, {}
        for name, dtype in fields.items():
            outputs[name] = view = batch.empty(dtype.base, dtype.shape)
            addresses[name] = view._layout.address
        batch.report(_core.mesh_intersect(query, mode, addresses), "segments", "so no contact")
        return {name: batch.result(view) for name, view in outputs.items()}

    def intersects(
        self,
        start: Any,
        end: Any = None,
        *,
        direction: Any = None,
        open_ends: bool = False,
        stream: StreamLike | None = None,
        threads: int | None = None,
    ) -> Any:
        """Whether each segment has a contact, as bools."""
        if is_lazy(start, end, direction):
            return self._lazily(
                "intersects", ends_of(start, end, direction), stream, threads, open_ends=open_ends
            )
        batch, query = self._segments(start, end, direction, open_ends, stream, threads)
        return self._intersect(batch, query, Mode.ANY, {"hit": FIRST_FIELDS["hit"]})["hit"]

    def count_hits(
        self,
        start: Any,
        end: Any = None,
        *,
        direction: Any = None,
        open_ends: bool = False,
        stream: StreamLike | None = None,
        threads: int | None = None,
    ) -> Any:
        """The number of each segment's distinct contacts, as int64. A shared edge or vertex counts once."""
        if is_lazy(start, end, direction):
            return self._lazily(
                "count_hits", ends_of(start, end, direction), stream, threads, open_ends=open_ends
            )
        batch, query = self._segments(start, end, direction, open_ends, stream, threads)
        return self._intersect(batch, query, Mode.COUNT, {"count": np.dtype(np.int64)})["count"]

    def first_hit(
        self,
        start: Any,
        end: Any = None,
        *,
        direction: Any = None,
        open_ends: bool = False,
        fields: str | Iterable[str] | None = None,
        stream: StreamLike | None = None,
        threads: int | None = None,
    ) -> FirstHits:
        """The contact nearest each start. Naming the `fields` that you need saves time and memory."""
        chosen = choose_fields(fields, FIRST_FIELDS)
        if is_lazy(start, end, direction):
            ends, options = ends_of(start, end, direction), {"open_ends": open_ends, "fields": tuple(chosen)}
            return cast(FirstHits, self._lazily("first_hit", ends, stream, threads, **options))
        batch, query = self._segments(start, end, direction, open_ends, stream, threads)
        return FirstHits(**self._intersect(batch, query, Mode.FIRST, chosen))

    def all_hits(
        self,
        start: Any,
        end: Any = None,
        *,
        direction: Any = None,
        open_ends: bool = False,
        fields: str | Iterable[str] | None = None,
        stream: StreamLike | None = None,
        threads: int | None = None,
    ) -> AllHits:
        """Every distinct contact of each segment, nearest first."""
        chosen = choose_fields(fields, ALL_FIELDS)
        if is_lazy(start, end, direction):
            ends, options = ends_of(start, end, direction), {"open_ends": open_ends, "fields": tuple(chosen)}
            return cast(AllHits, self._lazily("all_hits", ends, stream, threads, **options))
        item = type_of(record("contact", list(chosen.items())))
        batch, query = self._segments(start, end, direction, open_ends, stream, threads)
        rows, non_finite = _core.mesh_intersect_all(query, item, batch.space.default_resource())
        batch.report(non_finite, "segments", "so no contact")
        return batch.rows(AllHits, rows)

    # Solids. The mesh must be closed.

    def intervals(
        self,
        start: Any,
        end: Any = None,
        *,
        direction: Any = None,
        stream: StreamLike | None = None,
        threads: int | None = None,
    ) -> Intervals:
        """The stretches of each segment that lie inside the closed mesh."""
        if is_lazy(start, end, direction):
            return cast(Intervals, self._lazily("intervals", ends_of(start, end, direction), stream, threads))
        batch, query = self._segments(start, end, direction, False, stream, threads)
        rows, non_finite = _core.mesh_intervals(query, batch.space.default_resource())
        batch.report(non_finite, "segments", "so no interval")
        return batch.rows(Intervals, rows)

    def _locate(
        self, points: Any, output: str, dtype: type, stream: StreamLike | None, threads: int | None
    ) -> Any:
        batch = Batch(stream, points=points)
        triples, answers = batch.points("points"), batch.empty(np.dtype(dtype))
        settings = batch.stream_handle, as_threads(threads), False, False, self._sharers_of(batch)
        query = self._handle, triples, triples, *settings
        batch.report(_core.mesh_locate(query, {output: answers.address}), "points", "are outside")
        return batch.result(answers)

    def contains(self, points: Any, *, stream: StreamLike | None = None, threads: int | None = None) -> Any:
        """Whether each point is inside the closed mesh or on it, as bools."""
        if is_lazy(points):
            return self._lazily("contains", {"points": points}, stream, threads)
        return self._locate(points, "contains", np.bool_, stream, threads)

    def locate(self, points: Any, *, stream: StreamLike | None = None, threads: int | None = None) -> Any:
        """Whether each point is outside the closed mesh, inside it or on it, as uint8 values of Where."""
        if is_lazy(points):
            return self._lazily("locate", {"points": points}, stream, threads)
        return self._locate(points, "where", np.uint8, stream, threads)

    def find_solid(self, points: Any, *, stream: StreamLike | None = None, threads: int | None = None) -> Any:
        """The first solid that each point is in or on, as an index into `surface_names`, or -1."""
        if is_lazy(points):
            return self._lazily("find_solid", {"points": points}, stream, threads)
        return self._locate(points, "surface", np.int32, stream, threads)

    def __repr__(self) -> str:
        vertices, triangles, names = self._outline
        surfaces = f", {len(names)} surfaces" if len(names) > 1 else ""
        place = ", ".join(map(str, self.devices)) if self._sharers else self.location
        return f"<isthmus.Mesh: {triangles} triangles, {vertices} vertices{surfaces}, on {place}>"

    def __getstate__(self) -> dict[str, Any]:
        return {
            "vertices": self.vertices,
            "triangles": self.triangles,
            "surfaces": self.surfaces if len(self.surface_names) > 1 else None,
            "surface_names": self.surface_names,
            "preferred_device": self._preferred_device,
            "builder": self._builder,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        arrays = state["vertices"], state["triangles"], state["surfaces"], state["surface_names"]
        builder = state.get("builder", "auto")
        self._adopt(create(*arrays, builder), state["preferred_device"], builder)


def ends_of(start: Any, end: Any, direction: Any) -> dict[str, Any]:
    if (end is None) == (direction is None):
        raise ArgumentTypeError("give either end, for segments, or direction, for rays")
    return {"start": start, "direction": direction} if end is None else {"start": start, "end": end}


def may_hold_depths(path: bytes) -> bool:
    """Asking the mesh takes as long as building its tree."""
    return not path.lower().endswith((b".obj", b".stl", b".ply", b".off", b".dxf"))


def checked_name(device: DevicesLike) -> str:
    """The name as it was given, so that a pickled "auto" means the next machine's best."""
    find_devices(names := names_of(device))
    return names
