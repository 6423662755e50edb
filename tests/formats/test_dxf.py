import re
from functools import partial

import numpy as np
import pytest
from dxf_files import (
    binary,
    block,
    drawing,
    entity,
    face,
    grid,
    insert,
    mesh,
    point,
    polyface,
    section,
    text,
)
from mesh_files import Mesh, load_all

SQUARE = np.add([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], [500000.1, 6000000.2, 0.3])
HALVES = SQUARE[[[0, 1, 2], [0, 2, 3]]]
TRIANGLE = np.array([[1.0, 0, 0], [0, 2, 0], [0, 0, 4]])
PART = block("part", [face(TRIANGLE)])


@pytest.fixture
def load_files(build, tmp_path):
    return partial(load_all, build, tmp_path, ".dxf")


@pytest.fixture
def load(load_files):
    """Gives what a drawing gives as text, having checked that both binary forms give the same."""

    def load_forms(entities, blocks=()):
        groups = drawing(entities, blocks)
        first, *others = load_files([text(groups), binary(groups), binary(groups, has_wide_codes=False)])
        for other in others:
            if isinstance(first, Mesh):
                assert np.array_equal(first.corners, other.corners)
                assert first.labels == other.labels
            else:
                assert re.sub(r"\d.dxf: (line|byte) \d+", "", first) == re.sub(r"\d.dxf: byte \d+", "", other)
        return first

    return load_forms


def assert_corners(loaded, expected):
    assert isinstance(loaded, Mesh), loaded
    assert np.array_equal(loaded.corners, expected)


@pytest.mark.parametrize(
    "entities",
    [
        [face(SQUARE)],
        [face(SQUARE[[0, 1, 2, 2]]), face(SQUARE[[0, 2, 3]])],
        [face(SQUARE[[0, 1, 2, 0]]), face(SQUARE[[0, 0, 2, 3]])],
        [face(SQUARE)[:2] + face(SQUARE)[:1:-1] + [(70, 5), (1001, "REVIT"), (1070, 1)]],
        [face(SQUARE[[0, 1, 3, 2]], kind="SOLID")],
        [polyface(SQUARE, [[0, 1, 2, 3]])],
        [polyface(SQUARE, [[0, 1, 2, 2], [0, 1]]), polyface(SQUARE[::-1], [[3, 1, 0, -1]])],
        [grid([SQUARE[[0, 1]], SQUARE[[3, 2]]])],
        [mesh(SQUARE, [[0, 1, 2, 3]])],
        [mesh(SQUARE, [[0, 1, 2]]), mesh(SQUARE[::-1], [[3, 1, 0, 3]])],
    ],
)
def test_each_kind_of_face_gives_its_triangles_exactly(load, entities):
    assert_corners(load(entities), HALVES)


def test_what_has_no_surface_or_is_on_paper_is_skipped(load):
    line = entity("POLYLINE", (70, 8)) + entity("VERTEX", *point([1, 2, 3]), (70, 32)) + entity("SEQEND")
    on_paper = [
        [*groups[:2], (67, 1), *groups[2:]] for groups in (face(SQUARE), polyface(SQUARE, [[0, 1, 2]]))
    ]
    others = [entity("TEXT", (1, ""), (39, 1.0)), entity("LINE", *point([0, 0, 0])), entity("BODY", (67, 1))]
    unused = block("unused", [entity("3DSOLID"), polyface(SQUARE, [[0, 1, 2, 99]]), face(TRIANGLE)])
    loaded = load([line, *on_paper, face(SQUARE), *others], [unused])
    assert_corners(loaded, HALVES)
    assert len(loaded.vertices) == 4


def test_files_that_bend_the_rules_are_read(load_files):
    records = polyface(SQUARE, [[0, 1, 2, 3]])
    starts = [k for k, (code, _) in enumerate(records) if code == 0]
    face_first = records[: starts[1]] + records[starts[5] : starts[6]] + records[starts[1] : starts[5]]
    wrong_flags = [(70, 128) if group == (70, 192) else group for group in records]
    no_z = [group for group in face(SQUARE) if group[0] < 30] + [(38, 0.3)]
    whole = drawing([face(SQUARE)])
    contents = [text(drawing([groups])) for groups in (face_first, wrong_flags, no_z)]
    contents += [text([group for each in whole for group in [(999, "0"), each]]), text(whole) + b"\0\0"]
    contents += [text(whole[:-1]), text(whole[:-2] + whole[-1:]), text([*face(SQUARE), (0, "EOF")])]
    contents += [text(whole[:-1] + section("OBJECTS", entity("3DSOLID")) + whole[-1:]).lower()]
    for loaded in load_files(contents):
        assert_corners(loaded, HALVES)


def test_a_concave_face_is_covered_once_in_the_drawing_and_in_a_block(load):
    dart = np.array([[0, 0, 0], [2, 1, 0], [4, 0, 0], [2, 4, 0]])
    corners = load([face(dart), insert("dart")], [block("dart", [face(dart)])]).corners
    assert np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2].tolist() == [6] * 4


