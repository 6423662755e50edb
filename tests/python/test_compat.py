"""PyCudaRSI and PyGpuRSI, against the original's examples and against rational arithmetic."""

import math
import os
import pickle
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isthmus
from geometry import rational
from isthmus.compat import PyCudaRSI, PyGpuRSI

from .doubles import upload
from .test_queries import SCALES, points

VERTICES = np.array([[12, 2, 1], [13, 2, 1.2], [12.5, 2.5, 1.1], [12, 3, 1.2], [13, 3, 1.3]])
TRIANGLES = np.array([[0, 1, 2], [1, 4, 2], [2, 4, 3], [0, 2, 3]])
COLUMNS = np.array(  # x, y, and z from and to
    [
        [12.2, 2.1, 0, 0.8],
        [12.7, 2.2, 2, 0],
        [12.9, 2.4, 1, 2],
        [12.9, 2.6, 1.5, 2.5],
        [12.6, 2.9, 1, 2],
        [12.35, 2.8, 0, 1],
        [12.25, 2.5, 0, 1],
        [12.2, 2.4, 0.5, 1.5],
    ]
)
STARTS, ENDS = COLUMNS[:, [0, 1, 2]], COLUMNS[:, [0, 1, 3]]
SCENE = VERTICES, TRIANGLES, STARTS, ENDS
HITS = [0, 1, 1, 0, 1, 0, 0, 1]


def with_cuda_class(mode, *scene, device="cpu"):
    with PyCudaRSI({"QUIET": True}, device=device) as rsi:
        return rsi.test(*scene, {"mode": mode})


def with_gpu_class(mode, *scene, device="cpu"):
    with PyGpuRSI("absent", quiet=True, cfg={"mode": mode}, device=device) as rsi:
        return rsi.test(*scene)


both_classes = pytest.mark.parametrize("run", [with_cuda_class, with_gpu_class], ids=["first", "second"])


@both_classes
def test_the_pyramid_has_the_original_answers(run, device):
    for mode in ("boolean", "intercept_count"):
        results = run(mode, *SCENE, device=device)
        assert (results.dtype, results.tolist()) == (np.int32, HITS)
    rays, distances, triangles, hit_points = run("barycentric", *SCENE, device=device)
    assert (rays.tolist(), triangles.tolist()) == ([1, 2, 4, 7], [0, 1, 2, 3])
    assert distances == pytest.approx([0.86, 0.21, 0.23, 0.58])
    assert hit_points == pytest.approx(np.column_stack([STARTS[rays, :2], [1.14, 1.21, 1.23, 1.08]]))


@both_classes
def test_a_lone_triangle_is_hit_on_its_edges(run):
    starts = [[k / 10, 0.5, 1] for k in range(10)]
    ends = [[x, y, -1] for x, y, _ in starts]
    results = run("boolean", [[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]], starts, ends)
    assert results.tolist() == [1] * 6 + [0] * 4


@pytest.mark.parametrize(
    ("run", "given_type", "distance_type", "point_type"),
    [
        (with_cuda_class, "f4", "f4", "f4"),
        (with_cuda_class, "f8", "f4", "f4"),
        (with_gpu_class, "f4", "f4", "f8"),
        (with_gpu_class, "f8", "f8", "f8"),
        (with_gpu_class, "i2", "f8", "f8"),
    ],
    ids=range(5),
)
@pytest.mark.parametrize(("count", "hits"), [(0, 0), (1, 0), (3, 2)])
def test_contacts_have_the_original_types_and_shapes(run, given_type, distance_type, point_type, count, hits):
    starts = np.array([[0, 0, 0], [12, 2, 0], [13, 3, 0]], given_type)[:count]
    results = run("barycentric", VERTICES, TRIANGLES, starts, starts + np.array([0, 0, 2], given_type))
    assert [each.dtype for each in results] == ["i8", distance_type, "i4", point_type]
    assert [each.shape for each in results] == [(hits,)] * 3 + [(hits, 3)]
    assert all(each.flags.owndata and each.flags.writeable for each in results)


