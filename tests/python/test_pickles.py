"""Pickles must open in later releases. first_release.pickle is `pickle.dumps(samples(), 4)` of the first one,
under NumPy 1.26, which cannot open NumPy 2's records. It stays as it is: a later class gets a new file."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest

import isthmus

from .doubles import cube

STORED = Path(__file__).with_name("first_release.pickle")
PAIR = [("a", "i4"), ("b", "i4")]


class PublicUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        if module.partition(".")[0] == "isthmus":
            assert module == "isthmus" and name.partition(".")[0] in isthmus.__all__ and "._" not in name
        return super().find_class(module, name)


def samples():
    hit = isthmus.record("hit", [("energy", "f8"), ("position", "f4", 3), ("name", "S2")])
    rows = np.array([(1.5, (1, 2, 3), "a"), (2.5, (4, 5, 6), "bc")], hit)
    table = isthmus.Table(rows, preferred_device="emu", label="hits")
    image = isthmus.Image(np.arange(2, dtype="f4").reshape(2, 1, 1), (1, 1, 4), (0, 0, -1))
    mesh = isthmus.Mesh(*cube(), "cpu", surfaces=["low"] * 6 + ["high"] * 6)
    line = [(0.25, 0.5, -1)], (0.25, 0.5, 7)
    return [
        isthmus.Array([[1, 2], [3, 4]], "i2"),
        table,
        table["position"],
        image,
        isthmus.Jagged([rows, []], device="emu"),
        isthmus.view(b"ab"),
        mesh,
        mesh.first_hit(*line, fields=["hit", "t"]),
        mesh.all_hits(*line, fields=["t", "side"]),
        mesh.intervals(*line),
        image.traverse(*line),
        isthmus.Where.INSIDE,
        isthmus.Device("emu"),
        isthmus.Location("host"),
        isthmus.DeviceCounters(*range(7)),
        isthmus.ResourceStats(*range(13)),
        isthmus.Resource("stats(host)"),
        isthmus.Resource.default("emu"),
        isthmus.Stream.default("emu"),
        isthmus.DataError("why"),
    ]


ATTRIBUTES = {
    isthmus.Mesh: ("vertices", "triangles", "surfaces", "surface_names", "preferred_device"),
    isthmus.FirstHits: ("hit", "t"),
    isthmus.Jagged: ("offsets", "values", "device"),
    isthmus.Image: ("spacing", "origin", "preferred_device", "label"),
    isthmus.Array | isthmus.Table: ("preferred_device", "label"),
    isthmus.View: ("writable", "memory"),
    isthmus.Resource: ("spec",),
    isthmus.DataError: ("args",),
}


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    names = next((names for kind, names in ATTRIBUTES.items() if isinstance(ours, kind)), ())
    for name in names:
        assert_same(getattr(ours, name), getattr(theirs, name))
    if hasattr(ours, "__array__"):
        np.testing.assert_array_equal(np.asarray(ours), np.asarray(theirs), strict=True)
    elif not names:
        assert ours == theirs


@pytest.mark.parametrize("is_stored", [True, False])
def test_a_pickle_opens_and_names_nothing_private(is_stored):
    made = samples()
    content = STORED.read_bytes() if is_stored else pickle.dumps(made, 4)
    for loaded, sample in zip(PublicUnpickler(io.BytesIO(content)).load(), made, strict=True):
        assert_same(loaded, sample)


@pytest.mark.parametrize(
    "make",
    [
        lambda: isthmus.Array(np.ones((1, 3))),
        lambda: isthmus.Image(np.ones((1, 2, 3))),
        lambda: isthmus.Jagged([np.ones((1, 3))]),
    ],
)
def test_values_that_do_not_fit_their_pickle_are_refused(make):
    whole = make()
    with pytest.raises(isthmus.ArgumentError, match="values must have the shape"):
        type(whole).__new__(type(whole)).__setstate__(whole.__getstate__() | {"values": np.ones(1)})


def tools():
    """first_release_tools.pickle holds these, and was made as the other was."""
    collars = {"hole": ["A"], "x": [1], "y": [2], "z": [3], "length": [5], "azimuth": [0], "dip": [-90]}
    source = """
    IST_ARGUMENTS(fill_arguments, (IST_SPAN(pair), pairs));
    IST_KERNEL(fill, fill_arguments, a, i) { ist_item(a.pairs, i).b = VALUE; }
    """
    module = isthmus.Module(source, "cpu", records={"pair": np.dtype(PAIR)}, defines={"VALUE": 7})
    params = isthmus.load(Path(__file__).parents[1] / "io/fixtures/version_1.npz")["matter"]
    comparison, occupancy = isthmus.compare([1, 2], [1, 3]), isthmus.occupancy(architecture=90, registers=40)
    return isthmus.Holes(collars), module["fill"].over(1), params, comparison, occupancy


@pytest.mark.parametrize("is_stored", [True, False])
def test_pickled_holes_launches_params_and_reports_open(is_stored):
    stored = STORED.with_name("first_release_tools.pickle")
    content = stored.read_bytes() if is_stored else pickle.dumps(tools(), 4)
    holes, launch, params, comparison, occupancy = PublicUnpickler(io.BytesIO(content)).load()
    assert holes.positions("A", 4).tolist() == [1, 2, -1]
    pairs = np.zeros(2, PAIR)
    launch(pairs)
    assert pairs.tolist() == [(0, 7), (0, 0)]
    assert params.names("elements") == ["hydrogen", None, "oxygène"]
    assert (comparison.differing_count, comparison.index, occupancy.blocks_per_sm) == (1, 1, 6)
