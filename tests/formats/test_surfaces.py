import numpy as np
import pytest
from mesh_files import FORMATS, load_named, text_stl

CORNERS = b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
FACE = b"f 1 2 3\n"
TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]]


@pytest.fixture
def load(build, tmp_path):
    def load_together(files, *options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content)
        [mesh] = load_named(build, tmp_path, ["+".join(files)], *options)
        return mesh

    return load_together


def objects(*names):
    return CORNERS + b"".join(b"o " + name + b"\n" + FACE for name in names)


def test_objects_or_groups_or_files_make_the_surfaces(load):
    body = FACE + b"o a\ng x\nf 1 2 3 4\no unused\no b\n" + FACE + b"g y z\no a\n" + FACE + b"o\ng\n" + FACE
    files = {"site.v2.obj": CORNERS + body}
    by_object = load(files)
    assert by_object.names == ["site.v2", "a", "b"]
    assert by_object.surface_of.tolist() == [0, 1, 1, 2, 1, 0]
    assert load(files, "--by-group").labels == ["site.v2", "x", "x", "x", "y z", "site.v2"]
    assert load(files, "--by-file").names == ["site.v2"]


def test_a_name_is_the_rest_of_its_line_as_utf8(load):
    names = [b" Top  Chalk \t", b"Box #2", b"Group#1 # a comment", b"long \\\n name", b"C:\\", b"Gr\xf6\xdfe"]
    mesh = load({"a.obj": objects(*names, "Größe".encode(), "断层".encode())})
    assert mesh.names == ["Top  Chalk", "Box #2", "Group#1", "long name", "C:\\", "Größe", "断层"]


def test_the_solids_of_an_stl_are_its_surfaces(load):
    solids = [
        text_stl(*TRIANGLE).replace(b" part", name) for name in (b"\tOre body", b"", b" b", b" Ore body")
    ]
    assert load({"pit.stl": b"".join(solids)}).labels == ["Ore body", "pit", "b", "Ore body"]


def test_many_surfaces_keep_their_names(load):
    names = [f"part {n}" for n in np.random.default_rng(1).integers(3000, size=5000)]
    mesh = load({"a.obj": objects(*map(str.encode, names))})
    assert mesh.labels == names
    assert mesh.names == list(dict.fromkeys(names))


def test_files_follow_each_other_and_name_their_only_surface(load):
    random = np.random.default_rng(2)
    points = {name: random.integers(99, size=(5, 3)) for name in FORMATS}
    faces = [[4, 1, 2], [0, 3, 1]]
    files = {
        name + form.extension: form.write(points[name].tolist(), faces) for name, form in FORMATS.items()
    }
    mesh = load({"empty.obj": CORNERS, **files})
    assert np.array_equal(mesh.corners, np.concatenate([points[name][faces] for name in FORMATS]))
    assert mesh.labels == [name for name in FORMATS for _ in faces]
    assert mesh.names == list(FORMATS)


def test_names_that_clash_show_as_much_of_their_paths_as_parts_them(load):
    one, two = objects(b"default"), objects(b"top", b"base")
    files = {"a.obj": two, "b.obj": objects(b"top", b"fault"), "x/c.obj": one, "y/c.obj": one}
    files |= {"d.obj": one, "d.stl": text_stl(*TRIANGLE), "fault.obj": one}
    expected = ["a:top", "base", "b:top", "b:fault", "x/c.obj", "y/c.obj", "d.obj", "d.stl", "fault.obj"]
    assert load(files).labels == expected
    assert load({"x/e.obj": two, "y/e.obj": two}).names[1:3] == ["x/e.obj:base", "y/e.obj:top"]


def test_a_file_given_twice_has_two_names(build, tmp_path):
    (tmp_path / "a.obj").write_bytes(objects(b"a"))
    assert load_named(build, tmp_path, ["a.obj+a.obj"])[0].labels == ["a.obj", "a.obj (2)"]


def test_an_empty_mesh_has_one_surface(load):
    assert load({"a.obj": b"o unused\n" + CORNERS}).names == ["a"]
    assert load({"b.obj": b"", "c.obj": CORNERS}).names == ["b"]


def test_a_failure_names_its_file_and_counts_that_files_vertices(load):
    message = load({"a.obj": objects(b"a"), "b.obj": CORNERS + b"f 1 2 5\n"})
    assert message == "b.obj: line 5: the vertex index 5 is out of range: there are 4 vertices"
