"""Drill holes, and where they meet a mesh."""

from collections.abc import Callable
from importlib import import_module
from numbers import Real
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np

from . import _core, _forms
from ._arguments import FilePath, as_path, as_threads, index_of_choice, kind_of
from ._caching import cached_property
from ._errors import ArgumentError, ArgumentTypeError, Error, warn
from ._hole_tables import Column, ColumnChoice, Frame, as_cells, choice_text, in_python_terms, is_pandas
from ._jagged import Jagged
from ._layout import NumPyArray, as_dense
from ._libraries import ANY
from ._mesh import Mesh
from ._values import as_floats, on_host, refuse_first

# Each is in the order of its enum in C, from 1.
DipSign = Literal["positive", "negative"]
InclinationFrom = Literal["horizontal", "vertical"]
Ending = Literal["last-station", "never"]

Options: TypeAlias = tuple[int, int, tuple[int, float], bool]

ENDS_AT_ASSUMED_LENGTH = 3
MAX_EXTENT = 1e12
MOST_NAMED = 10
COLLAR = np.dtype([("position", "f8", 3), ("length", "f8"), ("azimuth", "f8"), ("dip", "f8"), ("row", "i8")])
STATION = np.dtype([("hole", "u8"), ("depth", "f8"), ("azimuth", "f8"), ("dip", "f8")])


