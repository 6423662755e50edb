"""Mesh and voxel queries, against rational arithmetic, for inputs as people have them."""

import pickle
import threading
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as nps

import isthmus
from geometry import rational
from isthmus import _batch, _libraries

from .doubles import OnlyCudaArray, OnlyDLPack, cube, late, run_script, upload

# A coarse lattice meets edges, vertices and planes often.
LATTICE = st.integers(-2, 2)
SCALES = st.sampled_from([(1.0, 0.0), (0.1, 0.0), (1 / 3, 7497890.2), (1e-200, 0.0), (1e30, 0.0)])


def points(count, elements=LATTICE):
    return nps.arrays(np.float64, (count, 3), elements=elements, fill=st.nothing())


@given(
    points(6), points(8), points(8), SCALES, st.booleans(), st.booleans(), st.randoms(use_true_random=False)
)
def test_segments_and_rays_equal_rational_arithmetic(
    device, corners, start, end, scale, open_ends, are_rays, random
):
    triangles = np.array([random.sample(range(6), 3) for _ in range(6)])
    vertices, start = corners * scale[0] + scale[1], start * scale[0] + scale[1]
    end = end * scale[0] + (0 if are_rays else scale[1])
    truth = rational.contacts(vertices, triangles, np.hstack([start, end]), None, open_ends, are_rays)
    mesh = isthmus.Mesh(vertices, triangles, device)
    options = {"direction" if are_rays else "end": end, "open_ends": open_ends}
    assert mesh.intersects(start, **options).tolist() == [bool(row) for row in truth]
    assert mesh.count_hits(start, **options).tolist() == [len(row) for row in truth]
    assert mesh.first_hit(start, **options).triangle.tolist() == [
        row[0].triangle if row else -1 for row in truth
    ]
    hits, flat = mesh.all_hits(start, **options), [contact for row in truth for contact in row]
    assert np.diff(hits.offsets).tolist() == [len(row) for row in truth]
    assert list(zip(hits.triangle, hits.side, strict=True)) == [(each.triangle, each.side) for each in flat]
    assert hits.t.tolist() == pytest.approx([float(each.t) for each in flat], rel=1e-9, abs=1e-9)


@given(points(4), points(12), points(12))
def test_points_and_intervals_equal_rational_arithmetic(device, corners, start, end):
    corners = corners + np.array([[-5, -5, -5], [9, 0, 0], [0, 9, 0], [0, 0, 9]]) // 3 * 2
    triangles = [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]
    if round(np.linalg.det(corners[1:] - corners[0])) == 0:
        return
    solid, mesh = (
        rational.Solid(corners.astype(int)[triangles].tolist()),
        isthmus.Mesh(corners, triangles, device),
    )
    starts, ends = start.astype(int).tolist(), end.astype(int).tolist()
    truth = [solid.locate(point) for point in starts]
    assert [isthmus.Where(each).name.lower() for each in mesh.locate(start)] == truth
    assert mesh.contains(start).tolist() == [each != "outside" for each in truth]
    for row, first, last in zip(mesh.intervals(start, end), starts, ends, strict=True):
        wanted = [float(bound[0]) for span in solid.intervals(first, last, False) for bound in span]
        assert row["t"].ravel().tolist() == pytest.approx(wanted, abs=1e-9)


