"""The classes of isthmus.compat."""

import os
from collections.abc import Mapping
from pathlib import Path
from time import perf_counter
from typing import Any, Self, TypeAlias

import numpy as np

from . import _core
from ._arguments import FilePath, as_dict, index_of_choice
from ._batch import Batch
from ._device_lists import DevicesLike
from ._errors import ArgumentError, DataError, warn
from ._layout import DType, NumPyArray
from ._mesh import TREE_DOT, TREE_DUMP, TREE_STATISTICS, TREE_SVG, Mesh, checked_name
from ._mesh_arrays import create, host_triples
from ._resources import Resource
from ._types import PLAIN

Contacts: TypeAlias = tuple[NumPyArray, NumPyArray, NumPyArray, NumPyArray]
Rays: TypeAlias = dict[str, NumPyArray]  # the starts and the ends, by the names of their arguments

MODES = ("boolean", "barycentric", "intercept_count")  # by ist_rsi_mode
PICTURES = {"graph": (TREE_DOT, "bvh_structure.gv"), "spatial": (TREE_SVG, "bvh_spatial.svg")}
FEW_CONTACTS = 1 << 16  # they are copied, so as not to hold the room of all rays
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


class ModeError(ArgumentError, AssertionError):
    """PyCudaRSI has no such mode. The original's scripts catch an AssertionError."""


class Tester:
    """What the two classes share."""

    quiet: bool
    timings: dict[str, float]
    """The seconds that the latest test took for its "tree", its "queries" with their transfers, and its
    "results", which covers all else."""

    def __init__(self, quiet: bool, device: DevicesLike) -> None:
        self.quiet, self.timings = bool(quiet), {}
        self._device = checked_name(device)
        self._memory = Resource("pool(host(huge_pages))")  # spares later tests the faults of fresh pages

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._memory.trim()

    def __repr__(self) -> str:
        return f"<isthmus.compat.{type(self).__name__} on {self._device}>"

    def _test(
        self, vertices: Any, triangles: Any, rays: Rays, mode: str, types: tuple[DType, DType], quiet: bool
    ) -> tuple[Mesh, NumPyArray | Contacts]:
        """`types` are those of the distances and of the points."""
        began = perf_counter()
        count = len(next(iter(rays.values())))
        mesh = Mesh.__new__(Mesh)._adopt(create(vertices, triangles), self._device, "auto", max(count, 1))
        tree = perf_counter() - began
        batch = Batch(None, **rays)
        results, with_contact, queries = answer(mesh, batch, mode, types, self._memory)
        whole = perf_counter() - began
        self.timings = {"tree": tree, "queries": queries, "results": whole - tree - queries}
        if not quiet:
            print(
                f"{with_contact} of {batch.shape[0]} rays meet {mesh._outline[1]} triangles,"
                f" in {whole:.6f} s on {mesh.location}"
            )
        return mesh, results


class PyCudaRSI(Tester):
    """Of `params` only QUIET has an effect, since the others steered a compiler and tolerances."""

    def __init__(self, params: Mapping[str, Any] | None = None, *, device: DevicesLike = "auto") -> None:
        self.params = as_dict(params, "params")
        super().__init__(self.params.get("QUIET", False), device)

    def test(
        self, vertices: Any, triangles: Any, raysFrom: Any, raysTo: Any, cfg: Mapping[str, Any] | None = None
    ) -> Any:
        """Builds the mesh's tree, and answers the segments from `raysFrom` to `raysTo`.

        In `cfg`, the mode "boolean" or "intercept_count" gives an int32 for each. "barycentric" gives the
        indices, distances, triangles and points of those that have a contact.
        """
        cfg = as_dict(cfg, "cfg")
        mode, pictures = cfg.get("mode", "boolean"), as_pictures(cfg.get("bvh_visualisation"))
        if mode not in MODES:
            raise ModeError(no_such_mode(mode))
        rays, quiet = as_rays(raysFrom=raysFrom, raysTo=raysTo), cfg.get("quiet", self.quiet)
        mesh, results = self._test(vertices, triangles, rays, mode, (FLOAT32, FLOAT32), quiet)
        if cfg.get("show_morton"):
            print("There are no Morton codes to show, since no tree keeps them.")
            print(_core.mesh_inspect_tree(mesh._handle, None, TREE_STATISTICS, False)[0], end="")
        if cfg.get("examine_bvh"):
            print(_core.mesh_inspect_tree(mesh._handle, None, TREE_DUMP, False)[0], end="")
        for view, path in pictures:
            _core.mesh_inspect_tree(mesh._handle, None, view, False, path.encode())
            if not quiet:
                print(f"The tree is drawn in {path}")
        return results