@given(points(6), points(8), points(8), SCALES, st.randoms(use_true_random=False))
def test_every_mode_equals_rational_arithmetic(device, corners, start, end, scale, random):
    triangles = np.array([random.sample(range(6), 3) for _ in range(6)])
    vertices, start, end = (each * scale[0] + scale[1] for each in (corners, start, end))
    truth = rational.contacts(vertices, triangles, np.hstack([start, end]))
    scene = vertices, triangles, start, end
    assert with_cuda_class("boolean", *scene, device=device).tolist() == [bool(row) for row in truth]
    assert with_cuda_class("intercept_count", *scene, device=device).tolist() == [len(row) for row in truth]
    rays, distances, hit_triangles, hit_points = with_gpu_class("barycentric", *scene, device=device)
    assert rays.tolist() == [index for index, row in enumerate(truth) if row]
    assert hit_triangles.tolist() == [row[0].triangle for row in truth if row]
    ways = np.array([float(truth[ray][0].t) for ray in rays])[:, None] * (end - start)[rays]
    assert distances == pytest.approx([math.hypot(*way) for way in ways], rel=0, abs=1e-8 * scale[0])
    assert hit_points == pytest.approx(start[rays] + ways, rel=1e-15, abs=1e-8 * scale[0])


@both_classes
def test_map_coordinates_keep_their_detail(run):
    wall = np.array([[0, 7497890.2, -5], [9, 7497890.2, 5], [-9, 7497890.2, 5]])
    ends = np.array([[0, 7497890.1, 0], [0, 7497890.3, 0]])
    assert run("boolean", wall, [[0, 1, 2]], ends - [0, 10, 0], ends).tolist() == [0, 1]


def test_a_segment_that_is_longer_than_any_float_has_its_point():
    floor = [[-1, -1, 0], [1, -1, 0], [0, 1, 0]]
    results = with_gpu_class("barycentric", floor, [[0, 1, 2]], [[0, 0, -1.5e308]], [[0, 0, 1.5e308]])
    assert (results[1].tolist(), results[3].tolist()) == ([1.5e308], [[0, 0, 0]])


def test_rays_may_have_any_strides_or_lie_on_a_device(gpu):
    rows = np.hstack([STARTS, ENDS])[::-1].copy()[::-1]
    expected = with_cuda_class("barycentric", *SCENE)
    for rays in [(rows[:, :3], rows[:, 3:]), (np.asfortranarray(STARTS), upload(ENDS, gpu))]:
        found = with_cuda_class("barycentric", VERTICES, TRIANGLES, *rays, device=gpu)
        assert [each.tolist() for each in found] == [each.tolist() for each in expected]


@both_classes
def test_bad_rays_are_named(run):
    with pytest.raises(isthmus.ArgumentError, match=r"(?i)rays?from has 8 points, but rays?to has 1"):
        run("boolean", VERTICES, TRIANGLES, STARTS, ENDS[:1])
    with pytest.raises(isthmus.ArgumentError, match=r"(?i)rays?to must have the shape \(N, 3\)"):
        run("boolean", VERTICES, TRIANGLES, STARTS, ENDS.T)
    with pytest.warns(isthmus.DataWarning, match="8 of 8 rays have a NaN"):
        assert not run("boolean", VERTICES, TRIANGLES, STARTS, ENDS * np.nan).any()


def test_a_bad_mode_is_an_assertion_in_one_class_and_boolean_in_the_other():
    with pytest.raises(AssertionError, match="not 'nearest'"):
        with_cuda_class("nearest", *SCENE)
    with pytest.warns(isthmus.DataWarning, match="not 'nearest', so it is 'boolean'"):
        assert with_gpu_class("nearest", *SCENE).tolist() == HITS


def test_the_keys_of_the_old_compiler_change_nothing():
    environment = dict(os.environ)
    params = {"TOLERANCE": 1e3, "USE_DOUBLE_PRECISION_MOLLER": True, "PATH": "/absent", "EPSILON": 1}
    assert PyCudaRSI(params, device="cpu").test(*SCENE, {}).tolist() == HITS
    cfg = {"nvcc_compile": "/absent", "keep_cuda_binary": True, "debug": True}
    assert PyGpuRSI("absent", None, True, cfg, device="cpu").test(*SCENE).tolist() == HITS
    assert os.environ == environment


