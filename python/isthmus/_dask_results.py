"""Lazy results of several arrays. Each is a Dask collection, which computes to the ordinary result."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from math import nan, prod
from operator import itemgetter
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from dask.base import DaskMethodsMixin
from dask.core import flatten
from dask.highlevelgraph import HighLevelGraph

from ._caching import cached_property
from ._errors import ArgumentTypeError
from ._frames import as_frame
from ._hits import FirstHits
from ._jagged import Jagged
from ._layout import DType, NumPyArray

Rows: TypeAlias = tuple[NumPyArray, NumPyArray]  # a chunk's sizes and values, on the host


class Compound(DaskMethodsMixin):  # type: ignore[misc]
    """It is optimized as an array is, and so together with any arrays that it shares tasks with."""

    __dask_scheduler__ = staticmethod(da.Array.__dask_scheduler__)

    @property
    def __dask_optimize__(self) -> Any:
        return da.Array.__dask_optimize__

    def _arrays(self) -> list[Any]:
        raise NotImplementedError

    def __dask_graph__(self) -> Any:
        return HighLevelGraph.merge(*(array.__dask_graph__() for array in self._arrays()))

    def __dask_layers__(self) -> tuple[str, ...]:
        return tuple(layer for array in self._arrays() for layer in array.__dask_layers__())

    def __dask_keys__(self) -> list[Any]:
        return [array.__dask_keys__() for array in self._arrays()]

    def __dask_tokenize__(self) -> tuple[str, ...]:
        return type(self).__name__, *(array.name for array in self._arrays())

    def _rebuilt(self, graph: Any, options: dict[str, Any]) -> list[Any]:
        ways = [array.__dask_postpersist__() for array in self._arrays()]
        return [rebuild(graph, *arguments, **options) for rebuild, arguments in ways]

    def to_pandas(self) -> Any:
        """Computes it, as a DataFrame."""
        return self.compute().to_pandas()


class LazyFirstHits(Compound, FirstHits):
    """FirstHits whose fields are Dask arrays."""

    def _arrays(self) -> list[Any]:
        return list(vars(self).values())

    def __dask_postcompute__(self) -> tuple[Callable[..., FirstHits], tuple[()]]:
        return partial(
            join_hits, {name: each.__dask_postcompute__() for name, each in vars(self).items()}
        ), ()

    def __dask_postpersist__(self) -> tuple[Callable[..., "LazyFirstHits"], tuple[()]]:
        return self._rebuild, ()

    def _rebuild(self, graph: Any, **options: Any) -> "LazyFirstHits":
        return LazyFirstHits(**dict(zip(self.keys(), self._rebuilt(graph, options), strict=True)))

    def __repr__(self) -> str:
        return f"<lazy isthmus.FirstHits {self.shape}: {', '.join(self.keys())}>"


def join_hits(ways: dict[str, Any], results: list[Any]) -> FirstHits:
    fields = zip(ways.items(), results, strict=True)
    return FirstHits(**{name: join(blocks, *arguments) for (name, (join, arguments)), blocks in fields})


class LazyJagged(Compound):
    """A jagged vector whose `sizes`, `offsets`, `row_indices`, `values` and fields are Dask arrays.

    Each has a chunk for each chunk of segments. How many items there are is unknown until they are computed.
    """

    def __init__(self, kind: type[Jagged], dtype: DType, blocks: Any) -> None:
        """Each block of `blocks` is the Rows of one run of segments."""
        self._kind, self.dtype, self._blocks = kind, dtype, blocks
        self._keys = list(flatten(blocks.__dask_keys__()))
        self._counts = tuple(prod(blocks.chunks[a][k] for a, k in enumerate(key[1:])) for key in self._keys)

    def _arrays(self) -> list[Any]:
        return [self._blocks]

    def __dask_postcompute__(self) -> tuple[Callable[..., Jagged], tuple[()]]:
        return partial(join_rows, self._kind, self.dtype), ()

    def __dask_postpersist__(self) -> tuple[Callable[..., "LazyJagged"], tuple[()]]:
        return self._rebuild, ()

    def _rebuild(self, graph: Any, **options: Any) -> "LazyJagged":
        return LazyJagged(self._kind, self.dtype, *self._rebuilt(graph, options))

    def _array(self, label: str, function: Any, dtype: DType, counts: Any = None, starts: Any = None) -> Any:
        """Its chunks are `function(rows)`, or `function(rows, start)`. They have `counts` items."""
        name, sources = f"{label}-{self._blocks.name}", [self._blocks] + ([] if starts is None else [starts])
        tasks = {
            (name, k, *(0 for _ in dtype.shape)): (function, key, *((each.name, k) for each in sources[1:]))
            for k, key in enumerate(self._keys)
        }
        chunks = (counts or (nan,) * len(tasks), *((length,) for length in dtype.shape))
        graph = HighLevelGraph.from_collections(name, tasks, sources)
        return da.Array(graph, name, chunks, meta=np.empty((0,) * len(chunks), dtype.base))

    def _starts(self, label: str, count: Callable[[Rows], NumPyArray]) -> Any:
        """For each chunk, the sum of `count` over those before it."""
        counts = self._array(label, count, np.dtype(np.int64), (1,) * len(self._keys))
        return counts.rechunk(-1).map_blocks(sums_before, dtype=np.int64).rechunk(1)

    @cached_property
    def sizes(self) -> Any:
        """The number of items in each row."""
        return self._array("sizes", itemgetter(0), np.dtype(np.int64), self._counts)

    @cached_property
    def values(self) -> Any:
        """The items of all rows, end to end."""
        return self._array("values", itemgetter(1), self.dtype)

    @cached_property
    def offsets(self) -> Any:
        """Where each row begins, and the last one ends."""
        starts = self._starts("item-counts", count_items)
        ends = self._array("ends", ends_of, np.dtype(np.int64), self._counts, starts)
        return da.concatenate([da.zeros(1, dtype=np.int64), ends])

    @cached_property
    def row_indices(self) -> Any:
        """The row of each item."""
        if np.isnan(sum(self._counts)):
            starts = self._starts("row-counts", count_rows)
        else:  # no chunk then waits for another
            starts = da.from_array(sums_before(np.array(self._counts, np.int64)), 1)
        return self._array("row-indices", indices_of, np.dtype(np.int64), None, starts)

    def __getitem__(self, name: str) -> Any:
        """A field of all items."""
        if not isinstance(name, str):
            raise ArgumentTypeError("a lazy jagged vector takes a field's name; compute() it to take rows")
        if name not in (fields := self.dtype.names or ()):
            raise KeyError(f"there is no field {name!r}; the fields are {', '.join(fields)}")
        return self._array(f"field-{name}", partial(field_of, name), self.dtype[name])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "dtype":
            raise AttributeError(name)
        if name not in (fields := self.dtype.names or ()):
            raise AttributeError(
                f"{self._kind.__name__} has no attribute {name!r}; its fields are {', '.join(fields)}"
            )
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(self.dtype.names or ())]

    def to_dask_dataframe(self) -> Any:
        """The lines of to_pandas(), with a partition for each chunk."""
        meta = frame_of(np.empty(0, self.dtype), np.empty(0, np.int64))
        frames = da.blockwise(
            frame_of,
            "i",
            self.values,
            "i",
            self.row_indices,
            "i",
            align_arrays=False,
            meta=np.empty(0, object),
        )
        return import_module("dask.dataframe").from_delayed(list(frames.to_delayed(False)), meta)

    def __repr__(self) -> str:
        rows = f"{sum(self._counts)} rows in {len(self._keys)} chunks"
        return f"<lazy isthmus.{self._kind.__name__}: {rows}, of {', '.join(self.dtype.names or ())}>"


def sums_before(counts: NumPyArray) -> NumPyArray:
    return np.asarray(np.cumsum(counts) - counts)


def count_rows(rows: Rows) -> NumPyArray:
    return np.array([len(rows[0])], np.int64)


def count_items(rows: Rows) -> NumPyArray:
    return np.array([len(rows[1])], np.int64)


def ends_of(rows: Rows, first_item: NumPyArray) -> NumPyArray:
    return np.asarray(np.cumsum(rows[0]) + first_item)


def indices_of(rows: Rows, first_row: NumPyArray) -> NumPyArray:
    return np.repeat(np.arange(len(rows[0])) + first_row, rows[0])


def field_of(name: str, rows: Rows) -> NumPyArray:
    """A copy, so that the other fields can be freed."""
    return rows[1][name].copy()


def frame_of(values: NumPyArray, row_indices: NumPyArray) -> Any:
    frame = as_frame({name: values[name] for name in values.dtype.names or ()})
    return frame.set_axis(row_indices).rename_axis("row")


def join_rows(kind: type[Jagged], dtype: DType, results: list[Any]) -> Jagged:
    sizes, values = zip(*flatten(results), strict=True)
    return kind.from_offsets(np.cumsum(np.concatenate([[0], *sizes])), np.concatenate(values), dtype)
