"""Triangles with a polygon's outline cover it exactly once if none of them is turned over."""

from collections import Counter

import numpy as np
import pytest
from mesh_files import load_all, obj


def turn(a, b, c):
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def edges(ring):
    return zip(ring, [*ring[1:], ring[0]], strict=True)


def outline(rings):
    forward = Counter(edge for ring in rings for edge in edges(ring))
    return forward - Counter({(b, a): count for (a, b), count in forward.items()})


def grown_polygon(random):
    """The outline of random cells of a grid, rich in collinear corners. It may touch itself."""
    ring, cells = [(0, 0), (1, 0), (1, 1), (0, 1)], {(1, 1)}
    for _ in range(random.integers(2, 60)):
        i = random.integers(len(ring))
        (ax, ay), (bx, by) = ring[i - 1], ring[i]
        dx, dy = by - ay, ax - bx
        if (centre := (ax + bx + dx, ay + by + dy)) not in cells:
            cells.add(centre)
            ring[i:i] = [(ax + dx, ay + dy), (bx + dx, by + dy)]
    return ring


def star_polygon(random):
    count = random.integers(4, 200)
    angles = (np.arange(count) + 0.9 * random.random(count)) * 2 * np.pi / count
    radii = random.uniform(1e5, 1e6, count)
    return [(int(r * np.cos(a)), int(r * np.sin(a))) for r, a in zip(radii, angles, strict=True)]


def from_any_corner(ring, random):
    start = random.integers(len(ring))
    return ring[start:] + ring[:start]


def square_with_a_hole(random):
    ring = [(0, 0), (9, 0), (9, 9), (0, 9), (0, 0), (3, 3), (3, 6), (6, 6), (6, 3), (3, 3)]
    return from_any_corner(ring, random)


def dart(random):
    return from_any_corner([(0, 0), (9, 4), (0, 8), (int(random.integers(9)), 4)], random)


def in_space(ring, random):
    """Exactly in a slanted plane, facing any way, in map coordinates or at an extreme scale."""
    points = np.array([(x, y, (x - 2 * y) / 4) for x, y in ring])[:, random.permutation(3)]
    points *= random.choice([-1, 1], 3)
    return ((points + random.choice([0, 6e6])) * 2.0 ** random.choice([-900, 0, 900])).tolist()


@pytest.mark.parametrize("make", [grown_polygon, star_polygon, square_with_a_hole, dart])
def test_a_concave_polygon_is_covered_exactly_once(build, tmp_path, make):
    random = np.random.default_rng(4)
    rings = [make(random) for _ in range(100)]
    contents = [obj(in_space(ring, random), [range(len(ring))]) for ring in rings]
    for ring, mesh in zip(rings, load_all(build, tmp_path, ".obj", contents), strict=True):
        triangles = mesh.triangles.tolist()
        assert len(triangles) == len(ring) - 2
        assert outline(triangles) == outline([range(len(ring))])
        assert all(turn(*(ring[i] for i in triangle)) >= 0 for triangle in triangles), ring


def test_a_polygon_that_crosses_itself_keeps_its_outline(build, tmp_path):
    points = np.random.default_rng(5).normal(size=(40, 3)).tolist()
    [mesh] = load_all(build, tmp_path, ".obj", [obj(points, [range(40)])])
    assert outline(mesh.triangles.tolist()) == outline([range(40)])


def test_a_comb_with_the_most_corners_is_covered_exactly_once(build, tmp_path):
    """Every ear spans nearly all of the corners along x."""
    teeth = 24999
    ring = [(x, 2 * k + y) for k in range(teeth) for x, y in [(1, 0), (99999, 0), (99999, 1), (1, 1)]]
    ring += [(1, 2 * teeth), (0, 2 * teeth), (0, 1), (0, 0)]
    points = [(x, y, 0) for x, y in ring]
    mesh, refusal = load_all(
        build, tmp_path, ".obj", [obj(points, [face]) for face in (range(len(ring)), [0] * 100001)]
    )
    areas = turn(*mesh.corners.transpose(1, 2, 0))
    assert areas.min() >= 0
    assert areas.sum() == 2 * (99998 + 2) * teeth
    assert "the limit of 100000 corners in one face" in refusal
