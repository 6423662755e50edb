"""Closing gaps, against counts of edges and closed forms."""

import ctypes as c
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from binding import MeshOptions, Surfaces, Triples, triples


class Gaps(c.Structure):
    _fields_ = (
        *((name, c.c_uint64) for name in ("loops", "edges", "triangles")),
        ("area", c.c_double),
        ("largest_edges", c.c_uint64),
        ("largest_area", c.c_double),
        ("largest_width", c.c_double),
        ("largest_at", c.c_double * 3),
        ("reserved", c.c_uint64 * 14),
    )


@dataclass
class Closed:
    corners: np.ndarray  # of every triangle
    caps: np.ndarray  # the last of those
    surface_of: np.ndarray
    gaps: Gaps


def copied(address, count):
    return np.frombuffer(c.string_at(address, 4 * count), np.uint32)


@pytest.fixture
def close(library):
    """Takes triangles as their corners, so that only welding joins them."""
    get_triangles = c.CFUNCTYPE(Triples, c.c_void_p)(("ist_mesh_triangles", library.functions))
    get_surfaces = c.CFUNCTYPE(Surfaces, c.c_void_p)(("ist_mesh_surfaces", library.functions))

    def close_gaps(corners, surface_of=0):
        vertices = np.array(corners, float).reshape(-1, 3)
        given = np.arange(len(vertices)).reshape(-1, 3)
        surface_of = np.full(len(given), surface_of, np.uint32)
        count = int(surface_of.max()) + 2
        surfaces = Surfaces((c.c_char_p * count)(*count * [b""]), count, surface_of.ctypes.data)
        mesh, closed, gaps = c.c_void_p(), c.c_void_p(), Gaps()
        options = c.byref(MeshOptions(c.pointer(surfaces)))
        library.call("ist_mesh_create", triples(vertices), triples(given), options, c.byref(mesh))
        library.call("ist_mesh_close_gaps", mesh, c.byref(closed), c.byref(gaps))
        rows = get_triangles(closed)
        triangles = copied(rows.data, 3 * rows.count).reshape(-1, 3)
        surfaces_after = copied(get_surfaces(closed).of_triangle, rows.count)
        library.functions.ist_mesh_release(mesh)
        library.functions.ist_mesh_release(closed)
        assert np.array_equal(triangles[: len(given)], given)
        assert np.array_equal(surfaces_after[: len(given)], surface_of)
        assert len(triangles) == len(given) + gaps.triangles
        return Closed(vertices[triangles], vertices[triangles[len(given) :]], surfaces_after, gaps)

    return close_gaps


def directed_edges(corners):
    triangles = [[tuple(corner) for corner in triangle] for triangle in np.asarray(corners).tolist()]
    return Counter((t[i - 1], t[i]) for t in triangles for i in range(3) if t[i - 1] != t[i])


def open_edges(corners):
    uses = directed_edges(corners)
    return {frozenset((a, b)) for a, b in uses if (uses[a, b] + uses[b, a]) % 2}


def is_wound_alike(corners):
    uses = directed_edges(corners)
    return all(uses[a, b] == uses[b, a] for a, b in uses)


def normals(corners):
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def box(side):
    """Its faces are grids of unit squares, wound outwards; the first 2 * side**2 triangles have z = side."""
    square = np.array([[[0, 0], [1, 0], [1, 1]], [[0, 0], [1, 1], [0, 1]]])
    grid = np.concatenate([square + cell for cell in np.ndindex(side, side)])
    top, bottom = np.insert(grid, 2, side, axis=2), np.insert(grid[:, ::-1], 2, 0, axis=2)
    return np.concatenate([np.roll(face, turn, axis=2) for turn in range(3) for face in (top, bottom)])


def cone(rim):
    """Open at its rim, which runs anticlockwise seen from above."""
    apex = np.broadcast_to(rim.mean(axis=0) - [0, 0, 5], rim.shape)
    return np.stack([np.roll(rim, -1, axis=0), rim, apex], axis=1)


def test_a_closed_mesh_gets_no_caps(close):
    assert bytes(close(box(2)).gaps) == bytes(Gaps())


def test_the_report_has_the_totals_and_the_largest_loop(close):
    gaps = close(np.delete(box(4), [0, 1, 2, 3, 30], axis=0) * 3).gaps
    assert (gaps.loops, gaps.edges, gaps.triangles, gaps.area) == (2, 9, 5, 22.5)
    assert (gaps.largest_edges, gaps.largest_area, gaps.largest_width) == (6, 18, np.sqrt(45))
    assert tuple(gaps.largest_at) in {(x, y, 12) for x in (0, 3) for y in (0, 3, 6)}


