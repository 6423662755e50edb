"""Lazy queries of Dask arrays on Dask's local schedulers, against the ordinary calls."""

import gc
import multiprocessing
import pickle
import weakref
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import isthmus
from isthmus import _core

from .doubles import cube, run_script
from .lazy_scenes import (
    POINT_QUERIES,
    SEGMENT_QUERIES,
    assert_same,
    da,
    dask,
    make_image,
    random_points,
    read_counts,
    start_counting,
)


@pytest.fixture(autouse=True)
def threaded():
    with dask.config.set(scheduler="threads"):
        yield


@pytest.fixture
def mesh():
    return isthmus.Mesh(*cube(), "cpu")


@pytest.fixture
def queries(monkeypatch):
    """The number of threads that each query with any segments was given."""
    seen = []

    def count(name):
        original = getattr(_core, name)

        def counted(query, *arguments):
            if query[1][2]:
                seen.append(query[4])
            return original(query, *arguments)

        monkeypatch.setattr(_core, name, counted)

    count("mesh_intersect")
    count("mesh_intersect_all")
    return seen


def refuse(block):
    raise AssertionError("a chunk was computed")


def untouchable(shape, dtype="f8"):
    return da.zeros(shape, dtype=dtype, chunks=2).map_blocks(refuse, meta=np.empty(0, dtype))


def of_unknown_sizes(array, is_kept, chunk):
    return da.from_array(array, (chunk, *array.shape[1:]))[da.from_array(is_kept, chunk)]


def test_every_query_equals_the_ordinary_one(device):
    mesh, image = isthmus.Mesh(*cube(), device), make_image(device)
    start, end = random_points(1, 60), random_points(2, 60).astype("f4")
    lazy = da.from_array(start, (25, 2)), da.from_array(end, (40, 3))
    for name in SEGMENT_QUERIES:
        query = getattr(mesh, name)
        assert_same(query(*lazy), query(start, end))
        assert_same(query(lazy[0], direction=(0, 0, 1)), query(start, direction=(0, 0, 1)))
    for name in POINT_QUERIES:
        assert_same(getattr(mesh, name)(lazy[0]), getattr(mesh, name)(start))
    assert_same(image.project(*lazy), image.project(start, end))
    assert_same(image.traverse(*lazy), image.traverse(start, end))


def test_options_reach_the_chunks(mesh):
    start, end = np.array([[0.5, 0.25, 0], [0.5, 0.25, -1]]), (0.5, 0.25, 1)
    assert mesh.count_hits(da.from_array(start, 1), end, open_ends=True).compute().tolist() == [0, 1]
    for query in mesh.first_hit, mesh.all_hits:
        lazy = query(da.from_array(start, 1), end, fields=iter(["t"]), open_ends=True)
        assert_same(lazy, query(start, end, fields="t", open_ends=True))


