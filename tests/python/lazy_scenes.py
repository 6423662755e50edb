"""What the tests of Dask share. Importing it skips them where Dask is missing."""

from collections import Counter
from importlib import import_module

import numpy as np
import pytest

import isthmus
from isthmus import _core

REASON = "Dask is not installed; it comes with isthmus[dask]"
dask = pytest.importorskip("dask", reason=REASON)
da = pytest.importorskip("dask.array", reason=REASON)
parcels = import_module("isthmus._dask_parcels")

SEGMENT_QUERIES = "intersects", "count_hits", "first_hit", "all_hits", "intervals"
POINT_QUERIES = "contains", "locate", "find_solid"

counts = Counter()  # of a worker


def random_points(seed, *shape):
    """In and around the unit cube."""
    return np.random.default_rng(seed).uniform(-0.5, 1.5, (*shape, 3))


def make_image(device="cpu"):
    values = np.random.default_rng(0).random((3, 4, 5))
    return isthmus.Image(values, (0.25, 0.25, 0.5), (-0.1, 0, 0), preferred_device=device)


def arrays_of(result, expected):
    if isinstance(expected, isthmus.FirstHits):
        return dict(result)
    if isinstance(expected, isthmus.Jagged):
        names = "offsets", "sizes", "row_indices", "values", *expected.dtype.names
        return {name: getattr(result, name) for name in names}
    return {"result": result}


def assert_same(result, expected):
    """To the bit: as a whole, array by array, and in what a lazy array says of itself beforehand."""
    wanted, declared = arrays_of(expected, expected), arrays_of(result, expected)
    whole, parts = dask.compute(result, declared)
    assert np.ndim(expected) == 0 if isinstance(expected, np.generic) else type(whole) is type(expected)
    for found in parts, arrays_of(whole, expected):
        assert list(found) == list(wanted)
        for name, array in wanted.items():
            assert found[name].dtype == declared[name].dtype == array.dtype, name
            assert found[name].shape == array.shape, name
            assert all(np.isnan(a) or a == b for a, b in zip(declared[name].shape, array.shape, strict=True))
            np.testing.assert_array_equal(found[name], array, name)


def start_counting():
    """In a worker: how often a mesh arrives, and how often one is built."""

    def count(owner, name, label):
        def counted(*arguments):
            counts[label] += 1
            return original(*arguments)

        original = getattr(owner, name)
        setattr(owner, name, counted)

    if not counts:
        count(parcels.Parcel, "__setstate__", "received")
        count(_core, "mesh_create", "built")
    counts.clear()
    counts.update(received=0, built=0)


def read_counts():
    return dict(counts)
