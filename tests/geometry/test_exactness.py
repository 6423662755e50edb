"""Every mode against rational arithmetic."""

import json
import math
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import rational
import scenes

CASES = json.loads(Path(__file__).with_name("segments.json").read_text())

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


def exact(numbers):
    return [Fraction(x) for x in numbers.tolist()]


def check_position(first, i, contact, corners, segment):
    t, u, v = (Fraction(first[name][i]) for name in "tuv")
    assert abs(t - contact.t) <= 1e-9
    assert abs(u - contact.u) <= 1e-6
    assert abs(v - contact.v) <= 1e-6
    assert 0 <= t <= 1
    assert min(u, v) >= 0
    assert float(u) + float(v) <= 1
    for value, true_value in ((t, contact.t), (u, contact.u), (v, contact.v)):
        assert value == true_value or true_value not in (0, 1)
    least = Fraction(2) ** -1072
    start, end = exact(segment[:3]), exact(segment[3:])
    for p, q, values, given in zip(start, end, map(exact, corners.T), exact(first["point"][i]), strict=True):
        allowed = (max(values) - min(values)) / 500_000 + max(map(abs, values)) / 10**15 + least
        assert abs(given - (p + (q - p) * contact.t)) <= allowed
        assert min(p, q) <= given <= max(p, q)
    squared = t * t * sum((q - p) ** 2 for p, q in zip(start, end, strict=True))
    if math.isinf(first["distance"][i]):
        assert squared > (Fraction(sys.float_info.max) * (1 - Fraction(1, 10**15))) ** 2
    elif t > 1e-100 or t == 0:
        distance = Fraction(first["distance"][i])
        allowed = distance / 10**15 + least
        assert max(distance - allowed, 0) ** 2 <= squared <= (distance + allowed) ** 2


def check(answers, vertices, triangles, segments):
    """Returns the true contacts."""
    expected = rational.contacts(vertices, triangles, segments)
    result = answers(vertices, triangles, segments)
    first = result["first"]
    for mode in result:
        assert result[mode]["hit"].tolist() == [int(bool(found)) for found in expected]
    assert result["count"]["count"].tolist() == [len(found) for found in expected]
    assert first["triangle"].tolist() == [found[0].triangle if found else -1 for found in expected]
    for i, found in enumerate(expected):
        if found:
            check_position(first, i, found[0], vertices[triangles[found[0].triangle]], segments[i])
        else:
            assert all(np.isnan(first[name][i]).all() for name in ("t", "u", "v", "distance", "point"))
    return expected


@pytest.fixture
def random(request, seed):
    return np.random.default_rng([seed, *request.node.name.encode()])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_known_cases(answers, case):
    arrays = np.array(case["vertices"], float), np.array(case["triangles"]), np.array(case["segments"], float)
    found = check(answers, *arrays)
    assert [[{"t": float(c.t), "triangle": c.triangle} for c in row] for row in found] == case["contacts"]


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_unrelated_triangles_on_different_lattices_tie(answers, order):
    vertices = np.array([[0, 2, -2], [2, 0, 2], [0, 2, 0], [1, 1, 2], [0, 2, -1], [2, 0, 2]]) / 3
    segments = np.array([[0, 0, 1, 3, 2, 1]]) / 3
    triangles = np.arange(6).reshape(2, 3)[order]
    assert len(check(answers, vertices.astype("f4"), triangles, segments.astype("f4"))[0]) == 1


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("scene", scenes.SCENES, ids=lambda scene: scene.__name__)
def test_scenes_at_any_scale_and_place(answers, random, scene, place):
    dtype, scale, offset = PLACES[place]
    vertices, triangles, segments = scene(random)
    vertices, ends = (
        (points * scale + offset).astype(dtype) for points in (vertices, segments.reshape(-1, 3))
    )
    assert any(check(answers, vertices, triangles, ends.reshape(-1, 6)))


