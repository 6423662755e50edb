"""`isthmus info` on files that hold arrays, tables and images."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

DOCUMENT = Path(__file__).parent.parent / "io/fixtures/version_1.npz"
VTK = (
    "# vtk DataFile Version 3.0\ntitle\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 2 1 1\nSPACING 2 4 8\n"
    "POINT_DATA 2\nVECTORS flow float\n1 2 3 4 5 6\n"
)
TABLE = "name;energy;count\nmuon;105,7;1\npion;139,6;2\n"


def describe(isthmus, name, content=None):
    if content is not None:
        (isthmus.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    [line] = isthmus.run("info", name, "--json").stdout.splitlines()
    return json.loads(line)


def field(name, kind, *shape):
    return {"name": name, "type": kind, "shape": list(shape)}


def test_an_image_is_described_in_text_and_in_json(isthmus):
    assert describe(isthmus, "a.vtk", VTK) == {
        "format": "vtk",
        "centering": "points",
        "size": [2, 1, 1],
        "spacing": [2, 4, 8],
        "origin": [-1, -2, -4],
        "type": "voxel",
        "channels": [field("flow", "float32", 3)],
        "left_out": None,
    }
    assert isthmus.run("info", "a.vtk").stdout.splitlines() == [
        "format            vtk",
        "centering         points",
        "size              (2, 1, 1)",
        "spacing           (2, 4, 8)",
        "origin            (-1, -2, -4)",
        "type              voxel",
        "  flow              float32[3]",
    ]
    both = describe(isthmus, "a.vtk", VTK + "CELL_DATA 1\nSCALARS p int\n7\n")
    assert (both["channels"], both["left_out"]) == ([field("p", "int32")], "point data 'flow'")


def test_a_table_has_its_rows_and_the_types_of_its_columns(isthmus):
    info = describe(isthmus, "a.csv", TABLE)
    assert (info["format"], info["rows"], info["delimiter"], info["decimal_mark"]) == ("csv", 2, ";", ",")
    assert [(column["name"], column["type"]) for column in info["columns"]] == [
        ("name", "char"),
        ("energy", "float64"),
        ("count", "int64"),
    ]


def test_an_npy_is_described_unless_it_is_cut_off(isthmus):
    values = np.zeros((4, 5), [("id", ">i2"), ("at", "f8", 3)], order="F")
    np.save(isthmus.folder / "a.npy", values)
    info = describe(isthmus, "a.npy")
    assert (info["shape"], info["order"], info["bytes"]) == ([4, 5], "Fortran", values.nbytes)
    assert info["fields"] == [field("id", "int16"), field("at", "float64", 3)]
    os.truncate(isthmus.folder / "a.npy", 300)
    assert "cut off: its header promises 20 items" in isthmus.refusal("info", "a.npy")


def test_a_document_has_the_shapes_and_bytes_that_numpy_finds(isthmus):
    info = describe(isthmus, DOCUMENT)
    entries = {entry["name"]: entry for entry in info["entries"]}
    assert (info["format"], info["version"], info["checksums"]) == ("document", 1, "verified")
    assert {entry["kind"] for entry in entries.values()} == {"array", "table", "image", "params"}
    assert entries["run 7/hits"]["preferred_device"] == "cuda:9"
    assert entries["flöw"]["fields"] == [field("density", "float32"), field("velocity", "int16", 2)]
    assert all(entry["schema"] for entry in entries.values())
    with np.load(DOCUMENT) as arrays:
        for name in ("numbers", "mask", "events", "flöw"):
            pieces = [arrays[key] for key in arrays if key.split("/")[0] == name]
            assert entries[name]["shape"] == list(pieces[0].shape)
            assert entries[name]["bytes"] == sum(piece.nbytes for piece in pieces)
    assert "\n  mask\n    kind              image\n" in isthmus.run("info", DOCUMENT).stdout


def test_a_document_with_a_wrong_value_is_refused(isthmus):
    content = bytearray(DOCUMENT.read_bytes())
    content[content.index(b"\n", content.index(b"\x93NUMPY") + 10) + 1] ^= 1
    (isthmus.folder / "a.npz").write_bytes(content)
    assert "checksum" in isthmus.refusal("info", "a.npz")


def test_no_gpu_driver_is_looked_for(isthmus):
    traced = {"env": os.environ | {"LD_DEBUG": "libs", "ISTHMUS_DEVICE": "cuda"}}
    if "libcuda" not in isthmus.run("devices", **traced).stderr:
        pytest.skip("this system's loader does not say what it looks for")
    (isthmus.folder / "a.vtk").write_text(VTK)
    for path in (DOCUMENT, "a.vtk", "segments.csv", "mesh.obj"):
        assert "libcuda" not in isthmus.run("info", path, **traced).stderr


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_plain_npz_lists_its_arrays(isthmus, save):
    save(isthmus.folder / "a.npz", grid=np.ones((2, 3), "f4"), words=np.array(["a"]))
    info = describe(isthmus, "a.npz")
    grid, words = info["entries"]
    assert (info["format"], info["checksums"]) == ("npz", "verified")
    assert [grid[key] for key in ("name", "shape", "type", "bytes")] == ["grid", [2, 3], "float32", 24]
    assert words["kind"] == "unsupported" and "Unicode strings" in words["reason"]


def test_the_contents_count_for_more_than_the_name(isthmus):
    np.save(isthmus.folder / "a.npy", [1])
    np.savez(isthmus.folder / "a.npz")
    vti = (
        '<VTKFile type="ImageData"><ImageData><Piece Extent="0 1 0 1 0 1"><CellData>'
        '<DataArray type="Int8" format="ascii">1</DataArray></CellData></Piece></ImageData></VTKFile>'
    )
    contents = {"vtk": VTK, "vti": vti, **{kind: isthmus.files()[f"a.{kind}"] for kind in ("npy", "npz")}}
    for kind, content in contents.items():
        for name in ("data", "data.csv", "data.obj"):
            assert describe(isthmus, name, content)["format"] == kind
    assert describe(isthmus, "data", "a\tb\n1\t2\n")["format"] == "csv"
    assert describe(isthmus, "data.csv", "solid_angle,v\n1,2\n")["format"] == "csv"
    assert describe(isthmus, "data", isthmus.files()["mesh.obj"])["triangles"] == 1
    (isthmus.folder / "data").write_bytes(b"\x7fELF\2\1\1\0\0\0")
    assert "so it was read as CSV" in isthmus.refusal("info", "data")


def test_a_mesh_is_a_mesh_whatever_it_resembles(isthmus):
    mesh = isthmus.files()["mesh.obj"]
    for name in ("a.csv", "a.npy", "a.npz", "a.vti"):
        assert describe(isthmus, name, mesh)["triangles"] == 1
    assert describe(isthmus, "a.obj", b"# vtk DataFile Version 3.0\n" + mesh)["triangles"] == 1


@pytest.mark.parametrize("text", ["HEADER {\nname:a\n}\nEND\n", "0\nHEADER\n2\nEOF\n", "a b"])
def test_other_text_is_a_table_only_by_its_name(isthmus, text):
    assert describe(isthmus, "a.csv", text)["format"] == "csv"
    (isthmus.folder / "a.dat").write_text(text)
    assert "no OBJ, STL, PLY, OFF" in isthmus.refusal("info", "a.dat")


@pytest.mark.parametrize("rows", [1, 30000])
def test_a_pipe_is_described_as_its_file_is(isthmus, rows):
    np.save(isthmus.folder / "a.npy", np.zeros((rows, 3)))
    np.savez(isthmus.folder / "a.npz", np.zeros((rows, 3)))
    table = TABLE + "kaon;493,7;3\n" * rows
    image = VTK.replace("S 2", f"S {2 * rows}").replace("A 2", f"A {2 * rows}") + "1 2 3 4 5 6\n" * (rows - 1)
    files = isthmus.files()
    for content in (files["a.npy"], files["a.npz"], table.encode(), table.encode("utf-16"), image.encode()):
        piped = isthmus.run("info", "-", "--json", input=content, text=False).stdout
        assert json.loads(piped) == describe(isthmus, "data", content)
    assert b"cut off" in isthmus.run("info", "-", input=files["a.npy"][:-1], text=False, status=1).stderr


def test_a_named_pipe_is_opened_once(isthmus):
    os.mkfifo(isthmus.folder / "pipe")
    with subprocess.Popen(["cp", "segments.csv", "pipe"], cwd=isthmus.folder):
        assert json.loads(isthmus.run("info", "pipe", "--json", timeout=60).stdout)["rows"] == 2


def test_names_stay_text_and_send_no_control_codes(isthmus):
    name = 'a\x1b[2J\x9b\x7f"\\é'
    np.savez(isthmus.folder / "a.npz", **{name: np.zeros(1, [(name, "f4")])})
    [entry] = describe(isthmus, "a.npz")["entries"]
    assert entry["name"] == entry["fields"][0]["name"] == name
    assert describe(isthmus, "a.vtk", VTK.replace("flow", name))["channels"][0]["name"] == name
    (isthmus.folder / "cut.vtk").write_text(VTK.replace("flow", name).replace("5 6", ""))
    printed = [
        isthmus.run("info", file, *form).stdout for file in ("a.npz", "a.vtk") for form in ([], ["--json"])
    ]
    for text in [*printed, isthmus.refusal("info", "cut.vtk")]:
        assert "é" in text and text.replace("\n", "").isprintable()
