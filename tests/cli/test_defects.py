"""isthmus info on a mesh's surfaces and defective edges, against a count of its own."""

import csv
import json
import os
import xml.etree.ElementTree as ElementTree
from collections import Counter, defaultdict

import numpy as np
import pytest

COORDINATES = ["x0", "y0", "z0", "x1", "y1", "z1"]
COUNTS = {"open": "open_edges", "non-manifold": "non_manifold_edges", "wrongly-wound": "wrongly_wound_edges"}
TETRAHEDRON = np.vstack([np.zeros(3), np.eye(3)])[[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]]
OF_TRIANGLE = (
    "kind,x0,y0,z0,x1,y1,z1,uses,triangle\nopen,0,0,0,4,0,0,1,0\nopen,0,4,0,0,0,0,1,0\nopen,4,0,0,0,4,0,1,0\n"
)


def save(isthmus, surfaces, name="mesh.obj"):
    """Each triangle gets vertices of its own."""
    lines = []
    for surface, triangles in surfaces.items():
        lines.append(f"o {surface}")
        for triangle in np.asarray(triangles).tolist():
            lines += [*(f"v {x} {y} {z}" for x, y, z in triangle), "f -3 -2 -1"]
    (isthmus.folder / name).write_text("\n".join(lines) + "\n")


