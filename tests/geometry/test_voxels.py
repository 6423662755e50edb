"""Traversal against rational arithmetic, and the projections against traversal."""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from voxel_binding import Grid, Tracer

# The segments' type, the spacing and the origin. In the first five, what looks like a tie is one.
PLACES = {
    "unit": ("f4", (1, 1, 1), (0, 0, 0)),
    "anisotropic": ("f4", (1, 0.25, 12), (-3, 5, -24)),
    "map": ("f8", (2.5, 2.5, 0.5), (512_000, 7_497_890, -300)),
    "tiny": ("f8", (2.0**-330,) * 3, (0, 0, 0)),
    "vast": ("f8", (2.0**330,) * 3, (-(2.0**331), 0, 0)),
    "tenths": ("f8", (0.1, 0.1, 0.3), (-0.2, 0.7, 0)),
    "float32 tenths": ("f4", (0.1, 0.1, 0.3), (-0.2, 0.7, 0)),
    "map tenths": ("f8", (0.1, 0.7, 0.1), (512_000.3, 7_497_890.1, 300)),
    "flattened": ("f8", (1e6, 1, 1e-9), (0, 1 / 3, 1e-7)),
}
EXACT_PLACES = list(PLACES)[:5]
UNIT = Grid((4, 4, 4), (1, 1, 1), (0, 0, 0))
LARGEST = np.finfo("f8").max


@pytest.fixture
def tracer(library, device):
    return Tracer(library, device)


def exact_crossings(grid, segment):
    """Cuts the segment at every plane, and looks up the middle of each piece."""
    start, end = ([Fraction(float(x)) for x in point] for point in (segment[:3], segment[3:]))
    step = [b - a for a, b in zip(start, end, strict=True)]
    longest = max(map(abs, step))
    if longest == 0:
        return {}
    length = longest * Fraction(math.hypot(*(d / longest for d in step)))
    planes = [[Fraction(x) for x in grid.planes(axis)] for axis in range(3)]
    cuts = {(x - start[axis]) / step[axis] for axis in range(3) if step[axis] for x in planes[axis]}
    crossings = {}
    for a, b in pairwise(sorted({Fraction(0), Fraction(1)} | {t for t in cuts if 0 < t < 1})):
        middle = [start[axis] + (a + b) / 2 * step[axis] for axis in range(3)]
        voxel = [sum(x <= middle[axis] for x in planes[axis]) - 1 for axis in range(3)]
        if all(0 <= i < n for i, n in zip(voxel, grid.size, strict=True)):
            crossings[(voxel[2] * grid.size[1] + voxel[1]) * grid.size[0] + voxel[0]] = float(
                (b - a) * length
            )
    return crossings


def tolerance(grid):
    """The bound that docs/voxels.md states."""
    planes = [grid.planes(axis) for axis in range(3)]
    return 2e-11 * math.hypot(*(x[-1] - x[0] for x in planes)) + 4e-15 * max(abs(x).max() for x in planes)


def check_traversal(tracer, grid, segments, has_exact_ties):
    bound = tolerance(grid)
    for segment, row in zip(segments, tracer.traverse(grid, segments), strict=True):
        exact, found = exact_crossings(grid, segment), dict(row.tolist())
        assert (row["length"] > 0).all(), segment
        kept = [voxel for voxel in exact if has_exact_ties or voxel in found]
        assert row["voxel"].tolist() == kept, segment
        assert all(abs(found.get(voxel, 0) - length) <= bound for voxel, length in exact.items()), segment
        assert abs(sum(found.values()) - sum(exact.values())) <= bound, segment


