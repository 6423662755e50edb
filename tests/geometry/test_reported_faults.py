"""Faults that users have reported in other ray casters. Each test names its report."""

import ctypes as c
import struct
import subprocess

import numpy as np
import pytest
import rational
import scenes
from binding import SCALARS, Triples, triples

EVERY_MODE = ["first", "any", "count", "all"]
CUBE = scenes.cube((0, 0, 0)), np.arange(36).reshape(-1, 3)
TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], "f4"), np.array([[0, 1, 2]])


def counts(answers, vertices, triangles, segments, **options):
    """Every mode must tell the same story."""
    segments = np.array(segments, vertices.dtype)
    result = answers(vertices, triangles, segments, modes=EVERY_MODE, **options)
    count, offsets = result["count"]["count"], result["all"]["offsets"]
    assert count.tolist() == np.diff(offsets).tolist()
    assert (
        (count > 0).tolist() == result["any"]["hit"].tolist() == (result["first"]["triangle"] >= 0).tolist()
    )
    assert (
        result["first"]["triangle"][count > 0].tolist()
        == result["all"]["triangle"][offsets[:-1][count > 0]].tolist()
    )
    return count.tolist()


def sphere(levels):
    """An octahedron, subdivided and blown up. Its vertices are float32."""
    corners = np.array([np.diag(signs) for signs in 1 - 2 * np.indices((2, 2, 2)).reshape(3, -1).T], float)
    for _ in range(levels):
        points = np.concatenate([corners, corners + np.roll(corners, -1, 1)], 1)
        points /= np.linalg.norm(points, axis=2, keepdims=True)
        corners = points[:, [[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]]].reshape(-1, 3, 3)
    return corners.reshape(-1, 3).astype("f4"), np.arange(3 * len(corners)).reshape(-1, 3)


def from_centre(targets):
    return np.hstack([0 * targets, targets])


def test_a_crossing_on_an_edge_is_one_hit(answers):
    """Embree 188"""
    vertices, triangles = sphere(3)
    middles = vertices[triangles[:, :2]].astype(float).sum(1)
    assert set(counts(answers, vertices.astype(float), triangles, from_centre(middles))) == {1}


def test_no_ray_escapes_through_a_vertex_of_a_closed_mesh(answers):
    """Embree 174 and 181"""
    vertices, triangles = sphere(3)
    assert set(counts(answers, vertices, triangles, from_centre(vertices), are_rays=True)) == {1}


def test_a_segment_that_stops_just_short_misses_on_every_path(answers, random):
    """Embree 423. The fixture compares the device, the AVX2 walk and the portable one."""
    vertices, triangles, segments = scenes.placed(scenes.aimed(random), "float32")
    segments[:, 3:] = np.nextafter(segments[:, 3:], segments[:, :3])
    assert counts(answers, vertices, triangles, segments) == [
        len(row) for row in rational.contacts(vertices, triangles, segments)
    ]


def test_a_start_on_the_surface_is_a_contact_unless_ends_are_open(answers):
    """Embree 133"""
    segments = [
        [0.25, 0.25, 0, 0.25, 0.25, 1],
        [0.25, 0.25, 1, 0.25, 0.25, 0],
        [0.25, 0.25, -1e-45, 0.25, 0.25, 1],
    ]
    assert counts(answers, *TRIANGLE, segments) == [1, 1, 1]
    assert counts(answers, *TRIANGLE, segments, has_open_ends=True) == [0, 0, 1]


def test_a_segment_in_a_plane_meets_only_the_triangles_out_of_it(answers):
    """Embree 298"""
    segments = [[-1, 0.25, 0, 2, 0.25, 0]]
    assert counts(answers, *TRIANGLE, segments) == [0]
    assert counts(answers, *CUBE, segments) == [2]


def test_a_tiny_triangle_is_hit_and_a_nan_never_hits(answers):
    """tinybvh 283"""
    segments = np.tile(np.array([0.25, 0.25, -1, 0.25, 0.25, 1]) * 1e-20, (7, 1))
    np.fill_diagonal(segments[1:], np.nan)
    assert counts(answers, TRIANGLE[0] * np.float32(1e-20), TRIANGLE[1], segments) == [1, 0, 0, 0, 0, 0, 0]


def test_a_mesh_that_invites_a_deep_tree_overruns_no_stack(answers):
    """tinybvh 192 and 164"""
    vertices = (2.0 ** np.arange(-45, 45, 0.5)[:, None, None] * np.eye(3)).reshape(-1, 3)
    assert counts(answers, vertices, np.arange(540).reshape(-1, 3), [[0, 0, 0, 3, 2, 1]], are_rays=True) == [
        180
    ]


def test_hits_stay_as_the_mesh_shrinks(answers, random):
    """libigl 2408"""
    vertices, triangles, segments = scenes.soup(random)
    found = [
        counts(answers, vertices * 2.0**-k, triangles, segments[:20] * 2.0**-k) for k in (0, 20, 60, 900)
    ]
    assert found == 4 * found[:1] and any(found[0])


def test_the_diagonal_of_a_cubes_face_counts_once(answers):
    """libigl 2026"""
    assert counts(answers, *CUBE, [[0.5, 0.5, -1, 0.5, 0.5, 2], [0.5, 0.5, -1, 0.25, 0.75, 2]]) == [2, 2]


def test_triangles_of_no_area_are_tolerated_and_keep_their_indices(answers):
    """libigl 905"""
    triangles = np.vstack([[[0, 0, 0], [0, 1, 1]], CUBE[1]])
    segments = np.array([[0.25, 0.5, 0.5, 0.25, 0.5, 2], [-1, 0, 0.5, 0, 0, 0.5]])
    with_them, without = (
        answers(CUBE[0], each, segments, modes=["first", "locate"]) for each in (triangles, CUBE[1])
    )
    assert with_them["first"]["triangle"].tolist() == (without["first"]["triangle"] + 2).tolist()
    assert with_them["locate"]["where"].tolist() == [1, 0]