@pytest.mark.parametrize(("mesh_type", "segment_type"), [("f4", "f8"), ("f8", "f4")])
def test_mixed_precisions_widen(answers, random, mesh_type, segment_type):
    vertices, triangles, segments = scenes.aimed(random)
    assert any(check(answers, vertices.astype(mesh_type), triangles, segments.astype(segment_type)))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
class TestExtremes:
    def test_the_whole_range_of_exponents_in_one_triangle(self, answers, random, dtype):
        limits = np.finfo(dtype)
        sizes = np.array([0, limits.smallest_subnormal, limits.tiny * 1.3, 1 / 3, limits.max / 3, limits.max])
        points = (random.choice(sizes, (136, 3)) * random.choice([-1, 1], (136, 3))).astype(dtype)
        assert any(check(answers, points[:36], np.arange(36).reshape(-1, 3), points[36:].reshape(-1, 6)))

    def test_a_thousand_stacked_sheets(self, answers, random, dtype):
        found = check(answers, *scenes.sheets(np.linspace(-5, 5, 1000, dtype=dtype), random, 8))
        assert len(found[0]) == len(found[1]) == 1000

    def test_sheets_one_ulp_apart(self, answers, random, dtype):
        found = check(
            answers, *scenes.sheets((1 + np.arange(70) * np.finfo(dtype).eps).astype(dtype), random, 8)
        )
        assert len(found[0]) == len(found[1]) == 70

    def test_every_count_around_the_contacts_kept_in_a_round(self, answers, random, dtype):
        vertices, triangles, _ = scenes.sheets(np.arange(70, dtype=dtype), random, 2)
        segments = np.array([[x, 0.25, -1, 0.25, 0.25, z] for x in (0.25, 0.9) for z in range(70)], dtype)
        assert [len(found) for found in check(answers, vertices, triangles, segments)] == 2 * [*range(1, 71)]

    def test_unrelated_triangles_tie_where_a_round_ends(self, answers, random, dtype):
        vertices, triangles, segments = scenes.skewer(random, 70)
        assert len(check(answers, vertices.astype(dtype), triangles, segments.astype(dtype))[0]) > 64

    def test_many_copies_of_one_triangle_are_one_contact(self, answers, dtype):
        vertices = np.array([[0.1, 0, 0], [1, 0.1, 0.3], [0, 1, 0.7]], dtype)
        segments = np.array([[0.3, 0.3, -1, 0.2, 0.3, 1]], dtype)
        assert len(check(answers, vertices, np.tile([[0, 1, 2], [2, 1, 0]], (200, 1)), segments)[0]) == 1

    @pytest.mark.parametrize("far", [1e4, 1e9, 1e30, 3e38])
    def test_a_stray_vertex(self, answers, random, dtype, far):
        vertices, triangles, segments = scenes.aimed(random)
        vertices[77] = (far, -far, far / 3)
        assert any(check(answers, vertices.astype(dtype), triangles, segments.astype(dtype)))

    @pytest.mark.parametrize("far", [1e3, 1e9, 1e30, 3e38])
    def test_very_long_segments(self, answers, random, dtype, far):
        vertices, triangles, segments = scenes.aimed(random)
        segments = segments[:90]
        along = (segments[:, 3:] - segments[:, :3]) / 4
        segments[:60, 3:] += far * along[:60]
        segments[30:, :3] -= far * along[30:]
        assert any(check(answers, vertices.astype(dtype), triangles, segments.astype(dtype)))

    def test_triangles_that_would_make_the_tree_a_chain(self, answers, dtype):
        sizes = 2.0 ** np.arange(-120, 120)
        vertices = (sizes[:, None, None] * np.eye(3)).reshape(-1, 3).astype(dtype)
        segments = (sizes[::10, None] * [0, 0, 0, 1, 1.5, 0.75]).astype(dtype)
        assert len(check(answers, vertices, np.arange(720).reshape(-1, 3), segments)[-1]) == 232