def scene(place, size, count, seed):
    """Ends on corners, edges, faces and centres, in and around the grid; a third of the lines lie in planes,
    a third of the ends are anywhere, and some are pushed far away."""
    dtype, spacing, origin = PLACES[place]
    random = np.random.default_rng(seed)
    ends = random.integers(-2, 2 * np.array(size) + 3, (count, 2, 3)) / 2
    ends = np.where(random.random((count, 1, 1)) < 0.5, np.floor(ends), ends)
    ends += (random.random((count, 2, 1)) < 0.3) * random.integers(0, 256, ends.shape) / 256
    ends[:, 1] = np.where(random.random((count, 3)) < 0.15, ends[:, 0], ends[:, 1])
    diagonals = ends[::7]
    diagonals[:, 1] = diagonals[:, 0] + random.integers(-2, 3, (len(diagonals), 3)) * (max(size) // 2)
    ends += (ends - ends[:, ::-1]) * random.choice([0, 0, 0, 0, 3, 100], (count, 2, 1))
    return Grid(size, spacing, origin), (origin + ends * spacing).reshape(-1, 6).astype(dtype)


@pytest.mark.parametrize("place", PLACES)
def test_traversal_matches_rational_arithmetic(tracer, place, seed):
    check_traversal(tracer, *scene(place, (5, 4, 3), 120, seed), place in EXACT_PLACES)


@pytest.mark.parametrize("exponent", [8, 30, 52, 200, 600, 1020])
def test_far_ends_cost_no_accuracy(tracer, exponent, seed):
    """From 2^52 on the ends are rounded, and lines miss edges by less than the tolerance."""
    random = np.random.default_rng(seed)
    grid = Grid((4, 4, 4), (1, 0.5, 2), (-2, -1, -3))
    through = random.integers(-4, 5, (30, 3)) / 2
    step = random.integers(-2, 3, (30, 3)) * 2.0**exponent
    segments = np.hstack([through - step * random.choice([0, 1, 3], (30, 1)), through + step])
    check_traversal(tracer, grid, np.vstack([segments, np.roll(segments, 3, axis=1)]), exponent < 52)


@pytest.mark.parametrize("exponent", [12, 40, 70, 300])
def test_a_graze_between_far_ends_crosses_where_it_should(tracer, exponent):
    grid, far = Grid((4, 4, 4), (1, 1, 1), (-1.5, 0, 0)), 2.0**exponent
    rises = [(plane, rise) for plane in range(5) for rise in (2.0**-45, -0.25)]
    segments = [[-far, plane - rise, 0.5, far, plane + rise, 0.5] for plane, rise in rises]
    check_traversal(tracer, grid, np.array(segments), True)


def test_extreme_segments_cross_what_they_should(tracer):
    least = 5e-324
    segments = [
        [-LARGEST, -LARGEST, -LARGEST, LARGEST, LARGEST, LARGEST],
        [LARGEST, 1, 3.5, -LARGEST, 1, 3.5],
        [LARGEST, -LARGEST, 0, LARGEST, LARGEST, 0],
        [1e300, 1e300, 1e300, 2e300, 2e300, 2e300],
        [0, 0, 0, least, 0, 0],
        [0, 0, 0, -least, 0, 0],
        [0, 0, 0, 1e300, least, 0],
        [0, 0, 0, 1e300, -least, 0],
        [1, 2, 3, 1 - 2e-16, 2, 3],
        [1 - 2e-16, 2.5, 3, 1 + 3e-16, 2.5, 3],
        [-1, 2 - 2e-16, 0.5, 6, 2 + 5e-16, 0.5],
        [1.5, 1.5, 1.5, 1.5, 1.5, 1.5],
    ]
    check_traversal(tracer, UNIT, np.array(segments), True)


@pytest.mark.parametrize(
    ("spacing", "segment", "count", "total"),
    [
        ((1, 1, 4), (0.25, 0.5, 0, 1.25, 1.25, 16), 5, math.hypot(1, 0.75, 16)),
        ((2, 2, 2), (0.5, 1, 1, 1.5, 1, 1), 1, 1),
        ((2, 2, 2), (9, 9, 9, 9.5, 9.5, 9.5), 0, 0),
        ((2, 2, 2), (-100, 1, 1, 100, 1, 1), 4, 8),
        ((2, 2, 2), (0, 0, 0, 8, 8, 8), 4, 8 * math.sqrt(3)),
        ((2, 2, 2), (0, 0, 0, 8, 0, 0), 4, 8),
        ((2, 2, 2), (0, 8, 1, 8, 8, 1), 0, 0),
        ((2, 2, 2), (-1, 1, 1, 1, -1, 1), 0, 0),
    ],
    ids=["oblique", "in one voxel", "outside", "from afar", "diagonal", "lower edge", "upper face", "touch"],
)
def test_known_segments(tracer, spacing, segment, count, total):
    (row,) = tracer.traverse(Grid((4, 4, 4), spacing, (0, 0, 0)), np.array([segment], "f8"))
    assert len(row) == count
    assert row["length"].sum() == pytest.approx(total, rel=1e-15)


@pytest.mark.parametrize("place", [*EXACT_PLACES, "tenths", "map tenths", "flattened"])
def test_a_diagonal_between_rounded_corners_leaves_no_sliver(tracer, place):
    grid = Grid((50, 50, 50), *PLACES[place][1:])
    corners = np.transpose([grid.planes(axis) for axis in range(3)])
    segments = np.array([[*corners[3], *corners[47]], [*corners[50], *corners[0]]])
    up, down = tracer.traverse(grid, segments)
    assert up["voxel"].tolist() == [2551 * k for k in range(3, 47)]
    assert down["voxel"].tolist() == [2551 * k for k in range(49, -1, -1)]
    for dtype in ("f4", "f8") if place not in ("tiny", "vast") else ("f8",):
        image = tracer.back_project(grid, np.zeros(50**3, dtype), segments, np.ones(2))
        assert np.flatnonzero(image).tolist() == [2551 * k for k in range(50)]
        assert np.isfinite(tracer.project(grid, np.where(image, 1, np.nan).astype(dtype), segments)).all()


def test_errors_do_not_accumulate_and_indices_pass_32_bits(tracer):
    size = 1 << 17
    grid = Grid((size, size, size), (0.1, 0.1, 0.1), (0, 0, 0))
    (row,) = tracer.traverse(grid, np.array([[0, 0, 0, size * 0.1, size * 0.1, size * 0.05]]))
    k = np.arange(size)
    np.testing.assert_array_equal(row["voxel"], (k // 2 * size + k) * size + k)
    np.testing.assert_allclose(row["length"], 0.15, rtol=0, atol=1e-11)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("size", [(70, 45, 37), (5, 90, 1)], ids=str)
@pytest.mark.parametrize("place", ["unit", "anisotropic", "tenths", "map tenths"])
def test_projections_agree_with_traversal_and_are_adjoint(library, tracer, place, size, dtype, seed):
    grid, segments = scene(place, size, 1500, seed)
    random = np.random.default_rng(seed)
    image, values = random.random(math.prod(size)).astype(dtype), random.random(len(segments))
    rows = tracer.traverse(grid, segments)
    crossings, owners = np.concatenate(rows), np.repeat(np.arange(len(rows)), list(map(len, rows)))
    voxels, lengths = crossings["voxel"], crossings["length"]
    error = tolerance(grid) + (dtype == "f4") * 2e-5 * math.hypot(*grid.spacing)
    relative = 1e-6 if dtype == "f4" else 1e-13

    forward = tracer.project(grid, image, segments)
    np.testing.assert_allclose(
        forward, np.bincount(owners, image[voxels] * lengths, len(rows)), relative, error
    )
    back = tracer.back_project(grid, np.zeros_like(image), segments, values)
    expected = np.bincount(voxels, values[owners] * lengths, len(image))
    np.testing.assert_allclose(back, expected, 10 * relative, 4 * error)
    assert forward @ values == pytest.approx(back @ image.astype("f8"), rel=1e-6 if dtype == "f4" else 1e-9)

    cpu = Tracer(library, "cpu")
    assert crossings.tobytes() == np.concatenate(cpu.traverse(grid, segments)).tobytes()
    assert forward.tobytes() == cpu.project(grid, image, segments).tobytes()


@pytest.mark.parametrize(("origin", "width"), [(1e11 + 0.3, 12), (1e8 + 0.3, 20_000)])
def test_rounded_planes_bring_no_other_voxel_into_a_float32_projection(tracer, origin, width):
    grid = Grid((width, 9, 1), (0.1, 0.1, 0.1), (0, origin, 0))
    y = grid.planes(1)
    for first, last in [(0, 2), (1, 3), (2, 4), (3, 5), (4, 6), (8, 6), (7, 5), (6, 4), (5, 3)]:
        segments = np.array([[0.05, y[first], 0.05, width * 0.1 - 0.05, y[last], 0.05]])
        (row,) = tracer.traverse(grid, segments)
        image = tracer.back_project(grid, np.zeros(width * 9, "f4"), segments, np.ones(1))
        assert set(np.flatnonzero(image)) <= set(row["voxel"])
        np.testing.assert_allclose(image[row["voxel"]], row["length"], rtol=0, atol=3e-6)


def test_float32_errors_do_not_accumulate(tracer):
    grid = Grid((30_000, 11, 7), (0.1, 0.1, 0.1), (0, 0, 0))
    segments = np.array([[0.03, 0.01, 0.69, 2999.9, 1.08, 0.02]])
    (row,) = tracer.traverse(grid, segments)
    image = tracer.back_project(grid, np.zeros(30_000 * 77, "f4"), segments, np.ones(1))
    np.testing.assert_allclose(image[row["voxel"]], row["length"], rtol=0, atol=2e-6)
    assert tracer.project(grid, np.ones_like(image), segments) == pytest.approx(row["length"].sum(), rel=1e-7)


def test_segments_may_span_many_chunks_and_batches(tracer, full_size):
    grid, few = scene("unit", (3, 2, 2), 101, 0)
    copies = (2**24 if full_size else 2**18) // len(few) + 1
    many, image = np.tile(few, (copies, 1)), np.arange(12.0)
    for trace in (
        lambda segments: np.diff(tracer.traverse_flat(grid, segments)[0]),
        lambda segments: tracer.traverse_flat(grid, segments)[1],
        lambda segments: tracer.project(grid, image, segments),
    ):
        assert trace(many).tobytes() == trace(few).tobytes() * copies
    once, back = (tracer.back_project(grid, 0 * image, rows, np.ones(len(rows))) for rows in (few, many))
    np.testing.assert_allclose(back, copies * once, 1e-9)
