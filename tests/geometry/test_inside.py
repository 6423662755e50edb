"""Points and intervals in solids, against rational arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
import rational
import scenes

WHERE = ["outside", "inside", "surface"]
MODES = ["locate", "intervals"]

# Integers of thousands of bits are slow in Python, so the extremes get few segments.
FEW_DIGITS = ["float32", "float32 thirds", "float32 map", "float64", "float64 thirds", "float64 map"]


def check(answers, vertices, triangles, segments, surfaces=None, solids=None, are_rays=False):
    """`solids` has the solid of each triangle. Returns where the starts lie, and the rows' sizes."""
    solids = np.zeros(len(triangles), int) if solids is None else solids
    points, lines = rational.as_integers(vertices, segments)
    members = {int(name): np.flatnonzero(solids == name).tolist() for name in np.unique(solids)}
    shapes = {
        name: rational.Solid([[points[k] for k in triangles[i]] for i in own])
        for name, own in members.items()
    }
    result = answers(vertices, triangles, segments, modes=MODES, surfaces=surfaces, are_rays=are_rays)
    places, found = result["locate"], result["intervals"]
    for i, line in enumerate(lines):
        holders = (
            (where, name) for name, shape in shapes.items() if (where := shape.locate(line[:3])) != "outside"
        )
        assert (WHERE[places["where"][i]], places["surface"][i]) == next(holders, ("outside", -1))
        assert places["contains"][i] == (places["where"][i] != 0)
        row = np.arange(*found["offsets"][i : i + 2])
        assert (np.diff(found["t"][row, 0]) >= 0).all()
        assert set(found["surface"][row]) <= set(shapes)
        for name, shape in shapes.items():
            expected = shape.intervals(line[:3], rational.end_of(line, are_rays), are_rays)
            own = row[found["surface"][row] == name]
            assert found["triangle"][own].tolist() == [
                [members[name][k] if k >= 0 else -1 for _, k in span] for span in expected
            ]
            assert (np.diff(found["t"][own].ravel()) >= 0).all()
            for given, (t, _) in zip(
                found["t"][own].ravel(), (bound for span in expected for bound in span), strict=True
            ):
                assert abs(Fraction(given) - t) <= Fraction(1e-9) * (t if are_rays else 1)
    return [WHERE[where] for where in places["where"]], np.diff(found["offsets"]).tolist()


@pytest.mark.parametrize("place", scenes.PLACES)
def test_solids_at_any_scale_and_place(answers, random, full_size, place):
    count = (10 if place in FEW_DIGITS else 1) * (3 if full_size else 1)
    for scene in scenes.SOLIDS:
        vertices, triangles, segments = scenes.placed(scene(random), place)
        check(answers, vertices, triangles, segments[:count])


@pytest.mark.parametrize("scene", scenes.SOLIDS, ids=lambda scene: scene.__name__)
def test_rays_have_intervals(answers, random, scene):
    def has_an_interval():
        vertices, triangles, segments = scene(random)
        segments[:, 3:] = (segments[:, 3:] - segments[:, :3]) / 8
        return any(check(answers, vertices, triangles, segments, are_rays=True)[1])

    assert any(has_an_interval() for _ in range(8))  # all rays may rightly miss a scene


def cubes(*corners_and_sides):
    vertices = np.vstack([scenes.cube(corner, side) for corner, side in corners_and_sides])
    return vertices, np.arange(len(vertices)).reshape(-1, 3)


