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


def every_exponent(random, dtype):
    limits = np.finfo(dtype)
    sizes = np.array([0, limits.smallest_subnormal, limits.tiny * 1.3, 1 / 3, limits.max / 3, limits.max])
    return (random.choice(sizes, (136, 3)) * random.choice([-1, 1], (136, 3))).astype(dtype)


SCENES = [lattice, sheared_lattice, aimed, grazing, soup, box_corners]


def tetrahedra(random, count=8):
    """Closed by parity alone: they cross, coincide in part, and may be flat."""
    vertices = random.integers(-2, 3, (14, 3)).astype(float)
    corners = np.array([random.choice(14, 4, replace=False) for _ in range(count)])
    triangles = corners[:, [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]].reshape(-1, 3)
    return vertices, triangles, random.integers(-4, 5, (30, 6)) / 2


def cube(corner, side=1):
    """Twelve triangles with vertices of their own, as in an STL."""
    quads = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
    points = np.array(corner) + side * np.indices((2, 2, 2)).reshape(3, -1).T
    return points[quads[:, [0, 1, 2, 0, 2, 3]].ravel()].astype(float)


def blocks(random):
    """Cubes that touch, and segments that run in their faces and along their edges."""
    vertices = np.vstack([cube(corner) for corner in random.integers(-1, 1, (4, 3))])
    segments = random.integers(-3, 4, (30, 6)) / 2
    segments[:, 3:] = np.where(random.random((30, 3)) < 0.4, segments[:, :3], segments[:, 3:])
    return vertices, np.arange(len(vertices)).reshape(-1, 3), segments


def sheared_blocks(random):
    vertices, triangles, segments = blocks(random)
    shear = random.integers(-(2**19), 2**19, (3, 3)) / 2**20
    return vertices @ shear, triangles, (segments.reshape(-1, 3) @ shear).reshape(-1, 6)


SOLIDS = [tetrahedra, blocks, sheared_blocks]

# A type, and a scale and an offset for the axes. Powers of two keep coincidences, and others blur them.
PLACES = {
    "float32": ("f4", 1, 0),
    "float32 thirds": ("f4", 1 / 3, 0),
    "float32 1e-30": ("f4", 1e-30, 0),
    "float32 1e-12": ("f4", 1e-12, 0),
    "float32 1e11": ("f4", 1e11, 0),
    "float32 subnormal": ("f4", 2.0**-140, 0),
    "float32 largest": ("f4", 2.0**125, 0),
    "float32 map": ("f4", 25, (512_000, 7_497_890, 300)),
    "float32 flattened": ("f4", (1e6, 1, 1e-9), 0),
    "float64": ("f8", 1, 0),
    "float64 thirds": ("f8", 1 / 3, 0),
    "float64 1e-300": ("f8", 1e-300, 0),
    "float64 1e-105": ("f8", 1e-105, 0),
    "float64 1e-95": ("f8", 1e-95, 0),
    "float64 1e98": ("f8", 1e98, 0),
    "float64 1e300": ("f8", 1e300, 0),
    "float64 subnormal": ("f8", 2.0**-1066, 0),
    "float64 largest": ("f8", 2.0**1021, 0),
    "float64 map": ("f8", 0.1, (512_345.678, 7_497_890.2, 301.7)),
    "float64 flattened": ("f8", (1e200, 1, 1e-200), 0),
}


def placed(scene, place):
    vertices, triangles, segments = scene
    dtype, scale, offset = PLACES[place]
    vertices, ends = (
        (points * scale + offset).astype(dtype) for points in (vertices, segments.reshape(-1, 3))
    )
    return vertices, triangles, ends.reshape(-1, 6)


def as_rays(segments, random):
    """Directions along the segments, to a rounding. Most are scaled by a power of two, some of them far."""
    limits = np.finfo(segments.dtype)
    directions = segments[:, 3:] / 2 - segments[:, :3] / 2
    exponents = np.frexp(abs(directions).max(1))[1]
    far = random.integers(limits.minexp - 10, limits.maxexp, len(segments)) - exponents
    shifts = np.choose(random.integers(3, size=len(segments)), [0 * far, -exponents, far])
    return np.hstack([segments[:, :3], np.ldexp(directions, shifts[:, None])])