def test_any_heap_of_triangles_is_closed(close, seed):
    """On so few points, edges have up to a dozen uses, and many triangles and loops are degenerate."""
    random = np.random.default_rng(seed)
    for _ in range(150):
        points = random.integers(0, 3, (random.integers(3, 12), 3)) * random.choice([1, 1e-300, 1e300])
        corners = random.choice(points, (random.integers(1, 40), 3))
        closed = close(corners, random.integers(0, random.integers(1, 5), len(corners)))
        assert closed.gaps.edges == len(open_edges(corners))
        assert not open_edges(closed.corners)


def test_caps_on_loops_that_touch_and_bend_are_wound_like_the_rest(close, seed):
    random = np.random.default_rng(seed)
    for share in np.linspace(0.05, 0.9, 30):
        whole = box(4)
        assert is_wound_alike(close(whole[random.random(len(whole)) > share]).corners)


def test_a_cap_is_wound_like_most_of_its_neighbours(close):
    corners = box(1)[2:]
    bordering = np.flatnonzero((corners[:, :, 2] == 1).sum(axis=1) == 2)
    for turned in bordering:
        mixed = corners.copy()
        mixed[turned] = mixed[turned, ::-1]
        assert normals(close(mixed).caps).tolist() == 2 * [[0, 0, 0.5]]


@pytest.mark.parametrize("turn", range(3))
@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("pattern", ["squares", "triangles"])
def test_the_gaps_of_a_chessboard_are_capped_one_by_one(close, turn, mirror, pattern):
    inner = [(x, y) for x in range(1, 7) for y in range(1, 7)]
    if pattern == "squares":
        gaps = [[2 * (8 * x + y), 2 * (8 * x + y) + 1] for x, y in inner if (x + y) % 2]
    else:
        gaps = [[2 * (8 * x + y)] for x, y in inner]
    report = close(mirror * np.roll(np.delete(box(8), np.ravel(gaps), axis=0), turn, axis=2)).gaps
    assert (report.loops, report.area) == (len(gaps), np.size(gaps) / 2)


@pytest.mark.parametrize("corners", [4, 5, 9, 60, 1000, 120_000])
def test_a_concave_flat_loop_is_covered_once(close, seed, corners):
    random = np.random.default_rng(seed)
    angles = 2 * np.pi * (np.arange(corners) + random.random(corners) / 2) / corners
    radii = 1 + 0.5 * np.sin(5 * angles) + random.random(corners) * min(3, 300 / corners)
    rim = np.stack([radii * np.cos(angles), radii * np.sin(angles), 0 * angles], axis=1)
    closed = close(cone(rim))
    area = np.cross(rim, np.roll(rim, -1, axis=0))[:, 2].sum() / 2
    assert (closed.gaps.loops, closed.gaps.largest_edges) == (1, corners)
    assert closed.gaps.area == pytest.approx(area, rel=1e-11)
    assert normals(closed.caps)[:, 2].min() >= 0


def test_a_round_cap_is_no_fan_whose_boxes_all_overlap(close):
    angles = 2 * np.pi * np.arange(4096) / 4096
    caps = close(cone(np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1))).caps
    assert np.ptp(caps[:, :, :2], axis=1).prod(axis=1).sum() < 20  # a fan's have an area of over 2,000


def test_a_crack_along_a_line_gets_a_cap_of_no_area(close):
    corners = box(1).astype(float)
    a, b, apex = corners[0]
    closed = close([[a, (a + b) / 2, apex], [(a + b) / 2, b, apex], *corners[1:]])
    assert (closed.gaps.loops, closed.gaps.area, closed.gaps.largest_width) == (1, 0, 1)
    assert is_wound_alike(closed.corners)


@pytest.mark.parametrize("shift", [(0.5, 0.5, 0.5), (1, 1, 0), (0, 0, 1)])
def test_two_bodies_with_gaps_are_each_closed_by_themselves(close, shift):
    """They overlap, or their gaps touch, or one stands on the other's gap."""
    closed = close([*box(1)[2:], *box(1)[1:] + shift], 10 * [0] + 11 * [1])
    assert closed.gaps.loops == 2
    for surface in range(2):
        assert is_wound_alike(closed.corners[closed.surface_of == surface])


def test_patches_are_capped_together_and_the_cap_joins_the_one_that_borders_it_most(close):
    closed = close(box(1)[2:], [0, 0, 1, 1, 2, 2, 2, 2, 2, 2])
    assert (closed.gaps.loops, closed.gaps.area) == (1, 1)
    assert closed.surface_of[10:].tolist() == [2, 2]