def test_a_cube_is_half_open_and_a_graze_is_no_interval(answers):
    cases = [
        ([0.5, 0.5, 0.5, 0.5, 0.5, 0.75], "inside", [[0, 1]]),
        ([-1, -1, -1, 3, 3, 3], "outside", [[0.25, 0.5]]),  # through two corners
        ([0, 0.5, 0.5, 2, 0.5, 0.5], "surface", [[0, 0.5]]),
        ([1, 0.5, 0.5, 2, 0.5, 0.5], "surface", []),
        ([-1, 1, 0.5, 1, -1, 0.5], "outside", []),  # grazes an edge
        ([0, 0.5, -1, 0, 0.5, 3], "outside", [[0.25, 0.5]]),  # in a low face
        ([1, 0.5, -1, 1, 0.5, 3], "outside", []),  # in a high one
        ([0.5, 0.5, 0.5, 0.5, 0.5, 0.5], "inside", []),
        ([0.5, 0.5, 0.5, 0.5, np.nan, 0.5], "inside", []),
        ([0.5, 0.5, -np.inf, 0.5, 0.5, 0.5], "outside", []),
    ]
    segments = np.array([case[0] for case in cases])
    result = answers(*cubes(((0, 0, 0), 1)), segments, modes=MODES)
    found = result["intervals"]
    assert [WHERE[where] for where in result["locate"]["where"]] == [case[1] for case in cases]
    assert [row.tolist() for row in np.split(found["t"], found["offsets"][1:-1])] == [
        case[2] for case in cases
    ]
    assert found["distance"] == pytest.approx(
        np.array([[0, 0.25], [3**0.5, 12**0.5], [0, 1], [1, 2]]), rel=1e-15
    )


def test_a_point_is_found_on_a_triangle_whose_plane_holds_the_sounding_ray(answers):
    ray = np.array([float.fromhex("0x1.9e377ap-6"), float.fromhex("0x1.6a09e6p-6"), 1])
    vertices = np.array([[0, 0, 0], 4 * ray, [4, 0, 0], [0, 4, 0]])
    triangles = np.array([[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]])
    starts = (
        np.outer([1, 1, 1, -1, -1, 1], ray) + np.array([[0, 1, 3.5, 0, 1, 0], [0, 0, 0, 0, 0, 1], 6 * [0]]).T
    )
    where, _ = check(answers, vertices, triangles, np.hstack([starts, starts + ray]))
    assert where == ["surface", "surface", "outside", "outside", "outside", "surface"]


def test_a_shell_in_a_shell_is_a_cavity_unless_it_is_a_surface_of_its_own(answers):
    mesh, segments = cubes(((1, 1, 1), 1), ((0, 0, 0), 3)), np.array([[1.5, 1.25, 1.5, 9, 1.5, 1.5]])
    assert check(answers, *mesh, segments) == (["outside"], [1])
    names = np.repeat([0, 1], 12)
    assert check(answers, *mesh, segments, names, names) == (["inside"], [2])


def test_surfaces_that_are_closed_only_together_are_one_solid(answers, random):
    mesh = cubes(((0, 0, 0), 1), ((-1, -1, -1), 2))
    surfaces = np.concatenate([np.full(12, 1), random.permutation(np.arange(12) % 3 * 2)])
    assert any(check(answers, *mesh, scenes.blocks(random)[2], surfaces, surfaces % 2)[1])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_more_solids_than_a_window_and_more_contacts_than_a_round(answers, random, dtype):
    corners = random.integers(0, 3, (150, 3)) * [9, 1, 1] + random.integers(0, 9, (150, 1)) * [1, 0, 0]
    vertices, triangles = cubes(*((corner, 2) for corner in corners))
    names = np.repeat(random.permutation(150), 12)
    segments = np.array([[-1, 2, 2, 40, 2, 2], [20.1, 1.3, 1.2, -3, 1.7, 1.1]], dtype)
    assert min(check(answers, vertices.astype(dtype), triangles, segments, names, names)[1]) > 32


def test_the_first_solid_that_holds_a_point_is_named_however_many_there_are(answers, random):
    order = random.permutation(300)
    mesh = cubes(*(((0, 0, k), 1.5) for k in order))
    heights = np.arange(-4, 1208) / 4
    points = np.column_stack([np.full((len(heights), 2), 0.25), heights])
    found = answers(*mesh, np.hstack([points, points]), modes=["locate"], surfaces=np.arange(3600) // 12)[
        "locate"
    ]
    holds = (order <= heights[:, None]) & (heights[:, None] <= order + 1.5)
    assert found["surface"].tolist() == np.where(holds.any(1), holds.argmax(1), -1).tolist()


def test_a_mesh_that_is_not_closed_is_refused(answers):
    vertices, triangles = cubes(((0, 0, 0), 1))
    for mode in MODES:
        with pytest.raises(AssertionError, match="not closed"):
            answers(vertices, triangles[1:], np.zeros((1, 6)), modes=[mode])