@pytest.mark.parametrize(("flags", "quads"), [(0, 2 * 3), (1, 3 * 3), (32, 2 * 4), (33, 3 * 4)])
def test_a_polygon_mesh_closes_in_either_direction(load, flags, quads):
    corners = load([grid([[(row, column, 0) for column in range(4)] for row in range(3)], flags)]).corners
    assert len({tuple(first) for first in corners[:, 0]}) == len(corners) / 2 == quads
    assert np.array_equal(corners[::2, 2], (corners[::2, 0] + [1, 1, 0]) % [3, 4, 1])


def test_a_smoothed_polygon_mesh_gives_its_fitted_points(load):
    groups = entity("POLYLINE", (70, 20), (71, 3), (72, 1), (73, 2), (74, 2), (75, 6))
    for xyz, flags in [*((xyz, 80) for xyz in TRIANGLE), *((xyz, 72) for xyz in SQUARE[[0, 1, 3, 2]])]:
        groups += entity("VERTEX", *point(xyz), (70, flags))
    assert_corners(load([groups]), HALVES)


def test_layers_are_surfaces_and_layer_0_in_a_block_is_the_inserts(load):
    inner = block("inner", [face(TRIANGLE), face(TRIANGLE, "Bolts")])
    outer = block("Outer", [insert("INNER"), face(TRIANGLE), insert("inner", layer="Roof")])
    entities = [
        face(TRIANGLE, "Ore"),
        polyface(TRIANGLE, [[0, 1, 2]], "ORE"),
        insert("outer", layer="Drift 1"),
    ]
    loaded = load([*entities, face(TRIANGLE)], [outer, inner])
    assert loaded.labels == ["Ore", "Ore", "Drift 1", "Bolts", "Drift 1", "Roof", "Bolts", "0"]


def test_names_follow_the_code_page_or_are_utf8_or_escaped(load_files):
    cases = [("ANSI_1251", "cp1251", "Кровля"), ("ansi_932", "cp932", "断層ソ"), ("DOS850", "cp850", "Größe")]
    cases += [("ANSI_1252", "cp1252", "Größe€"), ("ANSI_1251", "utf-8", "Кровля"), ("ANSI_9", "cp1252", "é")]
    contents = [text(drawing([face(TRIANGLE, name)], code_page=page), codec) for page, codec, name in cases]
    contents += [text(drawing([face(TRIANGLE, r"\U+00e9\U+D83C\U+DF0B \U+0000\U+D800\U+1")]))]
    contents += [text([group for group in drawing([face(TRIANGLE)]) if group[0] != 8])]
    expected = [name for _, _, name in cases] + ["é🌋 " + r"\U+0000\U+D800\U+1", "7"]
    assert [loaded.names[0] for loaded in load_files(contents)] == expected


def test_right_angles_and_mirrors_place_a_block_exactly_and_keep_its_outside(load):
    x, y, z = TRIANGLE.T
    inserts = [insert("part", (50, degrees)) for degrees in (90.0, -180.0, 630.0)]
    inserts += [insert("part", (41, -1.0)), insert("part", *point([0, 0, -1], 210))]
    inserts += [insert("part", *point([0, 0, 0], 210), (70, 9)), insert("site", at=SQUARE[0])]
    expected = [np.transpose(axes) for axes in ([-y, x, z], [-x, -y, z], [y, -x, z], [-x, y, z], [-x, y, -z])]
    expected[3] = expected[3][[0, 2, 1]]
    blocks = [PART, block("site", [face(SQUARE)], base=SQUARE[0])]
    assert_corners(load(inserts, blocks), [*expected, TRIANGLE, *HALVES])


def plane_axes(normal):
    z = normal / np.linalg.norm(normal)
    x = np.cross([0, 1, 0] if max(abs(z[:2])) < 1 / 64 else [0, 0, 1], z)
    x /= np.linalg.norm(x)
    return np.array([x, np.cross(z, x), z])


def test_nested_arrays_of_blocks_are_placed_as_the_format_defines(load, seed):
    random = np.random.default_rng(seed)
    blocks, entities, expected = [], [face(TRIANGLE)], TRIANGLE[None]
    for level, tilt in enumerate([1, 0.001, 1]):
        base, at, spacing, normal = random.normal(size=(4, 3))
        normal[:2] *= tilt
        scales, angle = random.uniform(0.5, 2, 3), random.uniform(-7, 7)
        blocks.append(block(f"level {level}", entities, base))
        groups = [*zip((41, 42, 43, 44, 45), [*scales, *spacing[:2]], strict=True), (70, 3), (71, 2)]
        entities = [insert(f"level {level}", *groups, (50, np.degrees(angle)), *point(normal, 210), at=at)]
        turn = np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
        steps = [spacing * [column, row, 0] for row in range(2) for column in range(3)]
        copies = [(((expected - base) * scales + step) @ turn + at) @ plane_axes(normal) for step in steps]
        expected = np.concatenate(copies)
    assert load(entities, blocks).corners == pytest.approx(expected, abs=1e-12)


