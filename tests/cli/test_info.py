import csv
import json
import struct

import numpy as np
import pytest


def test_a_mesh_is_described_in_text_and_in_json(isthmus):
    assert json.loads(isthmus.run("info", "mesh.obj", "--json").stdout) == {
        "triangles": 1,
        "vertices": 3,
        "area": 8,
        "bounds": [[0, 0, 0], [4, 4, 0]],
        "closed": False,
        "open_edges": 3,
        "non_manifold_edges": 0,
        "wrongly_wound_edges": 0,
        "surfaces": [{"name": "mesh", "triangles": 1, "closed": False}],
    }
    assert isthmus.run("info", "mesh.obj").stdout.splitlines() == [
        "triangles  1",
        "vertices   3",
        "area       8",
        "bounds     (0, 0, 0) to (4, 4, 0)",
        "closed     no",
        "edges      3 open, 0 non-manifold, 0 wrongly wound",
        'surface    "mesh": 1 triangle, open',
    ]


@pytest.mark.parametrize(
    ("text", "key"), [("", "bounds"), ("v 0 0 0\nv 1e300 0 0\nv 0 1e300 0\nf 1 2 3\n", "area")]
)
def test_what_json_has_no_number_for_is_null(isthmus, text, key):
    (isthmus.folder / "mesh.obj").write_text(text)
    assert json.loads(isthmus.run("info", "mesh.obj", "--json").stdout)[key] is None


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("absent.stl", "absent.stl: cannot open: No such file or directory"),
        ("two\nlines", "two?lines: cannot open: No such file or directory"),
        (".", ".: cannot read: Is a directory"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(isthmus, path, line):
    assert isthmus.refusal("info", path) == "isthmus: " + line


@pytest.mark.parametrize("header", [b"", b"made by a scanner", b"solid"])
def test_a_binary_stl_is_recognized_in_a_pipe(isthmus, header):
    facet = struct.pack("<12fH", 0, 0, 1, 0, 0, 0, 4, 0, 0, 0, 4, 0, 0)
    content = header.ljust(80, b"\0") + struct.pack("<I", 2000) + 2000 * facet
    printed = isthmus.run("info", "/dev/stdin", "--json", input=content, text=False).stdout
    assert json.loads(printed)["area"] == 2000 * 8


def test_other_binary_data_in_a_pipe_is_refused_with_the_guess(isthmus):
    assert "read as a binary STL" in isthmus.refusal("info", "/dev/stdin", input="ab\3\4\0\0" * 50)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_text_mesh_is_read_from_a_pipe(isthmus, encoding):
    content = (isthmus.folder / "mesh.obj").read_text().encode(encoding)
    printed = isthmus.run("info", "/dev/stdin", "--json", input=content, text=False).stdout
    assert json.loads(printed)["area"] == 8


def area_of_only_polygon(path):
    """By the shoelace formula, which holds for a concave polygon."""
    rows = [line.split() for line in path.read_text().splitlines() if line.strip()]
    if path.suffix == ".obj":
        points = [row[1:] for row in rows if row[0] == "v"]
        [ring] = [[int(word.split("/")[0]) - 1 for word in row[1:]] for row in rows if row[0] == "f"]
    else:
        points, ring = rows[2:-1], [int(word) for word in rows[-1][1:]]
    corners = np.array(points, dtype=float)[ring]
    return np.linalg.norm(np.cross(corners, np.roll(corners, -1, axis=0)).sum(axis=0)) / 2


def test_every_public_mesh_has_the_figures_of_its_manifest(isthmus, meshes):
    with open(meshes / "MANIFEST.tsv", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    for row in rows:
        path = meshes / row["file"]
        info = json.loads(isthmus.run("info", path, "--json").stdout)
        area = area_of_only_polygon(path) if "concave" in row["quirk"] else float(row["area_fan"])
        bounds = [float(word) for word in f"{row['bbox_min']} {row['bbox_max']}".split()]
        assert info["triangles"] == int(row["triangles_fan"]), path
        assert info["area"] == pytest.approx(area, rel=1e-9), path
        assert np.ravel(info["bounds"]) == pytest.approx(bounds, rel=1e-11), path
        # This file has one sheet twice. Each edge is used two or four times, where the manifest asks for two.
        is_doubled = path.name == "surf2d_multi.ts"
        assert info["closed"] == (row["closed_after_weld"] == "yes" or is_doubled), path


def test_depths_are_described_as_the_file_has_them_and_queried_as_elevations(isthmus):
    (isthmus.folder / "deep.ts").write_text(
        "GOCAD TSurf 1\nGOCAD_ORIGINAL_COORDINATE_SYSTEM\nZPOSITIVE Depth\nEND_ORIGINAL_COORDINATE_SYSTEM\n"
        "TFACE\nVRTX 1 0 0 5\nVRTX 2 4 0 5\nVRTX 3 0 4 7\nTRGL 1 2 3\nEND\n"
    )
    for files, z, bounds in ((["deep.ts"], "depth", [5, 7]), (["deep.ts", "mesh.obj"], "mixed", [-7, 0])):
        info = json.loads(isthmus.run("info", *files, "--json").stdout)
        assert (info["z"], [corner[2] for corner in info["bounds"]]) == (z, bounds)
    for options, z in (([], -6), (["--keep-depths"], 6)):
        result = isthmus.run("intersect", "deep.ts", "-", *options, input="1,2,-9,1,2,9\n")
        assert float(result.stdout.split()[1].split(",")[6]) == z
        assert ("negated" in result.stderr) == (z < 0)


def test_a_solid_whose_faces_are_all_there_twice_gets_a_warning(isthmus):
    solid = "v 0 0 0\nv 4 0 0\nv 0 4 0\nv 0 0 4\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"
    backs = "f 1 2 3\nf 1 4 2\nf 2 4 3\nf 3 4 1\n"
    for text, where in (
        (solid, "inside"),
        (solid + backs, "outside"),
        (solid + "o twin\n" + backs, "inside"),
    ):
        (isthmus.folder / "solid.obj").write_text(text)
        result = isthmus.run("inside", "solid.obj", "-", input="1,1,1\n")
        assert (where in result.stdout, "there twice" in result.stderr) == (True, where == "outside")