class PyGpuRSI(Tester):
    """Of `cfg` only the mode has an effect. It writes no file, and stays in the current folder."""

    def __init__(
        self,
        src_path: FilePath | None = None,
        wrk_dir: FilePath | None = None,
        quiet: bool = False,
        cfg: Mapping[str, Any] | None = None,
        *,
        device: DevicesLike = "auto",
    ) -> None:
        super().__init__(quiet, device)
        self.mode = as_dict(cfg, "cfg").get("mode", "boolean")
        if self.mode not in MODES:
            warn(f"{no_such_mode(self.mode)}, so it is 'boolean'")
            self.mode = "boolean"
        self.wrk_dir = os.path.abspath(os.fsdecode(wrk_dir or src_path or os.curdir))
        self._rays: Rays | None = None

    def test(self, vertices: Any, triangles: Any, rayfrom: Any = None, rayto: Any = None) -> Any:
        """As PyCudaRSI.test, but points are float64, and so are distances unless the rays are float32.

        With no rays it takes the latest as they were then, or else the raw files in `wrk_dir`/input.
        """
        if (rayfrom is None) != (rayto is None):
            raise ArgumentError("give both rayfrom and rayto, or neither to use the latest again")
        if rayfrom is not None:
            self._rays = {name: each.copy() for name, each in as_rays(rayfrom=rayfrom, rayto=rayto).items()}
        folder = Path(self.wrk_dir, "input")
        rays = self._rays or as_rays(
            rayfrom=read_points(folder / "rayFrom_f32"), rayto=read_points(folder / "rayTo_f32")
        )
        is_narrow = all(each.dtype.kind == "f" and each.itemsize <= 4 for each in rays.values())
        types = FLOAT32 if is_narrow else FLOAT64, FLOAT64
        return self._test(vertices, triangles, rays, self.mode, types, self.quiet)[1]

    def cleanup(self) -> None:
        """Forgets the latest rays. It deletes no file."""
        self._rays = None

    def __exit__(self, *details: object) -> None:
        self.cleanup()
        super().__exit__()


def no_such_mode(mode: object) -> str:
    return f"cfg['mode'] must be one of {', '.join(map(repr, MODES))}, not {mode!r}"


def as_pictures(kinds: Any) -> list[tuple[int, str]]:
    if not kinds:
        return []
    kinds = kinds if isinstance(kinds, list | tuple | set) else [kinds]
    for kind in kinds:
        index_of_choice(kind, list(PICTURES), "each of cfg['bvh_visualisation']")
    return [PICTURES[kind] for kind in kinds]


def as_rays(**sources: Any) -> Rays:
    rays = {name: host_triples(source, name) for name, source in sources.items()}
    (first, starts), (second, ends) = rays.items()
    if len(starts) != len(ends):
        raise ArgumentError(f"{first} has {len(starts)} points, but {second} has {len(ends)}")
    return rays


def read_points(path: Path) -> NumPyArray:
    if not path.is_file():
        raise ArgumentError(f"rayfrom and rayto are missing, no earlier test had any, and there is no {path}")
    if path.stat().st_size % (3 * FLOAT32.itemsize):
        raise DataError(f"{path} is cut off, or is not raw rows of three float32")
    return np.fromfile(path, FLOAT32).reshape(-1, 3)


def answer(
    mesh: Mesh, batch: Batch, mode: str, types: tuple[DType, DType], memory: Resource
) -> tuple[NumPyArray | Contacts, int, float]:
    """The results, how many segments have a contact, and the seconds of the queries."""
    starts, ends = map(batch.points, batch.views)
    query, count = (mesh._handle, starts, ends, None, 0, False, False, mesh._sharers), batch.shape[0]
    results: NumPyArray | Contacts
    if mode == "barycentric":
        forms = (count, np.int64), (count, types[0]), (count, np.int32), ((count, 3), types[1])
        arrays = [memory.empty(*form).__array__() for form in forms]
        outputs: list[Any] = [*(each.ctypes.data for each in arrays), PLAIN[types[0]], PLAIN[types[1]]]
        non_finite, with_contact, seconds = _core.rsi_intersect(query, MODES.index(mode), 0, *outputs)
        are_few = with_contact < max(FEW_CONTACTS, count // 8)
        segments, distances, triangles, points = (
            each[:with_contact].copy() if are_few else each[:with_contact] for each in arrays
        )
        results = segments, distances, triangles, points
    else:
        results = np.empty(count, np.int32)
        non_finite, with_contact, seconds = _core.rsi_intersect(query, MODES.index(mode), results.ctypes.data)
    batch.report(non_finite, "rays", "so no contact")
    return results, with_contact, seconds