def unaligned(array):
    copy = np.empty(array.nbytes + 1, "u1")[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def field_of_records(array):
    rows = np.zeros(len(array), [("flag", "u1"), ("xyz", array.dtype, 3)])
    rows["xyz"] = array
    return rows["xyz"]


FORMS = [
    lambda array: array.tolist(),
    lambda array: tuple(map(tuple, array)),
    lambda array: array.astype(object),
    lambda array: array.astype(array.dtype.newbyteorder()),
    lambda array: array[::-1].copy()[::-1],
    lambda array: array[:, ::-1].copy()[:, ::-1],
    lambda array: np.hstack([array, array])[:, 3:],
    lambda array: isthmus.Array(array),
    lambda array: isthmus.Table({"xyz": array, "other": array})["xyz"],
    np.asfortranarray,
    np.ma.array,
    unaligned,
    read_only,
    field_of_records,
]
TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
START = np.array([[0, 2, 2], [0, 0, 0], [2, 2, 2], [5, 2, 3], [0, 1, 1]])
END = np.array([[9, 2, 2], [0, 9, 0], [2, 2, 9], [0, 2, 1], [4, 3, 3]])
COUNTS = [2, 0, 1, 2, 2]


@pytest.fixture
def box(device):
    return isthmus.Mesh(*cube(1, 3), device)


def test_the_counts_of_these_tests_are_right():
    assert [len(row) for row in rational.contacts(*cube(1.0, 3.0), np.hstack([START, END]) * 1.0)] == COUNTS


@pytest.mark.parametrize("dtype", TYPES)
def test_any_form_of_array_gives_the_same_answers(device, dtype):
    for form in FORMS:
        vertices, triangles, start, end = (form(each.astype(dtype)) for each in (*cube(1, 3), START, END))
        assert isthmus.Mesh(vertices, triangles, device).count_hits(start, end).tolist() == COUNTS


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("protocol", [OnlyDLPack, OnlyCudaArray])
def test_device_arrays_in_give_device_arrays_out(gpu, dtype, protocol):
    mesh = isthmus.Mesh(*(protocol(upload(each.astype(dtype), gpu)) for each in cube(1, 3)), "cpu")
    end = upload(END[::-1].astype(dtype), gpu)[::-1]
    for start in upload(START.astype(dtype), gpu), upload(START[:, ::-1].astype(dtype), gpu)[:, ::-1]:
        counts, hits = mesh.count_hits(protocol(start), protocol(end)), mesh.all_hits(START, protocol(end))
        assert counts.device is hits.offsets.device is hits.t.device is gpu
        assert np.asarray(counts).tolist() == hits.sizes.tolist() == COUNTS


@pytest.mark.parametrize("dtype", ["f4", "f8", "i4"])
def test_arrays_that_are_taken_at_a_glance_give_the_same_answers(gpu, dtype, monkeypatch):
    class Glancing(_libraries.Library):
        def glance(self, array):
            return (0, *array.view._layout) if isinstance(array, OnlyCudaArray) else None

    monkeypatch.setitem(_libraries.by_class, OnlyCudaArray, Glancing())
    monkeypatch.setattr(_batch, "gpu_space", lambda index: _batch.Space.own(gpu))
    mesh, rows = isthmus.Mesh(*cube(1, 3), "cpu"), upload(np.hstack([START, END]).astype(dtype), gpu)
    start, end = rows[:, :3], rows[:, 3:]
    assert bool(_batch.Batch(None, start=OnlyCudaArray(start)).ready) == (dtype != "i4")
    cases = [
        (start, end),
        (start[::-1], end[::-1]),
        (start[:, ::-1], end),
        (start[:1], end),
        (start[:0], end[:0]),
    ]
    for first, last in [*cases, (start._with(start[:1]._layout.broadcast((5, 3))), end)]:
        counts = mesh.count_hits(OnlyCudaArray(first), OnlyCudaArray(last))
        assert np.asarray(counts).tolist() == mesh.count_hits(np.asarray(first), np.asarray(last)).tolist()
    assert np.asarray(mesh.count_hits(OnlyCudaArray(start), END)).tolist() == COUNTS


def test_device_arrays_do_not_visit_the_host(gpu):
    mesh, start = isthmus.Mesh(*cube(1, 3), gpu), upload(np.tile(START, (200, 1)).astype("i2"), gpu)[:, ::-1]
    before = gpu.counters()
    counts = mesh.count_hits(start, (2, 2, 2))
    after = gpu.counters()
    assert (
        after.uploaded_bytes - before.uploaded_bytes + after.downloaded_bytes - before.downloaded_bytes < 1000
    )
    assert np.asarray(counts).tolist() == [1, 1, 0, 1, 1] * 200


@pytest.mark.parametrize("protocol", [OnlyDLPack, OnlyCudaArray, lambda view: view])
@pytest.mark.parametrize("has_stream", [False, True])
def test_a_query_follows_each_producer(gpu, protocol, has_stream):
    mesh, options = isthmus.Mesh(*cube(0.5, 2), gpu), {"stream": isthmus.Stream(gpu)} if has_stream else {}
    start, end = (protocol(late(gpu, isthmus.Stream(gpu))) for _ in range(2))
    assert not np.asarray(mesh.intersects(start, end, **options)).any()
    assert not np.asarray(mesh.contains(protocol(late(gpu, isthmus.Stream(gpu))), **options)).any()


def test_float64_is_never_narrowed(device):
    wall = np.array([[0, 7497890.2, 0], [1, 7497890.2, 0], [0, 7497890.2, 1]])
    end = [[0.25, 7497890.1, 0.25], [0.25, 7497890.2, 0.25]]
    mesh = isthmus.Mesh(wall, [[0, 1, 2]], device)
    assert mesh.intersects(np.float32([0.25, 0, 0.25]), end).tolist() == [False, True]
    for wide in np.array([[2**53 + 1, 0, 0]]), np.longdouble([[1, 0, 0]]) / 3:
        if wide.dtype != np.float64:
            with pytest.raises(ValueError, match=r"end\[0, 0\] is .*no float64 equals"):
                mesh.intersects([0, 0, 0], wide)


def test_inputs_are_broadcast(box):
    grid = np.stack(np.meshgrid([0, 2], [2, 2, 5], [9], indexing="ij"), -1)[:, :, 0]
    first = box.first_hit((2, 2, 2), grid)
    assert first.triangle.shape == (2, 3) and first.point.shape == (2, 3, 3) and "(2, 3)" in repr(first)
    assert first.point[1, 0].tolist() == [2, 2, 3] and first.normal[1, 0].tolist() == [0, 0, 1]
    assert box.count_hits(START[:, None], END[None]).diagonal().tolist() == COUNTS
    assert box.intersects((0, 2, 2), direction=(1, 0, 0)) is np.True_
    assert box.intersects([], []).shape == (0,) and len(box.all_hits(np.empty((0, 3)), (1, 1, 1))) == 0


def test_fields_can_be_chosen_and_results_pickle(box):
    first, hits = (
        pickle.loads(pickle.dumps(query(START, END, fields=["t", "triangle"])))
        for query in (box.first_hit, box.all_hits)
    )
    assert first.t[0] == hits.t[0] == pytest.approx(1 / 9) and np.isnan(first.t[1])
    assert isinstance(hits, isthmus.AllHits) and hits.dtype.names == ("t", "triangle")
    with pytest.raises(AttributeError, match="asked for"):
        _ = first.point
    with pytest.raises(ValueError, match="'depth'"):
        box.first_hit(START, END, fields="depth")


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [
        (START.T, END, r"start must have the shape \(N, 3\), not \(3, 5\); transpose it"),
        (START, END[:, :2], r"end must have the shape \(N, 3\), not \(5, 2\)"),
        (START, END[:4], r"start has the shape \(5, 3\), and end has the shape \(4, 3\)"),
        (START, END * 1j, "end must hold integers or floats, not complex128"),
        (START > 0, END, "start must hold integers or floats, not bool"),
        ("here", END, "start must hold integers or floats"),
        (None, END, "start must be an array, not None"),
        (START, None, "give either end"),
        (START, [[1, 2, 3], [4]], "end is no regular array"),
        (START, {1, 2}, "end must be an array of numbers or of texts, but holds set"),
    ],
)
def test_a_wrong_argument_is_named(start, end, cause):
    with pytest.raises(isthmus.ArgumentError, match=cause):
        isthmus.Mesh(*cube(), "cpu").intersects(start, end)


