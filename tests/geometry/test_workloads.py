"""The benchmarks' workloads, whose answers are known."""

import numpy as np
import pytest
import workloads

TERRAIN_CONTACTS = {1_000_000: 499_436, 10_000_000: 5_001_202}


def as_float32(vertices, triangles, starts, ends):
    return vertices.astype("f4"), triangles, np.hstack([starts, ends]).astype("f4")


def test_half_of_the_terrain_segments_have_a_contact(answers, full_size):
    size = 10_000_000 if full_size else 1_000_000
    result = answers(*as_float32(*workloads.terrain(size)))
    assert [int(arrays["hit"].sum()) for arrays in result.values()] == 3 * [TERRAIN_CONTACTS[size]]


def test_a_segment_through_a_vertex_counts_once(answers, full_size):
    result = answers(*as_float32(*workloads.vertices_only(10_000_000 if full_size else 50_000)))
    assert (result["count"]["count"] == 1).all()


def test_the_bunny_agrees_with_embree_to_its_accuracy(answers, meshes, full_size):
    size = 10_000_000 if full_size else 100_000
    result = answers(*as_float32(*workloads.bunny(size, meshes)))
    assert result["any"]["hit"].mean() == pytest.approx(0.6501669, abs=1e-6 if full_size else 5e-3)
    assert ((result["count"]["count"] > 0) == result["any"]["hit"]).all()
    assert ((result["first"]["triangle"] >= 0) == result["any"]["hit"]).all()
