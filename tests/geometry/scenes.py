"""Seeded scenes that are hard for floating point. Each gives float64 vertices, triangles and segments, with
coordinates below 8 in magnitude."""

import numpy as np


def lattice(random):
    """Small integers: shared edges, T-junctions, overlaps, zero areas and lengths, segments in planes."""
    vertices = random.integers(-2, 3, (24, 3)).astype(float)
    return vertices, random.integers(0, 24, (40, 3)), random.integers(-3, 4, (150, 6)).astype(float)


def sheared_lattice(random):
    """The same coincidences, exact in float32, but along no axis and hidden in many digits."""
    vertices, triangles, segments = lattice(random)
    shear = random.integers(-(2**20), 2**20, (3, 3)) / 2**21
    return vertices @ shear, triangles, (segments.reshape(-1, 3) @ shear).reshape(-1, 6)


def surface(random, side):
    x, y = np.meshgrid(*2 * [np.linspace(-3, 3, side)])
    vertices = np.stack([x.ravel(), y.ravel(), 0 * x.ravel()], 1) + random.random((side * side, 3)) / side
    k = np.arange(side * side).reshape(side, side)[:-1, :-1].ravel()
    return vertices, np.stack([k, k + 1, k + side, k + 1, k + side + 1, k + side], 1).reshape(-1, 3)


def aimed(random):
    """Segments that cross, start or end at the corners, edges and faces of a rough surface, to a rounding."""
    vertices, triangles = surface(random, 12)
    weights = random.random((300, 3)) * (random.random((300, 3)) < 0.5)
    weights[:, 0] += 0.1
    corners = vertices[triangles[random.integers(len(triangles), size=300)]]
    targets = (corners * (weights / weights.sum(1, keepdims=True))[:, :, None]).sum(1)
    along = random.uniform(-1, 1, (300, 3)) * (random.random((300, 3)) < 0.7)
    before, after = random.choice([0, 1, 1, 2], (2, 300, 1))
    return vertices, triangles, np.hstack([targets - before * along, targets + after * along])


def grazing(random):
    """Segments that cross a triangle at angles down to a rounding."""
    corners = random.uniform(-1, 1, (10, 3, 3))
    chosen = corners[random.integers(10, size=200)]
    targets = chosen.mean(1)
    along = (
        chosen[:, 1] - chosen[:, 0] + random.normal(size=(200, 3)) * 10 ** random.uniform(-18, -2, (200, 1))
    )
    return corners.reshape(-1, 3), np.arange(30).reshape(-1, 3), np.hstack([targets - along, targets + along])


def soup(random):
    """No coincidences, and many contacts on a segment."""
    corners = random.uniform(-2, 2, (120, 1, 3)) + random.uniform(-2, 2, (120, 3, 3))
    return corners.reshape(-1, 3), np.arange(360).reshape(-1, 3), random.uniform(-3, 3, (100, 6))


def sheets(heights, random, count):
    """Squares of two triangles at given heights, in random order, and segments across them."""
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], heights.dtype)
    vertices = np.column_stack([np.tile(square, (len(heights), 1)), np.repeat(heights, 4)])
    triangles = (4 * np.arange(len(heights))[:, None, None] + [[0, 1, 2], [0, 2, 3]]).reshape(-1, 3)
    segments = random.integers(0, 5, (count, 6)).astype(heights.dtype) / 4
    segments[:, [2, 5]] = random.choice(heights, (count, 2))
    segments[:2, [2, 5]] = [[-7, 7], [7, -7]]
    return vertices, random.permutation(triangles), segments


def skewer(random, points):
    """Three unrelated triangles through each of some points on a line, and segments along that line."""
    step = random.integers(1, 9, 3) / 256
    centres = np.repeat(np.arange(points), 3)[:, None] * step
    one, two = random.integers(-9, 10, (2, 3 * points, 3)) / 64
    third = -one - two * random.integers(0, 2, (3 * points, 1))  # the point is on an edge or inside
    vertices = (centres[:, None] + np.stack([one, two, third], 1)).reshape(-1, 3)
    ends = np.vstack([[[-1, points], [points, -1]], random.integers(points, size=(6, 2))])
    triangles = random.permutation(np.arange(9 * points).reshape(-1, 3))
    return vertices, triangles, (ends[:, :, None] * step).reshape(-1, 6)


def box_corners(random):
    """Triangles of many sizes, and segments that end on their corners, at the edge of their boxes."""
    sizes = 2.0 ** random.integers(-20, 0, (100, 1, 1))
    spans = random.uniform(-1, 1, (100, 3, 3)) * sizes * (random.random((100, 1, 3)) < 0.7)
    vertices = (random.uniform(-3, 3, (100, 1, 3)) + spans).reshape(-1, 3)
    corners = random.choice(vertices, 100)
    others = corners + random.uniform(-3, 3, (100, 3)) * 2.0 ** random.integers(-30, 1, (100, 3))
    segments = np.vstack([np.hstack([corners, others]), np.hstack([others, corners])])
    return vertices, np.arange(300).reshape(-1, 3), segments


SCENES = [lattice, sheared_lattice, aimed, grazing, soup, box_corners]
