import re
import struct
from functools import partial

import numpy as np
import pytest
from mesh_files import FORMATS, Mesh, binary_stl, load_all, text_stl

SQUARE = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]
HALVES = [[0, 1, 2], [0, 2, 3]]
TEXT_FORMATS = [name for name, form in FORMATS.items() if form.is_text]


@pytest.fixture
def load(build, tmp_path):
    return partial(load_all, build, tmp_path)


def random_mesh(seed, precision, size):
    random = np.random.default_rng(seed)
    decades = 300 if precision is np.float64 else 30
    points = random.normal(size=(size, 3)) * 10.0 ** random.integers(-decades, decades, (size, 3))
    return points.astype(precision).tolist(), random.integers(size, size=(size, 3)).tolist()


def assert_same(mesh, points, faces):
    assert isinstance(mesh, Mesh), mesh
    assert np.array_equal(mesh.corners, np.array(points)[faces])


@pytest.mark.parametrize("name", FORMATS)
def test_a_written_mesh_reads_back_exactly_whatever_the_file_is_called(load, name):
    form = FORMATS[name]
    meshes = [random_mesh(size, form.precision, size) for size in (1, 2, 3, 50, 3000)]
    contents = [form.write(*mesh) for mesh in meshes]
    for extension in (form.extension.upper(), ".dat", ".off"):
        for loaded, mesh in zip(load(extension, contents), meshes, strict=True):
            assert_same(loaded, *mesh)


@pytest.mark.parametrize("name", FORMATS)
def test_an_empty_mesh_loads(load, name):
    [mesh] = load(FORMATS[name].extension, [FORMATS[name].write([], [])])
    assert mesh.triangles.shape == (0, 3)


@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_line_endings_blanks_and_encodings_change_nothing(load, name):
    mesh = random_mesh(1, np.float64, 3000)
    text = FORMATS[name].write(*mesh).decode()
    respelled = [text.replace("\n", ending) for ending in ("\r\n", "\r", " \n" if "dxf" in name else " \n\n")]
    respelled += [text.replace(" ", " \t "), text.rstrip(), text + "\x1a"]
    contents = [text.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be")]
    for loaded in load(FORMATS[name].extension, contents + [text.encode() for text in respelled]):
        assert_same(loaded, *mesh)


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "obj" and "dxf" not in name])
def test_a_file_cut_off_anywhere_is_refused_with_the_place(load, name):
    form = FORMATS[name]
    content = form.write(*random_mesh(2, form.precision, 3))
    whole = len(content.rstrip() if form.is_text else content)
    for length, message in enumerate(load(form.extension, [content[:n] for n in range(whole)])):
        place = r"(line|byte) \d+: " if length else ""
        assert re.match(rf"{length}\{form.extension}: {place}", str(message)), (length, message)


def test_an_obj_cut_off_inside_a_statement_is_refused(load):
    start = FORMATS["obj"].write(SQUARE, [])
    for message in load(
        ".obj", [start + end for end in (b"v", b"v 1 2", b"v 1 2 3e", b"f 1 2", b"f 1 2 \\")]
    ):
        assert re.match(r"\d.obj: line 5: ", message)


@pytest.mark.parametrize(
    "end",
    [b"f 1/1 2/2 3", b"f 1//1 2//1 3/", b"f 1/1/1 2/2/1 3/3/1 4/4", b"vt 0.5 0.2", b"vn 0 0 1", b"vn"],
)
def test_an_obj_cut_off_in_a_corner_or_before_its_faces_is_refused(load, end):
    start = FORMATS["obj"].write(SQUARE, [])
    cut, whole = load(".obj", [start + end, start + end + b"\n"])
    assert re.match(r"0.obj: line 5: the file is cut off", str(cut))
    assert isinstance(whole, Mesh)


def test_an_obj_cut_off_in_the_normals_of_a_later_part_is_refused(load):
    start = FORMATS["obj"].write(SQUARE, HALVES)
    cut, whole = load(".obj", [start + b"vn 0 0", start + b"vn 0 0 1"])
    assert re.match(r"0.obj: line 7: the file is cut off", str(cut))
    assert_same(whole, SQUARE, HALVES)


@pytest.mark.parametrize(
    ("name", "place"),
    [("obj", "line 6"), ("text-off", "line 8"), ("text-ply", "line 15"), ("binary-off", "byte 103")],
)
def test_an_index_out_of_range_is_named_with_its_place(load, name, place):
    form = FORMATS[name]
    for message in load(form.extension, [form.write(SQUARE, [[0, 1, 2], [0, 2, i]]) for i in (4, -9)]):
        assert re.search(rf": {place}: the vertex index -?\d+ is out of range: there are 4 vertices", message)


@pytest.mark.parametrize("name", FORMATS)
def test_a_non_finite_vertex_is_named_with_its_place(load, name):
    form = FORMATS[name]
    contents = [form.write([*SQUARE[:2], [0, bad, 0]], [[0, 1, 2]]) for bad in (np.nan, -np.inf)]
    for message in load(form.extension, contents):
        assert re.search(r": (line|byte) \d+: vertex 2 is not finite: its y is", message)