def as_distance(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ArgumentTypeError(f"{name} must be a distance, not {kind_of(value)}")
    if not 0 < float(value) <= MAX_EXTENT:
        raise ArgumentError(f"{name} must be a distance above 0 and at most 1e12, not {value}")
    return float(value)


def as_enum(word: str | None, words: Any, name: str) -> int:
    return 0 if word is None else 1 + index_of_choice(word, get_args(words), name)


def options_of(
    dip_down: str | None, inclination_from: str | None, unknown_length: str | float | None, name_all: bool
) -> Options:
    if unknown_length is None or isinstance(unknown_length, str):
        ending = as_enum(unknown_length, Ending, "unknown_length, if it is no number,"), 0.0
    else:
        ending = ENDS_AT_ASSUMED_LENGTH, as_distance(unknown_length, "unknown_length")
    measured_from = as_enum(inclination_from, InclinationFrom, "inclination_from")
    return measured_from, as_enum(dip_down, DipSign, "dip_down"), ending, name_all


def heed(call: Callable[..., tuple[_core.Handle, str]], *arguments: Any) -> _core.Handle:
    """Gives a call's errors and warnings in the terms of Python."""
    try:
        handle, warnings = call(*arguments)
    except Error as error:
        raise type(error)(in_python_terms(str(error))) from None
    for message in filter(None, warnings.split("\n")):
        warn(in_python_terms(message))
    return handle


def xyz(points: NumPyArray, prefix: str = "") -> dict[str, NumPyArray]:
    return {prefix + axis: points[:, k].copy() for k, axis in enumerate("xyz")}


class Holes:
    """A copy of drill holes, which are followed by minimum curvature. x is east, y is north and z is up.

    `collars` has hole, x, y, z and perhaps length, azimuth and dip. `surveys` has hole, depth, azimuth and
    dip. Each is a DataFrame, a mapping of columns, a structured array or a Table, and is read as the command
    `isthmus holes` reads a file. The usual names of columns are known. Doubtful data gives a DataWarning.

    - `dip_down` is the sign of the dips that point down. By default it is the one sign that they have.
    - `inclination_from` is needed for a table that has inclinations and no dips.
    - `unknown_length` is where a hole with no length ends, which may be a length to assume.
    - `collar_columns` and `survey_columns` choose columns by name or by number from 1, as in
      `{"hole": "Bohrung", "length": None}`.
    - `name_all` makes warnings name every hole, and not just ten.

    Results are DataFrames if the collars were one, and else dicts of NumPy arrays.
    """

    def __init__(
        self,
        collars: Any,
        surveys: Any = None,
        *,
        dip_down: DipSign | None = None,
        inclination_from: InclinationFrom | None = None,
        unknown_length: Ending | float | None = None,
        collar_columns: ColumnChoice | None = None,
        survey_columns: ColumnChoice | None = None,
        name_all: bool = False,
    ) -> None:
        options = options_of(dip_down, inclination_from, unknown_length, name_all)
        choices = choice_text(collar_columns, "collar_columns"), choice_text(survey_columns, "survey_columns")
        first = Frame(collars, "collars", choices[0])
        second = None if surveys is None else Frame(surveys, "surveys", choices[1])
        self._read((first.form, choices[0]), None if second is None else (second.form, choices[1]), options)
        column, rows = _core.holes_describe(self._handle)[3], self._collars["row"]
        self._gives_frames = is_pandas(collars, "DataFrame")
        check_ids(first.cells[column], "ids")
        if self._gives_frames:
            self._ids = first.sources[column].array.take(rows)
        else:
            self._ids = first.cells[column][rows]
            if self._ids.dtype.hasobject and {type(each) for each in self._ids} == {int}:
                narrow = np.array(self._ids.tolist())
                self._ids = narrow if narrow.dtype.kind in "iu" else self._ids

    @classmethod
    def load(
        cls,
        collars: FilePath,
        surveys: FilePath | None = None,
        *,
        dip_down: DipSign | None = None,
        inclination_from: InclinationFrom | None = None,
        unknown_length: Ending | float | None = None,
        collar_columns: ColumnChoice | None = None,
        survey_columns: ColumnChoice | None = None,
        name_all: bool = False,
    ) -> Self:
        """Reads the two tables from text files. The ids are strings."""
        options = options_of(dip_down, inclination_from, unknown_length, name_all)
        choices = choice_text(collar_columns, "collar_columns"), choice_text(survey_columns, "survey_columns")
        stations = None if surveys is None else (as_path(surveys, "surveys"), choices[1])
        holes = cls.__new__(cls)
        holes._read((as_path(collars, "collars"), choices[0]), stations, options)
        holes._ids, holes._gives_frames = np.array(_core.holes_ids(holes._handle), object), False
        return holes

    def _read(self, collars: _forms.HoleTable, surveys: _forms.HoleTable | None, options: Options) -> None:
        self._handle = heed(_core.holes_load, collars, surveys, *options)
        _, self._station_count, self._down, _ = _core.holes_describe(self._handle)

    # What they are

    @cached_property
    def _collars(self) -> NumPyArray:
        collars = np.empty(len(self), COLLAR)
        _core.holes_read(self._handle, collars.ctypes.data, 0, 0)
        return collars

    def __len__(self) -> int:
        return _core.holes_describe(self._handle)[0]

    @property
    def ids(self) -> NumPyArray:
        """Each hole's id as the collars had it, in their order. A repeated collar counts once."""
        return np.array(self._ids)

    @property
    def lengths(self) -> NumPyArray:
        """The depth at which each hole is taken to end, which may be infinite."""
        return self._collars["length"].copy()

    @property
    def dip_down(self) -> DipSign | None:
        """The sign of the dips that point down, as it was stated or found. None if no dip has a sign."""
        signs: tuple[DipSign | None, ...] = (None, *get_args(DipSign))
        return signs[self._down]

    # Desurveying

    def _follow(self, indices: NumPyArray, depths: NumPyArray) -> NumPyArray:
        indices, depths = np.ascontiguousarray(indices, np.int64), np.ascontiguousarray(depths, np.float64)
        points = np.empty((len(depths), 3))
        _core.holes_positions(
            self._handle, indices.ctypes.data, depths.ctypes.data, len(depths), points.ctypes.data
        )
        return points

    def positions(self, ids: Any, depths: Any) -> NumPyArray:
        """The point on the arcs at each depth of a hole, with x, y and z along the last axis.

        `ids` and `depths` are broadcast against each other. An id is matched as a survey's is. An unknown
        hole, or a depth outside its hole, gives NaNs and a warning.
        """
        cells, along = as_cells(ids, "ids"), as_floats(on_host(depths, "depths"), "depths")
        try:
            shape = np.broadcast_shapes(cells.shape, along.shape)
        except ValueError:
            raise ArgumentError(f"ids has the shape {cells.shape}, but depths has {along.shape}") from None
        column, found = Column(None, cells.ravel(), "ids"), np.empty(cells.shape, np.int64)
        _core.holes_find(self._handle, found.size, found.ctypes.data, column.form)
        indices, along = np.broadcast_to(found, shape).ravel(), np.broadcast_to(along, shape).ravel()
        order = np.argsort(indices, kind="stable")[np.count_nonzero(indices < 0) :]
        points = np.full((len(indices), 3), np.nan)
        points[order] = self._follow(indices[order], along[order])
        warn_of_holes(cells[found < 0], "with no collar, whose positions are NaN")
        outside = indices[np.isnan(points[:, 0]) & (indices >= 0) & ~np.isnan(along)]
        warn_of_holes(
            self._ids[np.unique(outside)],
            "with a depth that is not from 0 to the length, whose position is NaN",
        )
        return points.reshape(*shape, 3)

    # Meshes

    def _ask(self, mesh: Mesh, gives_intervals: bool, tolerance: float, threads: int | None) -> Jagged:
        if not isinstance(mesh, Mesh):
            raise ArgumentTypeError(f"mesh must be an isthmus.Mesh, not {kind_of(mesh)}")
        settings = as_distance(tolerance, "tolerance"), as_threads(threads), mesh.location.device._handle
        rows = heed(_core.holes_query, self._handle, mesh._handle, gives_intervals, *settings, mesh._sharers)
        return Jagged.__new__(Jagged)._adopt(rows, None, ANY)

    def _table(self, rows: Jagged, mesh: Mesh, columns: dict[str, Any]) -> Any:
        columns = {"hole": self._ids[rows.row_indices]} | columns
        if len(mesh.surface_names) > 1:
            columns["surface"] = np.array(mesh.surface_names, object)[rows["surface"]]
        return import_module("pandas").DataFrame(columns) if self._gives_frames else columns

    def crossings(self, mesh: Mesh, *, tolerance: float = 0.001, threads: int | None = None) -> Any:
        """A row for each point where a hole meets the mesh: hole, depth, x, y, z, triangle and side.

        A mesh of several surfaces adds `surface`, with their names. `tolerance` is how far the chords that
        meet the mesh may lie from the arcs. The query runs where the mesh is.
        """
        rows = self._ask(mesh, False, tolerance, threads)
        columns = {"depth": rows["depth"].copy()} | xyz(rows["point"])
        return self._table(
            rows, mesh, columns | {key: rows[key].astype(np.int32) for key in ("triangle", "side")}
        )

    def intervals(self, mesh: Mesh, *, tolerance: float = 0.001, threads: int | None = None) -> Any:
        """A row for each stretch of a hole inside the closed mesh. The rest is as for `crossings`.

        It has hole, from, to and length; x, y and z of its middle; from_x to to_z; and from_triangle and
        to_triangle, which are -1 where the hole itself begins or ends inside.
        """
        rows = self._ask(mesh, True, tolerance, threads)
        (top, bottom), (entry, way_out) = rows["depth"].T.copy(), rows["triangle"].T.copy()
        columns = {"from": top, "to": bottom, "length": bottom - top}
        columns |= xyz(self._follow(rows.row_indices, (top + bottom) / 2))
        columns |= xyz(rows["from"], "from_") | xyz(rows["to"], "to_")
        return self._table(rows, mesh, columns | {"from_triangle": entry, "to_triangle": way_out})

    def __repr__(self) -> str:
        down = f", {self.dip_down} dips point down" if self.dip_down else ""
        return (
            f"<isthmus.Holes: {counted(len(self), 'hole')}, {counted(self._station_count, 'station')}{down}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        collars, stations = np.empty(len(self), COLLAR), np.empty(self._station_count, STATION)
        count = _core.holes_read(self._handle, collars.ctypes.data, stations.ctypes.data, len(stations))
        return {
            "ids": self._ids,
            "texts": _core.holes_ids(self._handle),
            "collars": collars,
            "stations": stations[:count],
            "station_count": self._station_count,
            "down": self._down,
            "gives_frames": self._gives_frames,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        collars, stations = (
            as_dense(np.asarray(state["collars"], COLLAR)),
            as_dense(np.asarray(state["stations"], STATION)),
        )
        texts = [text.encode() for text in state["texts"]]
        self._handle = _core.holes_restore(texts, collars.ctypes.data, stations.ctypes.data, len(stations))
        self._ids, self._gives_frames = state["ids"], state["gives_frames"]
        self._station_count, self._down = state["station_count"], state["down"]


def check_ids(ids: NumPyArray, name: str) -> None:
    """The library makes this check for float64, which is all that it sees."""
    if ids.dtype.kind == "f":
        is_shared = np.abs(ids) >= 2.0 ** (np.finfo(ids.dtype).nmant + 1)
        refuse_first(ids, is_shared, name, "a float so large that it may have lost digits; give it as text")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def warn_of_holes(ids: Any, reading: str) -> None:
    if names := list(
        dict.fromkeys(
            f"'{each.decode(errors='replace') if isinstance(each, bytes) else each}'" for each in ids
        )
    ):
        more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
        warn(f"{counted(len(names), 'hole')} {reading}: {', '.join(names[:MOST_NAMED])}{more}")