def chain_of_blocks(depth, copies=1):
    return [block("1", [face(TRIANGLE)])] + [
        block(str(k + 1), [insert(str(k))] * copies) for k in range(1, depth)
    ]


def test_blocks_nest_up_to_the_limit_and_empty_ones_cost_nothing(load):
    assert_corners(load([insert("64")], chain_of_blocks(64)), [TRIANGLE])
    empty = [block("1", [entity("LINE")]), *chain_of_blocks(60, copies=2)[1:]]
    assert_corners(load([insert("60"), face(TRIANGLE)], empty), [TRIANGLE])


ARRAY = [(70, 30000), (71, 30000), (44, 1.0), (45, 1.0)]
REFUSALS = {
    "line 6: the entity 3DSOLID is not supported": ([entity("3DSOLID")], []),
    "the entity AECC_TIN_SURFACE is not supported": ([face(SQUARE), entity("AECC_TIN_SURFACE")], []),
    "the entity LWPOLYLINE with a thickness": ([entity("LWPOLYLINE", (39, 2.0))], []),
    "line 20: the entity REGION .* in the block 'a'": ([insert("a")], [block("a", [entity("REGION")])]),
    "a smoothed MESH": ([mesh(SQUARE, [[0, 1, 2]], smoothing=2)], []),
    "no faces, only entities such as LWPOLYLINE": ([entity("LWPOLYLINE")], []),
    "faces only in blocks that it does not insert": ([], [PART]),
    "line 6: the 3DFACE has no group 12, the x of its point 3": ([face(SQUARE[:2])], []),
    "line 6: the vertex index 5 is out of range: there are 4": ([polyface(SQUARE, [[0, 1, 4]])], []),
    "the face has the vertex index 0": ([polyface(SQUARE, [[-1, 0, 1]])], []),
    "belongs to no POLYLINE": ([polyface(SQUARE, [[0, 1, 2]])[6:]], []),
    "the vertex index 4 is out of range": ([face(SQUARE), mesh(SQUARE, [[0, 1, 4]])], []),
    "promises 6 vertices, but has 4": ([grid([SQUARE[:3], SQUARE[3:]])], []),
    "promises 2000000000 vertices, but has 0": ([entity("MESH", (92, 2000000000))], []),
    "promises 9 numbers for its faces, but has 1": ([entity("MESH", (93, 9), (90, 3))], []),
    "has fewer than its 3 corners": ([entity("MESH", (93, 1), (90, 3))], []),
    "the block 'other' is not defined": ([insert("other")], [PART]),
    "the block is defined twice": ([insert("part")], [PART, PART]),
    "the block is another file": ([insert("a")], [block("a", [], flags=4)]),
    "the block 'a' contains itself": ([insert("a")], [block("a", [insert("b")]), block("b", [insert("a")])]),
    "nested past the limit of 64": ([insert("64"), insert("65")], chain_of_blocks(65)),
    "pass the limit of 100000000 vertices": ([insert("60")], chain_of_blocks(60, copies=2)),
    "the INSERTs pass the limit": ([insert("part", *ARRAY)], [PART]),
    "is not finite": ([insert("part", (43, 1e308))], [PART]),
    "a name passes the limit of 2048 bytes": ([face(SQUARE, "a" * 2049)], []),
}


@pytest.mark.parametrize("words", REFUSALS)
def test_what_cannot_be_read_is_refused_with_the_cause(load, words):
    assert re.search(words, str(load(*REFUSALS[words])).replace("(", ""))


def test_a_polyface_may_pass_16_bits_unless_its_indices_wrapped(load_files):
    content = text(drawing([polyface(TRIANGLE, [[0, 1, 32768]])]))
    vertex = text(entity("VERTEX", *point(TRIANGLE[0])))
    content = content.replace(b"  0\nVERTEX", vertex * 32766 + b"  0\nVERTEX", 1)
    wide, wrapped = load_files([content, content.replace(b"32769", b"-32767")])
    assert wide.triangles.tolist() == [[0, 1, 32768]]
    assert "32769 vertices, too many for its 16-bit indices" in wrapped


def test_other_files_are_told_from_a_drawing(load_files):
    whole = text(drawing([face(SQUARE)]))
    contents = [b"AC1032\0\0\0\0\0", whole + whole, b"<html>\n", whole.replace(b"0.3", b"0,3")]
    assert load_files(contents) == [
        "0.dxf: this is a DWG drawing; save it as DXF",
        "1.dxf: line 36: another drawing follows 'EOF'; give each in a file of its own",
        "2.dxf: line 1: expected a DXF group code, but found '<html>'",
        "3.dxf: line 14: expected a number for group 30, but found '0,3'",
    ]


@pytest.mark.parametrize("write", [text, binary])
def test_a_drawing_cut_off_before_its_entities_end_is_refused(load_files, write):
    content = write(drawing([insert("part"), polyface(TRIANGLE, [[0, 1, 2]])], [PART]))
    for message in load_files(
        content[:length] for length in range(content.rindex(b"ENDSEC") + len("ENDSEC"))
    ):
        assert isinstance(message, str)