SQUARES = {
    "obj-slashes": b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0 1\nvt 0 0\nvn 0 0 1\n"
    b"l 1 2\nf 1/1 2//1 3/1/1 -1 # end\n",
    "obj-continued": b"mtllib C:\\a\\\nv 0 0 \\\n0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2\\\n 3 \\\r\n4\n",
    "obj-no-last-newline": b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1//1 2//1 3//1 4//1",
    "obj-face-first": b"f 1 2 3 4\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n",
    "off-colours": b"COFF4 1 0\n0 0 0 1 1 1 1\n1 0 0 1 1 1 1\n1 1 0 1 1 1 1\n0 1 0 1 1 1 1\n"
    b"4 0 1 2 3 255 0 0\n",
    "off-one-number-a-line": b"\n".join(b"OFF 4 1 0 0 0 0 1 0 0 1 1 0 0 1 0 4 0 1 2 3".split()),
    "off-one-line": b"NOFF 4 1 0  0 0 0 0 0 1  1 0 0 0 0 1  1 1 0 0 0 1  0 1 0 0 0 1  4 0 1 2 3 .5 .5 .5",
    "off-no-keyword": b"4 1\n0 0 0 9 9 9\n1 0 0 9 9 9\n1 1 0 9 9 9\n0 1 0 9 9 9\n4 0 1\n2 3\n",
    "off-weights": b"4nOFF\n3\n4 1 0\n0 0 0 1\n2 0 0 2\n-4 -4 0 -4\n0 .5 0 .5\n4 0 1 2 3\n",
    "off-binary-weights": b"4nOFF BINARY\n"
    + struct.pack(">4i16f6i", 3, 4, 1, 0, *(2 * x for p in SQUARE for x in [*p, 1]), 4, 0, 1, 2, 3, 0),
    "stl-big-endian": binary_stl(SQUARE, HALVES, ">"),
    "stl-one-line": b"".join(text_stl(SQUARE, [half]) for half in HALVES).replace(b"\n", b" "),
    "stl-spaced-ends": text_stl(SQUARE, HALVES).replace(b"end", b"END "),
    "stl-doubled-ends": b"solid a\n" + text_stl(SQUARE, HALVES) + b"endsolid a\n",
    "stl-polygon": text_stl(SQUARE, [range(4)]),
    "ply-faces-first": b"ply\nformat ascii 1.0\nelement face 1\nproperty list uchar float texcoord\n"
    b"property list uchar uint vertex_index\nelement vertex 4\nproperty float z\nproperty uchar red\n"
    b"property float x\nproperty float y\nend_header\n"
    b"2 .5 .5 4 0 1 2 3\n0 9 0 0\n0 9 1 0\n0 9 1 1\n0 9 0 1\n",
}


@pytest.mark.parametrize("name", SQUARES)
def test_optional_parts_of_a_format_are_understood(load, name):
    assert_same(*load("." + name[:3], [SQUARES[name]]), SQUARE, HALVES)


def test_a_ply_strip_becomes_triangles_that_are_wound_alike(load):
    content = FORMATS["text-ply"].write(SQUARE, [[1, 2, 0, 3, -1, 0, 1]]).replace(b"face", b"tristrips")
    assert_same(*load(".ply", [content]), SQUARE, [[1, 2, 0], [0, 2, 3]])


@pytest.mark.parametrize(
    ("extension", "content", "words"),
    [
        (".obj", b"<!DOCTYPE html>\n", "line 1: '<!DOCTYPE' is not an OBJ keyword"),
        (".obj", b"version 1\nsize 120\n", "line 1: this is not an OBJ mesh"),
        (".obj", b"v 0,5 0 0\n", "line 1: expected a vertex's x, but found '0,5'"),
        (".off", b"OFF\n4000000000 1 0\n0 0 0\n", "promises 4000000000 vertices"),
        (".off", b"OFF\n0 0 0\n3 0 1 2\n", "line 3: the file holds more than its header promises"),
        (".off", b"OFF 99 1 0 0 0 0 1 1 1\n", "promises 99 vertices"),
        (".off", b"nOFF\n2\n0 0 0\n", "line 2: the vertices have 2 coordinates, and not 3"),
        (".off", b"OFF\n2 0 0\n0 0 0\n10 10\n", "line 4: the line is cut off before a vertex's z"),
        (
            ".ply",
            FORMATS["text-ply"].write(SQUARE, []).replace(b"face 0", b"face 99"),
            "line 9: the file is cut",
        ),
        (".stl", b"endsolid\n", "expected 'solid', which begins an STL"),
        (".stl", b"", "the file is empty"),
        (".csv", b"x0,y0,z0,x1,y1,z1\n", "not an OBJ, STL, PLY, OFF, TSurf or DXF mesh"),
    ],
)
def test_what_is_no_mesh_is_refused_with_the_cause(load, extension, content, words):
    assert words in load(extension, [content])[0]
