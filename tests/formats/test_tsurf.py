import csv

import numpy as np
import pytest
from mesh_files import Mesh, lines, load_all, load_named

POINTS = "VRTX 1 0 0 0\nVRTX 2 1 0 5\nVRTX 3 0 1 -7\n"
BODY = "TFACE\n" + POINTS + "TRGL 1 2 3\n"
TRIANGLE = np.array([[0, 0, 0], [1, 0, 5], [0, 1, -7]])


@pytest.fixture
def load(build, tmp_path):
    def load_texts(*texts, options=()):
        return load_all(build, tmp_path, ".ts", map(str.encode, texts), *options)

    return load_texts


def gocad(body=BODY, header="", kind="TSurf"):
    return f"GOCAD {kind} 1\n{header}{body}END\n"


def system(direction):
    return (
        'GOCAD_ORIGINAL_COORDINATE_SYSTEM\nNAME Default\nAXIS_UNIT "m" "m" "ft"\n'
        f"ZPOSITIVE {direction}\nEND_ORIGINAL_COORDINATE_SYSTEM\n"
    )


def assert_corners(loaded, expected):
    assert isinstance(loaded, Mesh), loaded
    assert np.array_equal(loaded.corners, expected)


def test_each_objects_z_points_up_unless_depths_are_kept(load):
    directions = [system("Elevation"), system("Depth"), "", system('"DEPTH"')]
    text = gocad("", system("Depth"), "SGrid") + "".join(gocad(header=each) for each in directions)
    [turned], [kept] = load(text), load(text, options=["--keep-depths"])
    assert_corners(turned, [TRIANGLE, TRIANGLE * [1, 1, -1]] * 2)
    assert not np.signbit(turned.corners[1, 0, 2])
    assert_corners(kept, [TRIANGLE] * 4)


def test_kept_depths_give_the_manifests_bounds(build, meshes):
    with open(meshes / "MANIFEST.tsv", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["file"].endswith(".ts")]
    assert rows
    loaded = load_named(build, meshes, [row["file"] for row in rows], "--keep-depths")
    for row, mesh in zip(rows, loaded, strict=True):
        for key, bound in (("bbox_min", np.min), ("bbox_max", np.max)):
            expected = [float(word) for word in row[key].split()]
            assert bound(mesh.corners, axis=(0, 1)) == pytest.approx(expected, rel=1e-11)


def test_ids_may_be_sparse_unordered_and_shared_by_atoms(load, seed):
    random = np.random.default_rng(seed)
    ids = [*range(7, 50), *(100 + random.choice(2**62, 2000, replace=False)).tolist(), 0, 50]
    places, rows, expected = {}, [], []
    for number, new in enumerate(ids):
        if number % 300 == 0:
            rows.append(["TFACE"])
        if number % 5 == 4:
            earlier = ids[random.integers(number)]
            places[new] = places[earlier]
            rows.append(["PATOM" if number % 2 else "ATOM", new, earlier, 0.5])
        else:
            places[new] = random.normal(size=3).tolist()
            rows.append(["PVRTX" if number % 2 else "VRTX", new, *places[new], "1.#QNAN", "CNXYZ"])
        corners = [ids[k] for k in random.integers(number + 1, size=3)]
        rows.append(["TRGL", *corners, 9])
        expected.append([places[corner] for corner in corners])
    [loaded] = load(gocad(lines(rows).decode() + "BSTONE 7\nBORDER 7 8 9\n") * 2)
    assert_corners(loaded, expected * 2)


def test_parts_may_count_their_ids_afresh(load):
    [loaded] = load(gocad(BODY + BODY.replace("5", "6") + BODY.replace("TRGL ", "trgl")))
    assert loaded.corners[:, 1, 2].tolist() == [5, 6, 5]


def test_an_objects_name_is_its_headers(load):
    properties = "PROPERTY_CLASS_HEADER p {\nname: p\n}\n"
    headers = {
        "Top Chalk": "HEADER {\n*solid*color: 1 0 0\n  name:  Top Chalk \n}\n" + properties,
        "one line": "HEADER{name:one line}\n" + properties,
        "never closed": "HEADER {\nname: never closed\n" + properties,
        "brace below": 'header\n{\nNAME = "brace below"\n}\n',
        "F1 {east}": "HEADER {\nname: F1 {east}\nname_in_model_list: x\n}\n",
        "a:b #2": "HDR name:a:b #2\n",
        "0": "HEADER {\n}\n" + properties + system("Elevation"),
    }
    [loaded] = load("".join(gocad(header=header) for header in headers.values()))
    assert loaded.labels == list(headers)


def test_other_objects_are_skipped_and_groups_are_entered(load):
    solid = gocad("TVOLUME\n" + POINTS + "VRTX 4 1 1 1\nTETRA 1 2 3 4\nMODEL\nTRGL 1 2 4\n", kind="TSolid")
    line = gocad("ILINE\n" + POINTS + "SEG 1 2\n", kind="PLine")
    group = gocad(f"BEGIN_MEMBERS\n{gocad()}{line}END_MEMBERS\n", kind="HeterogeneousGroup")
    [loaded] = load("# made by hand\n" + solid + group + gocad().rstrip() + gocad())
    assert_corners(loaded, [TRIANGLE] * 3)
    assert len(loaded.vertices) == 9


REFUSALS = {
    "line 9: no vertex before this line in its object has the id 1": gocad() + "GOCAD TSurf\nTRGL 1 2 3\n",
    "line 5: no vertex before this line in its object has the id 4": gocad(POINTS + "ATOM 4 4\n"),
    "line 5: two vertices have the id 2": gocad(POINTS + "VRTX 2 0 0 0\n"),
    "line 5: the line is cut off before a vertex's id": gocad(POINTS + "TRGL 1 2\n"),
    "line 5: expected 'Depth' or 'Elevation' after ZPOSITIVE, but found 'Up'": gocad(header=system("Up")),
    "line 5: the file has no TSurf; its first object is a VSet": gocad(POINTS, kind="VSet"),
    "line 8: a GSurf is not supported; export it as a TSurf": gocad() + gocad(kind="GSurf"),
    "line 2: the group's member 'a.ts' is another file": gocad("FILE a.ts\n", kind="HomogeneousGroup"),
    "line 8: a triangle comes after its object's END": gocad() + "TRGL 1 2 3\n",
    "line 1: this is not a GOCAD file": "export const answer = 42;\n",
}


def test_what_cannot_be_read_is_refused_with_the_cause(load):
    for words, message in zip(REFUSALS, load(*REFUSALS.values()), strict=True):
        assert words in message