def inspect(isthmus, *arguments):
    info = json.loads(isthmus.run("info", *arguments, "--json", "--defects", "out.csv").stdout)
    with open(isthmus.folder / "out.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert Counter(row["kind"] for row in rows) == Counter({kind: info[key] for kind, key in COUNTS.items()})
    return info, rows


def as_tuple(row):
    return row["kind"], *(float(row[name]) for name in COORDINATES), int(row["uses"]), int(row["triangle"])


def expected_defects(triangles):
    uses = defaultdict(list)
    for index, triangle in enumerate(np.asarray(triangles).tolist()):
        corners = [tuple(corner) for corner in triangle]
        for k in range(3 * (len(set(corners)) == 3)):
            uses[frozenset((corners[k - 1], corners[k]))].append((*corners[k - 1], *corners[k], index))
    return sorted(
        (kind, *first[:6], len(others) + 1, first[6])
        for first, *others in uses.values()
        for kind, holds in [
            ("open", len(others) % 2 == 0),
            ("non-manifold", len(others) > 1),
            ("wrongly-wound", len(others) == 1 and others[0][:6] == first[:6]),
        ]
        if holds
    )


@pytest.mark.parametrize(("points", "count"), [(5, 6), (8, 30), (30, 300), (200, 9000)])
def test_the_defects_of_a_heap_of_triangles_are_all_found(isthmus, seed, points, count):
    random = np.random.default_rng(seed)
    triangles = random.choice(random.random((points, 3)) + 7e6, (count, 3))
    save(isthmus, {"heap": triangles})
    _, rows = inspect(isthmus, "mesh.obj")
    assert sorted(map(as_tuple, rows)) == expected_defects(triangles)
    kinds = [row["kind"] for row in rows]
    assert kinds == sorted(kinds, key=list(COUNTS).index)


def test_a_real_ore_body_has_three_open_edges_and_four_that_four_triangles_share(isthmus, meshes):
    path = meshes.parent / "holes/Mpz.stl"
    _, rows = inspect(isthmus, path)
    assert Counter((row["kind"], row["uses"]) for row in rows) == {("open", "1"): 3, ("non-manifold", "4"): 4}
    facets = np.fromfile(path, [("normal", "3f4"), ("corners", "(3,3)f4"), ("colour", "u2")], offset=84)
    assert sorted(map(as_tuple, rows)) == expected_defects(facets["corners"])
    capped = isthmus.run("info", path, "--close-gaps", "--json")
    assert json.loads(capped.stdout)["closed"]
    assert capped.stderr.startswith("closed 1 open loop of 3 edges with 1 triangle")


def test_solids_that_share_a_face_are_not_defective(isthmus):
    mirrored = TETRAHEDRON[:, ::-1] * [1, 1, -1]
    save(isthmus, {"upper": TETRAHEDRON, "lower": mirrored})
    info, rows = inspect(isthmus, "mesh.obj")
    assert (info["closed"], rows) == (True, [])
    assert info["surfaces"] == [{"name": name, "triangles": 4, "closed": True} for name in ("upper", "lower")]
    info, rows = inspect(isthmus, "mesh.obj", "--surfaces-by", "file")
    assert (info["closed"], info["non_manifold_edges"], len(info["surfaces"])) == (True, 3, 1)
    save(isthmus, {"upper": TETRAHEDRON[:3], "lower": mirrored[:3]})
    assert inspect(isthmus, "mesh.obj")[0]["open_edges"] == 4


def test_the_seams_between_patches_in_several_files_are_not_open_but_can_be_wrongly_wound(isthmus):
    save(isthmus, {"base": TETRAHEDRON[:1, ::-1]}, "a.obj")
    save(isthmus, {"roof": TETRAHEDRON[1:]}, "b.obj")
    info, rows = inspect(isthmus, "a.obj", "b.obj")
    assert info["closed"]
    assert [(surface["triangles"], surface["closed"]) for surface in info["surfaces"]] == [
        (1, False),
        (3, False),
    ]
    assert [(row["kind"], row["surface"]) for row in rows] == 3 * [
        ("wrongly-wound", info["surfaces"][0]["name"])
    ]


def test_a_surface_name_stays_text(isthmus):
    save(isthmus, {'=1+"1",2': TETRAHEDRON[1:], "whole": TETRAHEDRON + 5})
    assert {row["surface"] for row in inspect(isthmus, "mesh.obj")[1]} == {'\'=1+"1",2'}
    assert {row["surface"] for row in inspect(isthmus, "mesh.obj", "--raw-ids")[1]} == {'=1+"1",2'}
    assert isthmus.run("info", "mesh.obj").stdout.splitlines()[-2:] == [
        r'surface    "=1+\"1\",2": 3 triangles, open',
        'surface    "whole": 4 triangles, closed',
    ]


@pytest.mark.parametrize("triangles", [TETRAHEDRON, [*TETRAHEDRON[:2, ::-1], *TETRAHEDRON[[2, 2, 2]]]])
def test_every_format_has_the_same_edges_and_may_be_written_again(isthmus, triangles):
    save(isthmus, {"body": triangles})
    rows = [as_tuple(row) for row in inspect(isthmus, "mesh.obj")[1]]
    ends = np.reshape([row[1:7] for row in rows], (-1, 2, 3))
    for extension in 2 * ["npy", "obj", "ply", "vtp"]:
        isthmus.run("info", "mesh.obj", "--defects", f"out.{extension}")
    assert np.load(isthmus.folder / "out.npy").tolist() == rows

    vertices, lines = [], []
    for keyword, *words in map(str.split, (isthmus.folder / "out.obj").read_text().splitlines()):
        if keyword == "o":
            [kind] = words
        elif keyword == "v":
            vertices.append([float(word) for word in words])
        else:
            lines.append((kind, *vertices[int(words[0]) - 1], *vertices[int(words[1]) - 1]))
    assert lines == [row[:7] for row in rows]

    points = np.frombuffer((isthmus.folder / "out.ply").read_bytes().split(b"end_header\n")[1]).reshape(
        -1, 12
    )
    assert np.array_equal(points[:, :3], ends.mean(axis=1))
    assert ElementTree.parse(isthmus.folder / "out.vtp").find(".//Piece").get("NumberOfPoints") == str(
        len(rows)
    )


@pytest.mark.parametrize(
    "words",
    [("--defects", "mesh.obj"), ("mesh.obj", "--defects", "-"), ("--defects", "-"), ("-", "--defects=-")],
)
def test_without_a_file_for_them_the_defects_alone_go_to_standard_output(isthmus, words):
    before = isthmus.files()
    result = isthmus.run("info", *words, input=before["mesh.obj"].decode())
    assert result.stdout == OF_TRIANGLE
    assert result.stderr == "edges: 3 open, 0 non-manifold, 0 wrongly wound\n"
    assert isthmus.files() == before


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (("mesh.obj", "--defects", "./mesh.obj"), 2, "would overwrite an input"),
        (("mesh.obj", "--defects", "link.csv"), 2, "would overwrite an input"),
        (("-", "--defects", "mesh.obj"), 2, "would overwrite an input"),
        (("--defects", "mesh.obj", "other.obj"), 2, "mesh.obj: the defects would overwrite this mesh"),
        (("mesh.obj", "--defects", "out.stl"), 2, "must be .csv, .tsv, .npy, .obj, .ply or .vtp"),
        (("--defects", "mesh.obj", "--json"), 2, "cannot share standard output"),
        (("--defects", "mesh.obj", "segments.csv"), 1, "segments.csv: "),
        (("absent.obj", "--defects", "segments.csv"), 1, "absent.obj: cannot open"),
        (("mesh.obj", "--defects", "absent/out.csv"), 1, "absent/out.csv: cannot write"),
    ],
)
def test_a_slip_costs_no_file(isthmus, words, status, cause):
    save(isthmus, {"other": TETRAHEDRON}, "other.obj")
    os.symlink("mesh.obj", isthmus.folder / "link.csv")
    with open(isthmus.folder / "mesh.obj") as mesh:
        assert cause in isthmus.refusal("info", *words, status=status, stdin=mesh)