@pytest.mark.parametrize(
    ("params", "cfg", "speaks"),
    [
        ({}, {}, True),
        ({"QUIET": 1}, {}, False),
        ({}, {"quiet": 1}, False),
        ({"QUIET": 1}, {"quiet": 0}, True),
    ],
)
def test_quiet_overrides_the_parameter(capsys, params, cfg, speaks):
    PyCudaRSI(params, device="cpu").test(*SCENE, cfg)
    printed = capsys.readouterr().out
    assert printed.startswith("4 of 8 rays meet 4 triangles") if speaks else printed == ""


def test_the_tree_is_printed_and_drawn(device, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rsi = PyCudaRSI({"QUIET": True}, device=device)
    cfg = {"show_morton": True, "examine_bvh": True, "bvh_visualisation": ["graph", "spatial"]}
    assert rsi.test(*SCENE, cfg).tolist() == HITS
    printed = capsys.readouterr().out
    assert "no Morton codes" in printed and "rangeL: 0, rangeR: 3" in printed
    assert "digraph" in (tmp_path / "bvh_structure.gv").read_text()
    assert ET.parse(tmp_path / "bvh_spatial.svg").getroot().tag.endswith("svg")
    with pytest.raises(isthmus.ArgumentError, match=r"bvh_visualisation.*not 'movie'"):
        rsi.test(*SCENE, {"bvh_visualisation": ["movie"]})


def test_omitted_rays_are_the_latest_as_they_were(tmp_path):
    rsi, starts = PyGpuRSI(tmp_path, cfg={"mode": "barycentric"}, device="cpu"), STARTS.copy()
    rsi.test(VERTICES, TRIANGLES, starts, ENDS)
    starts[:] = ENDS
    assert rsi.test(VERTICES, TRIANGLES[:2])[0].tolist() == [1, 2]
    assert pickle.loads(pickle.dumps(rsi)).test(VERTICES, TRIANGLES)[0].tolist() == [1, 2, 4, 7]
    with pytest.raises(isthmus.ArgumentError, match="give both"):
        rsi.test(VERTICES, TRIANGLES, STARTS)
    rsi.cleanup()
    with pytest.raises(isthmus.ArgumentError, match="no earlier test had any"):
        rsi.test(VERTICES, TRIANGLES)


def test_the_files_of_the_working_folder_are_read_and_left_alone(tmp_path):
    (tmp_path / "input").mkdir()
    STARTS.astype("f4").tofile(tmp_path / "input/rayFrom_f32")
    ENDS.astype("f4").tofile(tmp_path / "input/rayTo_f32")
    for name in ("mine.cu", "mine.h", "results_i32"):
        (tmp_path / name).write_text(name)
    before, folder = sorted(tmp_path.rglob("*")), os.getcwd()
    with PyGpuRSI("absent", tmp_path, device="cpu") as rsi:
        assert rsi.test(VERTICES, TRIANGLES).tolist() == HITS
    assert (sorted(tmp_path.rglob("*")), os.getcwd()) == (before, folder)
    os.truncate(tmp_path / "input/rayTo_f32", 13)
    with pytest.raises(isthmus.DataError, match="rayTo_f32 is cut off"):
        rsi.test(VERTICES, TRIANGLES)


def test_many_contacts_outlive_later_tests_and_their_tester():
    triangle, count = [[0, 0, 0], [4, 0, 0], [0, 4, 0]], 70_000
    starts, ends = np.tile([1.0, 1, -1], (count, 1)), np.tile([1.0, 1, 1], (count, 1))
    with PyCudaRSI({"QUIET": True}, device="cpu") as rsi:
        results = [
            rsi.test(triangle, [[0, 1, 2]], starts * (1, 1, k), ends, {"mode": "barycentric"}) for k in (1, 3)
        ]
    del rsi
    for depth, (rays, distances, _, places) in zip((1, 3), results, strict=True):
        assert (rays == np.arange(count)).all() and (distances == depth).all() and (places == (1, 1, 0)).all()
        assert distances.flags.writeable