def run_command(build, folder, *arguments):
    return subprocess.run(
        [build / "isthmus", *arguments], cwd=folder, capture_output=True, text=True, check=True
    ).stdout


def binary_stl(header, vertices):
    facets = (struct.pack("<12fH", 0, 0, 0, *corners.ravel(), 0) for corners in vertices.reshape(-1, 3, 3))
    return header.ljust(80) + struct.pack("<I", len(vertices) // 3) + b"".join(facets)


def test_the_order_of_rows_and_columns_in_memory_does_not_matter(answers, build, tmp_path, random):
    """libigl-python-bindings 106"""
    segments = random.uniform(-1, 2, (6, 6))
    expected = [len(row) for row in rational.contacts(*CUBE, segments)]
    assert answers(*CUBE, np.tile(segments, 3)[::-1, 6:12])["count"]["count"].tolist() == expected[::-1]
    (tmp_path / "cube.stl").write_bytes(binary_stl(b"", CUBE[0]))
    np.save(tmp_path / "columns.npy", np.asfortranarray(segments))
    rows = run_command(build, tmp_path, "intersect", "cube.stl", "columns.npy", "--mode", "count").split()[1:]
    assert rows == [f"{i},{count}" for i, count in enumerate(expected)]


def test_a_large_scene_repeats_no_triangle(answers, random):
    """trimesh 2524"""
    vertices, triangles, _ = scenes.sheets(np.arange(150.0), random, 2)
    segments = np.array([[0.3, 0.6, -1, 0.3, 0.6, 150]])
    found = answers(vertices * 1e9 + 1e12, triangles, segments * 1e9 + 1e12, modes=["all"])["all"]
    assert (triangles[found["triangle"], 0] // 4).tolist() == list(range(150))


def test_the_modes_agree_at_edges(answers, random):
    """trimesh 1496"""
    assert {0, 1} <= set(counts(answers, *scenes.placed(scenes.aimed(random), "float32 thirds")))


def test_every_point_of_a_grid_is_on_the_right_side_of_a_sphere(answers):
    """Open3D 5669. The facets lie between the radii 0.98 and 1, where the grid has only the six poles."""
    points = (np.indices((9, 9, 9)).reshape(3, -1).T - 4) / np.float32(4)
    squares = (points**2).sum(1)
    where = answers(*sphere(4), np.hstack([points, points]).astype("f4", "C"), modes=["locate"])["locate"][
        "where"
    ]
    assert where.tolist() == np.select([squares < 1, squares == 1], [1, 2]).tolist()


@pytest.mark.parametrize("dtype", [name for name in SCALARS if "int" in name])
def test_indices_may_have_any_integer_type_and_are_checked(library, dtype):
    """Open3D 4044"""
    mesh, triangles = c.c_void_p(), CUBE[1].astype(dtype)
    library.call("ist_mesh_create", triples(CUBE[0]), triples(triangles), None, c.byref(mesh))
    library.functions.ist_mesh_triangles.restype = Triples
    kept = c.cast(library.functions.ist_mesh_triangles(mesh).data, c.POINTER(c.c_uint32))[:36]
    library.functions.ist_mesh_release(mesh)
    assert kept == list(range(36))
    triangles[5, 1] = np.iinfo(dtype).min or np.iinfo(dtype).max
    with pytest.raises(AssertionError, match="triangle 5 uses vertex"):
        library.call("ist_mesh_create", triples(CUBE[0]), triples(triangles), None, c.byref(mesh))


def test_float64_is_neither_misread_nor_narrowed(answers):
    """python-mesh-raycast 1"""
    wall = np.array([[-1, 7497890.2, -1], [2, 7497890.2, -1], [0, 7497890.2, 2]])
    assert counts(
        answers, wall, TRIANGLE[1], [[0, 7497880, 0, 0, end, 0] for end in (7497890.1, 7497890.2)]
    ) == [0, 1]


def test_a_mesh_of_no_triangles_is_missed_and_harms_nothing(answers):
    """Warp 1765"""
    segments = [[0.25, 0.25, -1, 0.25, 0.25, 1]]
    assert counts(answers, TRIANGLE[0], np.empty((0, 3), int), segments) == [0]
    assert counts(answers, *TRIANGLE, segments) == [1]


def test_a_mesh_of_one_triangle_works(answers):
    """Ignis 3, and gpu-ray-surface-intersection-in-cuda 2"""
    assert counts(answers, *TRIANGLE, [[k / 10, 0.5, 1, k / 10, 0.5, -1] for k in range(10)]) == 6 * [
        1
    ] + 4 * [0]


def test_triangles_with_one_centre_are_all_reachable(answers):
    """DataTransferKit 373"""
    slopes = np.arange(1, 301) / 512
    vertices = np.array([[[-1, -1, -slope], [1, -1, slope], [0, 1, 0]] for slope in slopes], "f4").reshape(
        -1, 3
    )
    assert counts(answers, vertices, np.arange(900).reshape(-1, 3), [[0.5, -0.5, -1, 0.5, -0.5, 1]]) == [300]


def test_a_binary_stl_may_begin_with_solid(build, tmp_path):
    """meshio 530"""
    (tmp_path / "cube.stl").write_bytes(binary_stl(b"solid cube\n facet normal", CUBE[0]))
    assert '"triangles": 12,' in run_command(build, tmp_path, "info", "cube.stl", "--json")
