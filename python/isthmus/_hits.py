"""The answers of mesh queries."""

from collections.abc import Iterable
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ._arguments import index_of_choice, kind_of
from ._errors import ArgumentError, ArgumentTypeError
from ._frames import as_frame
from ._jagged import Jagged
from ._layout import DType
from ._values import on_host

# In the order in which a record needs no padding.
CONTACT_FIELDS: dict[str, DType] = {
    "t": np.dtype(np.float64),
    "distance": np.dtype(np.float64),
    "point": np.dtype((np.float64, (3,))),
    "u": np.dtype(np.float64),
    "v": np.dtype(np.float64),
    "normal": np.dtype((np.float64, (3,))),
    "triangle": np.dtype(np.int32),
    "surface": np.dtype(np.int32),
}
FIRST_FIELDS = {"hit": np.dtype(np.bool_)} | CONTACT_FIELDS
ALL_FIELDS = CONTACT_FIELDS | {"side": np.dtype(np.int64)}


def choose_fields(fields: str | Iterable[str] | None, known: dict[str, DType]) -> dict[str, DType]:
    if fields is None:
        return known
    names = [fields] if isinstance(fields, str) or not isinstance(fields, Iterable) else list(fields)
    for name in names:
        index_of_choice(name, list(known), "each of fields")
    if not names:
        raise ArgumentError("fields must name at least one")
    return {name: dtype for name, dtype in known.items() if name in names}


class Where(IntEnum):
    """What Mesh.locate says of a point."""

    OUTSIDE = 0
    INSIDE = 1
    SURFACE = 2


class ContactFields:
    triangle: Any
    t: Any
    distance: Any
    point: Any
    u: Any
    v: Any
    normal: Any
    surface: Any


class FirstHits(ContactFields):
    """An array for each field, with an item for each segment. A miss has indices of -1 and floats of NaN.

    - `hit`: whether there is a contact.
    - `triangle`: its index; of several at one point, the lowest.
    - `t`: the fraction of the segment, or for a ray the multiple of its direction.
    - `distance`: from the start.
    - `point`, `u` and `v`: the point is (1 - u - v) v0 + u v1 + v v2, with x, y and z along the last axis.
    - `normal`: the triangle's unit normal, along (v1 - v0) x (v2 - v0).
    - `surface`: an index into Mesh.surface_names.
    """

    hit: Any

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    def __getitem__(self, name: str) -> Any:
        if not isinstance(name, str):
            advice = "index a field, as in hits.point[hits.hit]"
            raise ArgumentTypeError(f"FirstHits take a field's name, not {kind_of(name)}; {advice}")
        if name not in vars(self):
            raise KeyError(self._why_absent(name))
        return vars(self)[name]

    def __contains__(self, name: object) -> bool:
        return name in vars(self)

    def __iter__(self) -> NoReturn:
        """`t, point = hits` would otherwise give two names, as a dict does."""
        raise ArgumentTypeError(
            f"FirstHits cannot be iterated or unpacked; take a field: {', '.join(vars(self))}"
        )

    if not TYPE_CHECKING:  # a checker would take any name

        def __getattr__(self, name: str) -> Any:
            raise AttributeError(self._why_absent(name))

    def _why_absent(self, name: str) -> str:
        cause = "was not among the fields that were asked for" if name in FIRST_FIELDS else "is no field"
        return f"{name!r} {cause}; these hits have {', '.join(vars(self))}"

    def keys(self) -> tuple[str, ...]:
        """The fields, so that dict(hits) maps their names to their arrays."""
        return tuple(vars(self))

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the segments."""
        name, array = next(iter(vars(self).items()))
        return tuple(array.shape[: -1 if FIRST_FIELDS[name].shape else None])

    def __bool__(self) -> NoReturn:
        raise ArgumentTypeError("FirstHits have no truth value; `hit` says which segments have a contact")

    def to_pandas(self) -> Any:
        """A copy as a DataFrame, with a line for each segment."""
        fields = vars(self).items()
        return as_frame(
            {name: on_host(each, name).reshape(-1, *FIRST_FIELDS[name].shape) for name, each in fields}
        )

    def __repr__(self) -> str:
        return f"<isthmus.FirstHits {self.shape}: {', '.join(vars(self))}>"


class AllHits(Jagged, ContactFields):
    """A row for each segment, with its distinct contacts, nearest first.

    The fields are those of FirstHits, but for `hit`. There is also `side`: 1 where the segment runs along the
    normal of every triangle there, -1 against them all, and else 0.
    """

    side: Any


class Intervals(Jagged):
    """A row for each segment, with its stretches inside solids.

    - `t`, `distance` and `triangle`: pairs for where one begins and ends, as in FirstHits. The triangle is -1
      at the segment's own start or end, unless it has a contact there.
    - `surface`: the solid, as the lowest index of its surfaces.
    """

    t: Any
    distance: Any
    triangle: Any
    surface: Any
