"""Ids and names in each format of the results, as independent readers see them."""

import csv
import io
from collections import defaultdict
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
from command import HEADER, HIT, MISS, QUERY, TRIANGLE

ORDINARY = ["-12", "+5", "007", "B1-001", "-1.5e3", "-", "", "'=1", "'tis", "a=b", "NA", "1e5", "Süd🙂"]
AWKWARD = [
    'say "a"',
    "a,b",
    "a;b",
    " a ",
    "a\nb",
    "a\r\nb",
    "#1",
    "<&>]]>\x01",
    "end_header",
    "100%",
    "é" * 70000,
]
FORMULAS = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", "-A1", "-inf", "\t=1", "\r=1", " =1", '=a("b",1)']
IDS = ORDINARY + AWKWARD + FORMULAS


@pytest.fixture
def labelled(isthmus):
    """Every id has a hit on the surface '=top', after a miss."""
    text = io.StringIO()
    rows = [[name, *row.strip().split(",")] for name in IDS for row in (MISS, HIT)]
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    isthmus.write("segments.csv", f"id,{HEADER}{text.getvalue()}")
    isthmus.write(
        "mesh.obj", f"o far\nv 0 0 9\nv 1 0 9\nv 0 1 9\nf 1 2 3\no =top\n{TRIANGLE.replace('1 2 3', '4 5 6')}"
    )
    return isthmus


def test_only_formulas_get_an_apostrophe_and_raw_ids_none(labelled):
    table = labelled.table(*QUERY, "--normals")
    assert list(table)[8:] == ["v", "id", "surface", "nx", "ny", "nz"]
    assert table["id"][1::2] == ORDINARY + AWKWARD + ["'" + name for name in FORMULAS]
    assert table["surface"] == ["", "'=top"] * len(IDS)
    raw = labelled.table(*QUERY, "--mode=all", "--raw-ids")
    assert (raw["id"], raw["surface"]) == (IDS, ["=top"] * len(IDS))


def test_an_id_keeps_its_bytes_in_a_csv_and_its_letters_in_an_npy(isthmus):
    isthmus.write("segments.csv", f"id,{HEADER}Süd,{HIT}-12,{HIT}007,{MISS}".encode("cp1252"))
    assert (
        isthmus.run(*QUERY, "--mode=any", text=False).stdout
        == b"segment,hit,id\n0,1,S\xfcd\n1,1,-12\n2,0,007\n"
    )
    isthmus.run(*QUERY, "-o", "hits.npy")
    assert np.load(isthmus.folder / "hits.npy")["id"].tolist() == ["Süd", "-12", "007"]


def test_an_npy_has_whole_and_unaltered_text(labelled):
    labelled.run(*QUERY, "-o", "hits.npy")
    table = np.load(labelled.folder / "hits.npy", allow_pickle=False)
    assert table["id"][1::2].tolist() == IDS
    assert table[["triangle", "surface"]].tolist() == [(-1, ""), (1, "=top")] * len(IDS)


def test_ids_follow_their_rows_through_many_batches(isthmus):
    ids = [f"h{k}" for k in range(70000)] + ["the longest comes last"]
    isthmus.write("segments.csv", "".join(f"{name},{MISS if k % 3 else HIT}" for k, name in enumerate(ids)))
    assert isthmus.table(*QUERY, "--mode=all")["id"] == ids[::3]
    isthmus.run(*QUERY, "--mode=count", "-o", "hits.npy")
    table = np.load(isthmus.folder / "hits.npy")
    assert table.tolist() == [(k, k % 3 == 0, name) for k, name in enumerate(ids)]


def test_a_batch_of_long_ids_ends_early_and_loses_no_row(isthmus):
    ids = [str(k) + "a" * 100_000 for k in range(400)]
    isthmus.write("segments.csv", "".join(f"{name},{MISS if k % 50 else HIT}" for k, name in enumerate(ids)))
    assert isthmus.table(*QUERY, "--mode=all")["id"] == ids[::50]