@pytest.mark.parametrize("index", [-1, 8, 2**32, 2**32 + 1, np.uint64(2**63), 0.5, 1e30])
def test_indices_are_range_checked(index):
    with pytest.raises(isthmus.DataError, match="triangle"):
        isthmus.Mesh(cube()[0], np.array([[0, 1, index]], np.asarray(index).dtype), "cpu")


def test_segments_that_are_not_finite_are_counted_in_a_warning(box):
    with pytest.warns(isthmus.DataWarning, match="1 of 2 segments") as caught:
        assert box.intersects([[0, 2, 2], [np.nan, 2, 2]], (9, 2, 2)).tolist() == [True, False]
    assert caught[0].filename == __file__


def test_a_trimesh_is_taken_and_agrees(device, tmp_path):
    sphere = pytest.importorskip("trimesh").creation.icosphere(2)
    sphere.export(tmp_path / "sphere.ply")
    for mesh in isthmus.Mesh(sphere, device=device), isthmus.Mesh.load(tmp_path / "sphere.ply", device):
        assert (
            mesh.closed and mesh.area == pytest.approx(sphere.area) and (mesh.triangles == sphere.faces).all()
        )
        assert mesh.bounds == pytest.approx(sphere.bounds)


def test_surfaces_name_solids_and_survive_a_pickle(device):
    (near, triangles), (far, _) = cube(0, 1), cube(2, 3)
    mesh = isthmus.Mesh(
        [*near, *far], [*triangles, *triangles + 8], device, surfaces=["öre"] * 12 + ["rock"] * 12
    )
    mesh = pickle.loads(pickle.dumps(mesh))
    assert mesh.surface_names == ("öre", "rock") and mesh.surfaces.tolist() == [0] * 12 + [1] * 12
    assert mesh.find_solid([[0.5] * 3, [1.5] * 3, [2.5] * 3]).tolist() == [0, -1, 1]
    assert mesh.location.device.backend == device and "24 triangles" in repr(mesh)
    with pytest.raises(ValueError, match=r"surfaces\[0\] is 2"):
        isthmus.Mesh(near, triangles, surfaces=[2] * 12, surface_names=["a", "b"], device=device)


