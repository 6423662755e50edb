"""Printing, comparing, occupancy and trees."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isthmus

from .doubles import OnlyDLPack, cube, late, upload

HIT = isthmus.record("hit", [("energy", "f8"), ("position", "f4", 2), ("cell", "i2")])
HITS = np.array([(1.5, (1, 2), 7), (2.5, (3, 4), 8), (3.5, (5, 6), 9)], HIT)
ROWS = [{"energy": hit[0], "position": hit[1].tolist(), "cell": hit[2]} for hit in HITS.tolist()]


def dumped(data, **options):
    return json.loads(isthmus.dump(data, json=True, **options))


def test_a_dump_shows_each_field(device):
    text = isthmus.dump(isthmus.Array(HITS, preferred_device=device, label="hits"), first=1, count=1)
    assert text.startswith("hits: 1 of 3 items of hit in ")
    assert "[1] {energy: 2.5, position: [3" in text and "[2]" not in text


def test_every_container_and_array_dumps_its_values(device):
    table, numbers = isthmus.Table(HITS, preferred_device=device), np.arange(6).reshape(3, 2)
    for records in (
        table,
        isthmus.Array(HITS),
        upload(HITS, device),
        HITS.astype([(n, HIT[n]) for n in HIT.names]),
    ):
        assert dumped(records)["items"] == ROWS
    for array in (
        isthmus.Array(numbers, preferred_device=device),
        OnlyDLPack(upload(numbers, device)),
        numbers.tolist(),
    ):
        assert dumped(array)["items"] == numbers.tolist()
    assert dumped(upload(numbers, device)[::-1, ::-1])["items"] == numbers[::-1, ::-1].tolist()
    assert dumped(table["cell"])["items"] == [7, 8, 9]
    assert dumped(np.empty(0))["items"] == []
    assert dumped(np.array([b"ab", b"c"]))["items"] == ["ab", "c"]
    assert dumped(isthmus.Jagged([[1, 2], [], [3]], device=device))["rows"] == [[1, 2], [], [3]]
    assert dumped(isthmus.Image(numbers[None], preferred_device=device))["size"] == [2, 3, 1]


def test_a_dump_follows_the_arrays_stream(gpu):
    assert dumped(late(gpu, isthmus.Stream(gpu)))["items"] == [[0, 0, 0]] * 8


@given(changes=st.lists(st.booleans(), min_size=1, max_size=12))
def test_a_comparison_finds_what_numpy_finds(device, changes):
    a = np.arange(2.0 * len(changes)).reshape(-1, 2)
    b = a + np.outer(changes, [0, 0.25])
    found = isthmus.compare(isthmus.Array(a, preferred_device=device), b)
    assert (bool(found), found.differing_count) == (not any(changes), sum(changes))
    assert found.index == (changes.index(True) if any(changes) else None)
    assert isthmus.compare(upload(a, device), b, absolute_tolerance=0.25)


def test_empty_arrays_are_equal(device):
    assert isthmus.compare(np.ones((0, 3)), upload(np.ones((0, 3)), device))


def test_images_of_other_shapes_are_not_equal():
    with pytest.raises(isthmus.ArgumentError, match=r"a has \(2, 3, 4\), b has \(2, 4, 3\)"):
        isthmus.compare(isthmus.Image.zeros((2, 3, 4)), isthmus.Image.zeros((2, 4, 3)))


def test_containers_compare_across_layouts(device):
    changed = np.array(HITS.tolist(), [(name, HIT[name]) for name in HIT.names])
    changed["position"][1, 1] = 9
    table = isthmus.Table(HITS, preferred_device=device)
    found = isthmus.compare(table, changed, name="hits")
    assert (found.path, *map(float, found.values)) == ("hits[1].position[1]", 4, 9)
    assert found.path in str(found) and pickle.loads(pickle.dumps(found)) == found
    assert isthmus.compare(table, isthmus.Array(HITS)) and isthmus.compare(
        table["position"], HITS["position"]
    )
    assert isthmus.compare(HITS, np.array(HITS.tolist(), HIT.descr[:3]))
    voxels = np.arange(24).reshape(2, 3, 4)
    assert isthmus.compare(voxels, isthmus.Image(voxels, preferred_device=device))
    assert not isthmus.compare(isthmus.Jagged([[1], [2]], device=device), isthmus.Jagged([[1, 2], []]))


@pytest.mark.parametrize("shape", [(2,), (2, 1), (2, 3), (2, 3, 2)])
@pytest.mark.parametrize("dtype", ["i2", "S3"])
def test_an_array_equals_the_values_that_it_was_made_from(device, shape, dtype):
    values = np.arange(np.prod(shape)).reshape(shape).astype(dtype)[::-1]
    assert isthmus.compare(isthmus.Array(values, preferred_device=device), values)
    assert isthmus.compare(isthmus.Table({"a": values}, preferred_device=device), {"a": values})


def test_the_two_copies_of_a_placed_array_are_compared_as_they_are(gpu):
    array = isthmus.Array([1, 2, 3], preferred_device=gpu)
    np.asarray(array)
    assert isthmus.compare(array)
    array[1] = 5
    assert isthmus.compare(array).values == ("5", "2")
    assert dumped(array, copy=gpu)["items"] == [1, 2, 3]


@pytest.mark.parametrize(
    ("arrays", "words"),
    [(([1],), "b is missing"), (([1], [1.0]), "int64"), ((np.ones((2, 2, 3)), np.ones((2, 3, 2))), "shape")],
)
def test_what_cannot_be_compared_is_refused(arrays, words):
    with pytest.raises(isthmus.ArgumentError, match=words):
        isthmus.compare(*arrays)


def test_occupancy_needs_no_gpu():
    found = isthmus.occupancy(architecture="sm_90", block_size=256, registers=40)
    assert found.blocks_per_sm == 65536 // (256 * 40)
    assert (found.occupancy, found.limited_by, found.reason) == (0.75, ("registers",), None)
    assert isthmus.occupancy(architecture=9.0, block_size=2048).reason
    with pytest.raises(isthmus.UnavailableError):
        isthmus.occupancy("cpu")


def test_a_meshs_tree_is_measured_and_sound(device):
    found = isthmus.Mesh(*cube(), device=device).inspect_tree()
    assert (found["triangles"], found["damage"], found["device"]) == (12, None, isthmus.Device(device).name)


def test_profiler_ranges_nest_and_end_after_an_exception(monkeypatch):
    calls, push, pop = [], isthmus._core.profiler_push, isthmus._core.profiler_pop
    monkeypatch.setattr(isthmus._core, "profiler_push", lambda name: calls.append(name) or push(name))
    monkeypatch.setattr(isthmus._core, "profiler_pop", lambda: calls.append(None) or pop())
    with pytest.raises(KeyError), isthmus.profiler_range("outer %s"), isthmus.profiler_range("inner"):
        raise KeyError
    assert calls == ["outer %s", "inner", None, None]