# The shape and the chunks of the starts and of the ends. No chunks stand for a NumPy array.
LAYOUTS = {
    "with numpy": ((20,), (7, 3), (20,), None),
    "one start": ((), None, (20,), (7, 1)),
    "one lazy start": ((), (2,), (20,), None),
    "one segment": ((), (3,), (), None),
    "empty chunks": ((9,), ((0, 4, 0, 5, 0), 3), (9,), None),
    "unequal empty chunks": ((9,), ((0, 4, 0, 5), 3), (9,), ((2, 7, 0), (1, 0, 2))),
    "one start among empty chunks": ((1,), ((0, 1, 0), 3), (9,), (4, 3)),
    "no segments": ((0,), ((0, 0), 3), (0,), (1, 3)),
    "an empty grid": ((4, 0), (2, 1, 3), (), None),
    "a grid": ((5, 6), (2, 4, 3), (5, 6), (3, 3, 2)),
    "every pair": ((4, 1), (3, 1, 3), (5,), (2, 3)),
    "every pair with numpy": ((4, 1), None, (5,), (2, 3)),
    "three axes": ((2, 3, 4), (1, 2, 3, 3), (3, 1), None),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_chunks_and_broadcasts_serve(mesh, layout):
    shapes, chunks = LAYOUTS[layout][::2], LAYOUTS[layout][1::2]
    arrays = [random_points(seed, *shape) for seed, shape in enumerate(shapes)]
    lazy = [da.from_array(array, cuts) if cuts else array for array, cuts in zip(arrays, chunks, strict=True)]
    for query in mesh.count_hits, mesh.first_hit, mesh.all_hits:
        assert_same(query(*lazy), query(*arrays))
    image = make_image()
    weights = np.random.default_rng(3).random(np.broadcast_shapes(*shapes))
    summed = image.back_project(da.from_array(weights, 3), *lazy)
    image.back_project(weights, *arrays)
    np.testing.assert_allclose(summed.compute(), image, rtol=1e-13)


@pytest.mark.parametrize("inner", [(), (2,)])
def test_chunks_of_unknown_sizes_serve(mesh, inner):
    start, end = random_points(1, 30, *inner), random_points(2, 30, *inner)
    is_kept = (np.arange(30) % 3 > 0) & (np.arange(30) // 10 != 1)
    lazy = [of_unknown_sizes(each, is_kept, 10).rechunk({1: 1}) for each in (start, end)]
    for query in mesh.intersects, mesh.first_hit, mesh.all_hits:
        assert_same(query(*lazy), query(start[is_kept], end[is_kept]))
    assert_same(mesh.intervals(lazy[0], (0.5, 0.5, 0.5)), mesh.intervals(start[is_kept], (0.5, 0.5, 0.5)))
    image = make_image()
    summed = image.back_project(image.project(*lazy), *lazy)
    image.back_project(image.project(start[is_kept], end[is_kept]), start[is_kept], end[is_kept])
    np.testing.assert_allclose(summed.compute(), image, rtol=1e-13)


def test_chunks_of_unknown_sizes_are_never_paired_wrongly(mesh):
    points = random_points(1, 8)
    all_kept = of_unknown_sizes(points, np.ones(8, bool), 4)
    for other in points, da.from_array(points, 4), of_unknown_sizes(points, np.ones(8, bool), 2):
        with pytest.raises(isthmus.ArgumentError, match=r"start has chunks of unknown sizes.*compute_chunk"):
            mesh.intersects(all_kept, other)
    with pytest.raises(isthmus.ArgumentError, match="start has 4, and end has 1"):
        mesh.intersects(all_kept, of_unknown_sizes(points, np.arange(8) % 4 == 0, 4)).compute()


def test_tables_give_their_columns(mesh):
    pandas, frames = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe")
    points = random_points(1, 30)
    table = pandas.DataFrame({"name": "a", "Z": points[:, 2], "x": points[:, 0], "y": points[:, 1]})
    frame, expected = frames.from_pandas(table, 3), mesh.locate(points)
    assert_same(mesh.locate(frame), expected)
    assert_same(mesh.locate(frame[frame.x > 0.5]), expected[points[:, 0] > 0.5])
    assert_same(mesh.locate(frame[["x", "y", "Z"]].to_dask_array()), expected)
    assert_same(mesh.locate({"z": frame.Z, "y": frame.y, "x": frame.x}), expected)
    assert_same(mesh.locate({"x": da.from_array(points[:, 0], 7), "y": points[:, 1], "z": table.Z}), expected)
    assert_same(mesh.locate(da.from_array(table[["Z", "x", "y"]].to_records(index=False), 7)), expected)
    with pytest.raises(isthmus.DataError, match="which no float64 equals"):
        mesh.locate(frame.assign(x=2**53 + 1)).compute()
    hits = mesh.all_hits(frame, (0.5, 0.5, 3))
    wanted = mesh.all_hits(points, (0.5, 0.5, 3)).to_pandas()
    pandas.testing.assert_frame_equal(hits.to_dask_dataframe().compute(), wanted)
    pandas.testing.assert_frame_equal(hits.to_pandas(), wanted)


def test_nothing_is_computed_until_asked(mesh):
    points, image = untouchable((4, 5, 3)), make_image()
    first, hits = mesh.first_hit(points, points), mesh.all_hits(points, points)
    assert repr(first).startswith("<lazy isthmus.FirstHits (4, 5): hit, t")
    assert repr(hits).startswith("<lazy isthmus.AllHits: 20 rows")
    assert (first.point.shape, hits.offsets.shape, hits.row_indices.dtype) == ((4, 5, 3), (21,), np.int64)
    assert mesh.contains(points).shape == image.project(points, points).shape == (4, 5)
    assert image.traverse(points, points).sizes.shape == (20,)
    assert image.back_project(untouchable(5), points, points).shape == image.shape


@pytest.mark.parametrize(
    "call",
    [
        lambda mesh, array: mesh.intersects(array((4, 2)), (0, 0, 0)),
        lambda mesh, array: mesh.intersects(array((3, 4)), (0, 0, 0)),
        lambda mesh, array: mesh.intersects(array((4, 3)), np.zeros((5, 3))),
        lambda mesh, array: mesh.intersects(array((4, 3), "c8"), (0, 0, 0)),
        lambda mesh, array: mesh.intersects(array((4, 3))),
        lambda mesh, array: mesh.intersects(None, array((4, 3))),
        lambda mesh, array: mesh.intersects(array((4, 3)), (0, 0, 0), threads=-1),
        lambda mesh, array: mesh.first_hit(array((4, 3)), (0, 0, 0), fields="side"),
        lambda mesh, array: mesh.contains({"x": array(4), "y": array(4), "z": array(1)}),
        lambda mesh, array: mesh.contains({"x": array(4), "y": array(4)}),
        lambda mesh, array: isthmus.Mesh(mesh.vertices, mesh.triangles[1:]).contains(array((4, 3))),
        lambda mesh, array: isthmus.Mesh(mesh.vertices, mesh.triangles[1:]).intervals(array(3), array(3)),
        lambda mesh, array: isthmus.Image(np.ones((2, 2, 2), "i4")).project(array(3), array(3)),
        lambda mesh, array: make_image().back_project(array(5), array((4, 3)), (0, 0, 0)),
        lambda mesh, array: make_image().back_project(array(5), (1, 1, 1), (0, 0, 0)),
        lambda mesh, array: make_image().back_project(array(4, "?"), array((4, 3)), (0, 0, 0)),
    ],
)
def test_a_wrong_call_fails_at_once_with_the_usual_message(mesh, call):
    with pytest.raises(isthmus.Error) as usual:
        call(mesh, np.zeros)
    with pytest.raises(type(usual.value)) as lazy:
        call(mesh, untouchable)
    assert str(lazy.value) == str(usual.value)


def test_what_cannot_be_lazy_is_refused(mesh):
    with pytest.raises(isthmus.ArgumentError, match="stream cannot be given"):
        mesh.contains(untouchable((4, 3)), stream=isthmus.Stream("cpu"))
    with pytest.raises(isthmus.ArgumentTypeError, match="points must be an array, not Delayed"):
        mesh.contains(dask.delayed(np.zeros)((4, 3)))
    with pytest.raises(isthmus.ArgumentTypeError, match="to take rows"):
        mesh.all_hits(untouchable((4, 3)), (0, 0, 0))[0]


def test_all_fields_cost_one_query_of_one_thread_for_each_chunk(mesh, queries):
    start = da.from_array(random_points(1, 30), (10, 3))
    first, hits = mesh.first_hit(start, (0, 0, 0)), mesh.all_hits(start, (0, 0, 0))
    for wanted in [first], [first.t, first.point + 1], [first, first.t.sum()], [hits, hits.t, hits.offsets]:
        queries.clear()
        dask.compute(*wanted)
        assert queries == [1, 1, 1]
    queries.clear()
    mesh.intersects(start, (0, 0, 0), threads=2).compute()
    assert queries == [2, 2, 2]


def test_compound_results_persist_and_pickle(mesh, queries):
    start = random_points(1, 30)
    for query in mesh.first_hit, mesh.all_hits:
        lazy, expected = query(da.from_array(start, (10, 3)), (0, 0, 0)), query(start, (0, 0, 0))
        assert_same(pickle.loads(pickle.dumps(lazy)), expected)
        assert_same(dask.optimize(lazy)[0], expected)
        assert_same(dask.delayed(lambda hits: hits.t)(lazy).compute(), expected.t)
        persisted = lazy.persist()
        queries.clear()
        assert_same(persisted, expected)
        assert queries == []


def test_keys_follow_the_data_and_results_keep_the_data_of_the_call():
    start, end, image = da.from_array(random_points(1, 8), 4), random_points(2, 8), make_image()

    def names():
        return image.project(start, end).name, image.back_project(1, start, end).name

    before, lazy, expected = names(), image.project(start, end), image.project(start.compute(), end)
    seen = set(before)
    assert names() == before
    image[0, 0, 0] = 7
    seen.update(names())
    image.spacing = 0.5
    seen.update(names())
    end[0] = 9
    seen.update(names())
    assert len(seen) == 8
    assert_same(lazy, expected)
    meshes = [isthmus.Mesh(*cube(high=high), name) for high, name in [(1, "cpu"), (2, "cpu"), (1, "emu")]]
    results = [mesh.intersects(start, end, open_ends=is_open) for mesh in meshes for is_open in (False, True)]
    assert len({result.name for result in results}) == 6


def test_keys_are_the_same_in_another_process_and_importing_isthmus_leaves_dask_alone(mesh):
    script = """
import sys, isthmus
from python.doubles import cube
mesh = isthmus.Mesh(*cube(), "cpu")
mesh.contains([0, 0, 0])
assert "dask" not in sys.modules
import dask.array as da
print(mesh.first_hit(da.ones((4, 3), chunks=2), (0, 0, 0)).t.name)
"""
    assert run_script(script).strip() == mesh.first_hit(da.ones((4, 3), chunks=2), (0, 0, 0)).t.name


def test_threads_use_the_mesh_itself_and_do_not_keep_it(monkeypatch):
    mesh = isthmus.Mesh(*cube(high=3))
    monkeypatch.delattr(_core, "mesh_create")
    lazy, reference = mesh.contains(da.ones((4, 3), chunks=2)), weakref.ref(mesh)
    del mesh
    assert lazy.compute().all()
    del lazy
    gc.collect()
    assert reference() is None


def test_a_back_projection_gives_a_channel_and_leaves_the_image(device):
    values = {"mass": np.ones((4, 4, 4), "f4"), "other": np.zeros((4, 4, 4))}
    image = isthmus.Image(values, 0.25, preferred_device=device)
    start, end, weights = random_points(1, 90), random_points(2, 90), np.arange(90)
    summed = image.back_project(da.from_array(weights, 5), start, end, channel="mass")
    found = summed.compute()
    assert summed.dtype == found.dtype == np.float32 and (np.asarray(image["mass"]) == 1).all()
    assert image.back_project(weights, start, end, channel="mass") is None
    np.testing.assert_allclose(found, image["mass"], rtol=1e-5)
    lazy = image.project(da.from_array(start, 40), end, channel="mass")
    assert_same(lazy, image.project(start, end, channel="mass"))


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


def test_a_process_of_the_process_scheduler_builds_the_mesh_once(device, pool):
    mesh, image, start = isthmus.Mesh(*cube(), device), make_image(device), random_points(1, 40)
    calls = mesh.first_hit, mesh.all_hits, image.project
    lazy = [call(da.from_array(start, (10, 3)), (0, 0, 0)) for call in calls]
    pool.submit(start_counting).result()
    for found, call in zip(dask.compute(*lazy, scheduler="processes", pool=pool), calls, strict=True):
        assert_same(found, call(start, (0, 0, 0)))
    assert pool.submit(read_counts).result()["built"] == 1


def test_chunks_of_cupy_give_chunks_of_cupy(request):
    if "cuda" not in request.config.getoption("devices"):
        pytest.skip("--devices does not name cuda")
    cupy = pytest.importorskip("cupy")
    mesh, start = isthmus.Mesh(*cube(), "cuda"), random_points(1, 40)
    lazy = da.from_array(start, (10, 3)).map_blocks(cupy.asarray, meta=cupy.empty((0, 0)))
    points = mesh.first_hit(lazy, (0, 0, 0)).point
    assert type(points._meta) is type(points.compute()) is cupy.ndarray
    np.testing.assert_array_equal(points.compute().get(), mesh.first_hit(start, (0, 0, 0)).point)
    assert_same(mesh.all_hits(lazy, (0, 0, 0)), mesh.all_hits(start, (0, 0, 0)))