def test_one_id_cannot_make_an_npy_fill_the_disk(isthmus):
    isthmus.write("segments.csv", "a" * 1_000_000 + f",{HIT}" + f"b,{HIT}" * 1000)
    assert "the longest, which has 1000000 characters" in isthmus.refusal(*QUERY, "-o", "hits.npy")


def test_a_ply_has_the_points_and_explains_its_numbers(labelled):
    labelled.run(*QUERY, "-o", "hits.PLY")
    header, values = labelled.files()["hits.PLY"].split(b"end_header\n")
    lines = [line.split(" ") for line in header.decode("ascii").splitlines()]
    assert max(map(len, header.splitlines())) < 512
    table = np.frombuffer(values, [(line[2], "f8") for line in lines if line[:2] == ["property", "double"]])
    assert ["element", "vertex", str(len(IDS))] in lines
    texts = defaultdict(str)
    for _, column, number, text in (line for line in lines if line[0] == "comment"):
        texts[column, int(number)] += text
    assert [unquote(texts["id", number]) for number in table["id"]] == IDS
    assert {texts["surface", number] for number in table["surface"]} == {"=top"}
    assert table[["x", "y", "z", "t", "segment"]].tolist() == [
        (1, 2, 0, 0.25, 2 * k + 1) for k in range(len(IDS))
    ]


def read_with_vtk(path):
    reason = "VTK is not installed; tests/optional-requirements.txt lists it"
    if path.suffix == ".ply":
        reader = pytest.importorskip("vtkmodules.vtkIOPLY", reason=reason).vtkPLYReader()
    else:
        reader = pytest.importorskip("vtkmodules.vtkIOXML", reason=reason).vtkXMLPolyDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def values_of(points, name):
    array = points.GetPointData().GetAbstractArray(name)
    return [array.GetValue(k) for k in range(array.GetNumberOfValues())]


def test_vtk_reads_the_points_and_their_text(labelled):
    for name in ("hits.vtp", "hits.ply"):
        labelled.run(*QUERY, "--normals", "-o", name)
        points = read_with_vtk(labelled.folder / name)
        assert [points.GetPoint(k) for k in range(points.GetNumberOfPoints())] == [(1, 2, 0)] * len(IDS)
    assert points.GetPointData().GetNormals().GetTuple(0) == (0, 0, 1)
    assert ElementTree.parse(labelled.folder / "hits.vtp").getroot().get("type") == "PolyData"
    points = read_with_vtk(labelled.folder / "hits.vtp")
    assert (values_of(points, "id"), values_of(points, "surface")) == (IDS, ["=top"] * len(IDS))
    assert values_of(points, "segment") == list(range(1, 2 * len(IDS), 2))
    assert points.GetNumberOfVerts() == len(IDS)


@pytest.mark.parametrize("count", [0, 40000])
def test_a_vtp_keeps_every_bit_of_map_coordinates(isthmus, count):
    isthmus.write("mesh.obj", "v 5e5 7e6 1\nv 6e5 7e6 2\nv 5e5 8e6 3\nf 1 2 3\n")
    x, y = np.random.default_rng(1).random((2, count)) * 1e4 + [[5e5], [7e6]]
    np.save(isthmus.folder / "segments.npy", np.stack([x, y, 0 * x, x, y, y], axis=1))
    for name in ("hits.npy", "hits.vtp"):
        isthmus.run("intersect", "mesh.obj", "segments.npy", "-o", name)
    table, points = np.load(isthmus.folder / "hits.npy"), read_with_vtk(isthmus.folder / "hits.vtp")
    assert [points.GetPoint(k) for k in range(points.GetNumberOfPoints())] == table[["x", "y", "z"]].tolist()
    assert count == 0 or values_of(points, "t") == table["t"].tolist()