def test_gaps_are_found_and_closed(device):
    vertices, triangles = cube()
    mesh = isthmus.Mesh(vertices, triangles[2:], device)
    assert mesh.defects()["kind"].tolist() == [0] * 4 and mesh.close_gaps().contains((0.5, 0.5, 0.5))
    with pytest.raises(isthmus.DataError, match="closed"):
        mesh.contains((0.5, 0.5, 0.5))


def test_a_named_device_must_exist_but_a_preference_need_not():
    with pytest.raises(isthmus.UnavailableError):
        isthmus.Mesh(*cube(), "cuda:77")
    mesh = isthmus.Mesh(*cube(1, 3), "cpu")
    mesh.preferred_device = "cuda:77"
    assert "unavailable" in mesh.location and mesh.count_hits(START, END).tolist() == COUNTS
    assert not isthmus.Mesh([], [], "cpu").intersects(START, END).any()


def test_threads_share_a_mesh(box):
    answers = []
    threads = [
        threading.Thread(target=lambda: answers.append(box.count_hits(START, END).tolist())) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert answers == [COUNTS] * 4


@pytest.mark.parametrize(
    "call",
    [
        "mesh.count_hits(start, end)",
        "mesh.all_hits(start, end)",
        "isthmus.Image(numpy.ones((1, 1, 1 << 22), 'f4')).project(start * 0, end * (1 << 23, 0, 0))",
    ],
)
def test_a_long_call_frees_the_gil_and_stops_on_ctrl_c(call):
    """Each would take hours, and only another Python thread sends the signal."""
    script = f"""
import os, signal, threading, numpy, isthmus
sheets = numpy.arange(20000.0)[:, None, None] * (0, 0, 1) + [[-1, -1, 0], [9, -1, 0], [-1, 9, 0]]
mesh = isthmus.Mesh(sheets.reshape(-1, 3), numpy.arange(60000).reshape(-1, 3), "cpu")
start, end = numpy.full((200000, 3), 0.5), numpy.full((200000, 3), (0.5, 0.5, 3e4))
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    {call}
except KeyboardInterrupt:
    print(mesh.count_hits(start[0], (0.5, 0.5, 3.5)))
"""
    assert run_script(script) == "3\n"


def lengths_in_voxels(start, end, size, spacing):
    """By clipping the segment to each voxel in turn."""
    found = {}
    for flat, index in enumerate(np.ndindex(*size[::-1])):
        low, high = Fraction(0), Fraction(1)
        for p, q, k, step in zip(start, end, index[::-1], spacing, strict=True):
            if p == q:
                high = high if k * step <= p < (k + 1) * step else -1
            else:
                bounds = sorted(Fraction(plane * step - p, q - p) for plane in (k, k + 1))
                low, high = max(low, bounds[0]), min(high, bounds[1])
        if high > low and start != end:
            found[flat] = float(high - low) * np.linalg.norm(np.subtract(end, start))
    return found


@given(points(5, st.integers(-1, 5)), points(5, st.integers(-1, 5)), st.booleans())
def test_voxels_equal_rational_clipping(device, start, end, is_uploaded):
    values = np.arange(12.0).reshape(2, 2, 3)
    image, sums = (
        isthmus.Image(values, (1, 2, 2), preferred_device=device),
        isthmus.Image.zeros((2, 2, 3), spacing=(1, 2, 2)),
    )
    matrix = np.zeros((5, 12))
    for row, first, last in zip(matrix, start.astype(int).tolist(), end.astype(int).tolist(), strict=True):
        found = lengths_in_voxels(first, last, (3, 2, 2), (1, 2, 2))
        row[list(found)] = list(found.values())
    start, end = (upload(each, device) if is_uploaded else each for each in (start, end))
    crossings, ours = image.traverse(start, end), np.zeros((5, 12))
    ours[crossings.row_indices, np.asarray(crossings.voxel)] = np.asarray(crossings.length)
    assert ours == pytest.approx(matrix)
    assert np.asarray(image.project(start, end)) == pytest.approx(matrix @ values.ravel())
    sums.back_project([1, 2, 3, 4, 5], start, end)
    sums.back_project(1, start, end)
    assert np.asarray(sums).ravel() == pytest.approx(matrix.T @ np.arange(2, 7))


def test_a_projection_names_its_channel():
    image = isthmus.Image({"density": np.full((1, 1, 2), 3.0), "label": np.ones((1, 1, 2), "u1")})
    assert image.project((-1, 0.5, 0.5), (9, 0.5, 0.5), channel="density") == 6
    for channel, cause in (None, "one of density, label"), ("label", "float32 or float64, not uint8"):
        with pytest.raises(ValueError, match=cause):
            image.project((0, 0, 0), (1, 1, 1), channel=channel)


def test_a_table_gives_its_coordinates_by_name():
    pandas, arrow = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    vertices, triangles = cube(-1, 1)
    mesh = isthmus.Mesh(pandas.DataFrame(vertices * (5, 1, 1)), pandas.DataFrame(triangles), "cpu")
    columns = {"id": ["a", "b"], "Z": [0, 4], "y": np.float32([0, 0]), "x": [4.0, 0]}
    for form in dict, pandas.DataFrame, arrow.table, isthmus.Table, isthmus.Array:
        assert mesh.contains(form(columns)).tolist() == [True, False]
    assert mesh.contains({"z": 0, "y": 0, "x": 4})
    with pytest.raises(ValueError, match=r"points must have the columns x, y and z, .* but has y, x, depth"):
        mesh.contains({"y": [0], "x": [0], "depth": [0]})


def test_hits_become_data_frames(device):
    pytest.importorskip("pandas")
    mesh, start = isthmus.Mesh(*cube(1, 3), device), upload(START, device)
    first, every = mesh.first_hit(start, END), mesh.all_hits(start, END).to_pandas()
    assert first.to_pandas()["hit"].tolist() == first["hit"].tolist() == [count > 0 for count in COUNTS]
    assert every.index.tolist() == [0, 0, 2, 3, 3, 4, 4] and every.loc[0, "point[0]"].tolist() == [1, 3]
    assert not mesh.contains(start[0]) and mesh.contains(start[2])
    with pytest.raises(TypeError, match="no truth value"):
        bool(first)


def test_a_trimesh_scene_is_taken_with_its_parts_in_place(tmp_path):
    trimesh = pytest.importorskip("trimesh")
    scene = trimesh.Scene(trimesh.creation.box())
    scene.add_geometry(
        trimesh.creation.box(), transform=trimesh.transformations.translation_matrix((5, 0, 0))
    )
    assert isthmus.Mesh(scene, device="cpu").count_hits((-9, 0, 0), (9, 0, 0)) == 4
    with pytest.raises(TypeError, match="device='cpu'"):
        isthmus.Mesh(scene, "cpu")
    with open(__file__) as file, pytest.raises(TypeError, match="path must be a path"):
        isthmus.Mesh.load(file)


def test_first_hits_are_asked_only_for_fields():
    hits = isthmus.Mesh(*cube(), "cpu").first_hit([(0.25, 0.5, -1)], (0.25, 0.5, 7), fields=["hit", "t"])
    assert "t" in hits and "point" not in hits and list(dict(hits)) == ["hit", "t"]
    with pytest.raises(isthmus.ArgumentTypeError, match="not ndarray; index a field"):
        hits[hits.hit]
    with pytest.raises(isthmus.ArgumentTypeError, match="cannot be iterated or unpacked"):
        _hit, _t = hits
