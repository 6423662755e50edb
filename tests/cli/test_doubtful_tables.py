"""Tables whose top can be read in two ways, and files that are given in the wrong place."""

import io
import zipfile

import numpy as np
import pytest
from command import HEADER, HIT, MISS, QUERY, TRIANGLE, box

INSIDE = ("inside", "cube.obj", "points.csv")
CLOUD = (
    "ply\nformat ascii 1.0\nelement vertex 1\n"
    + "".join(f"property float {axis}\n" for axis in "xyz")
    + "end_header\n1 2 3\n"
)


@pytest.fixture(autouse=True)
def cube(isthmus):
    isthmus.write("cube.obj", box((0, 0, 0), (10, 10, 10)))


def warnings_of(result):
    return result.stderr.splitlines()[:-1]


def columns(choice):
    return ["--columns", choice] if choice else []


def locate(isthmus, content, choice=None):
    """Checks that the table is a point outside and one inside, and gives their ids and the warnings."""
    isthmus.write("points.csv", content)
    result = isthmus.run(*INSIDE, *columns(choice))
    rows = [line.split(",") for line in result.stdout.splitlines()[1:]]
    assert [row[:2] for row in rows] == [["0", "outside"], ["1", "inside"]]
    return "".join("".join(row[2:]) for row in rows), warnings_of(result)


PANDAS = ",0,1,2\n7,30.0,4.0,-10.0\n8,5.0,5.0,5.0\n"
R = '"x" "y" "z"\n"7" 30 4 -10\n"8" 5 5 5\n'
BODY = "A,30,4,-10\nB,5,5,5\n"


@pytest.mark.parametrize(
    ("content", "choice", "ids"),
    [
        (PANDAS, None, ""),
        (PANDAS, "id=1", "78"),
        (PANDAS, "2,3,4", ""),
        (PANDAS, "1,2,3,4", "78"),
        ("Points\n" + PANDAS.replace(",", "\t"), None, ""),
        (PANDAS.replace(",", ";").replace(".", ","), "id=1", "78"),
        (PANDAS.replace("\n8", "\n,0,1,2\n8"), "id=1", "78"),
        (",0,1,2,3\n0,A,30,4,-10\n1,B,5,5,5\n", "id=2", "AB"),
        (",,0,1,2\nA,1,30,4,-10\nB,1,5,5,5\n", "id=1", "AB"),
        (R, None, ""),
        (R, "id=1", "78"),
        (R, "x,y,z", ""),
        (R.replace(" ", "\t").replace("7", "A").replace("8", "B"), "id=1", "AB"),
        (R.replace('\n"8', '\n"x" "y" "z"\n"8'), None, ""),
        ('"name" "z" "y" "x"\n"1" "A" -10 4 30\n"2" "B" 5 5 5\n', None, "AB"),
        ('"id","x","y","z"\n"7",30,4,-10,\n"8",5,5,5,\n', None, "78"),
        ("fid,x,y,z\n" + BODY, None, "AB"),
        ("OBJECTID,x,y,z\n" + BODY, None, "AB"),
        ("OID_,x,y,z\n" + BODY, None, "AB"),
        ("fid,Tower ID,x,y,z\n1,A,30,4,-10\n2,B,5,5,5\n", None, "AB"),
        ("Title,,,\nid,x,y,z\n-,m,m,m\n" + BODY, None, "AB"),
        ("Title,,,\nid,x,y,z\ntext,m,m,m\n" + BODY, "2,3,4", "AB"),
        ("id,x,y,z\nUnits,-,-,-\n" + BODY, None, "AB"),
        ("# a remark\n" + BODY, None, "AB"),
        ("id,x (m),y (in metres),z (m RL)\n" + BODY, None, "AB"),
        ("id,x (UTM),y,z_m\n" + BODY, None, "AB"),
    ],
)
def test_a_top_that_has_one_reading_gets_no_warning(isthmus, content, choice, ids):
    assert locate(isthmus, content, choice) == (ids, [])


@pytest.mark.parametrize("choice", [None, "id=1", "2,3,4,5,6,7"])
def test_the_header_of_pandas_is_no_segment(isthmus, choice):
    isthmus.write("segments.csv", f",0,1,2,3,4,5\n0,{HIT}1,{MISS}")
    assert isthmus.table(*QUERY, *columns(choice))["t"] == ["0.25", ""]


@pytest.mark.parametrize(
    ("content", "choice", "words"),
    [
        ("A,,,\n" + BODY, None, "line 1: 'A,,,' was skipped as a title"),
        ("A,,,\n" + BODY, "2,3,4", "line 1: 'A,,,' was skipped as a title"),
        ("\nA\x1b,1.5\nB\n" + BODY, None, "line 2: 'A ,1.5' was skipped as a title, with 1 more"),
        ("A,?,?,?\n" + BODY, "2,3,4", "line 1: 'A,?,?,?' was skipped as the header"),
        ("id x y z\nA\n" + BODY.replace(",", " "), "2,3,4", "line 2: 'A' was skipped"),
        ("id,x,y,z\nM,,,\n" + BODY, None, "line 2: 'M,,,' was skipped as a row of units"),
        ("x,y,z\n-,-,-\n30,4,-10\n5,5,5\n", None, "line 2: '-,-,-' was skipped as a row of units"),
        ("id,x (m),y (m),z (ft)\n" + BODY, None, "not converted: 'x (m)' is in m, but 'z (ft)' in ft"),
        ("id,x,y_km,z [Feet]\n" + BODY, None, "'y_km' is in km, but 'z [Feet]' in ft"),
        ("id,A (m),B (m),C (ft)\n" + BODY, "A,B,C", "'A' is in m, but 'C' in ft"),
        ("id,x,y,z\n,m,m,ft\n" + BODY, None, "'x' is in m, but 'z' in ft"),
        ("id,x,y,z\n,m,m,ft\n" + BODY, "2,3,4", "'x' is in m, but 'z' in ft"),
        (R, "2,3,4", "R's row names, which --columns counts as column 1"),
    ],
)
def test_a_doubtful_reading_is_named_in_a_warning(isthmus, content, choice, words):
    [warning] = locate(isthmus, content, choice)[1]
    assert warning.startswith("isthmus: warning: points.csv: ")
    assert words in warning


@pytest.mark.parametrize(
    ("content", "choice", "words"),
    [
        ("id,x,y,z\nA,-,-,-\n" + BODY, None, "line 2: x is '-'"),
        ("id,x,y,z\nA,-,-,-\n" + BODY, "2,3,4", "line 2: x is '-'"),
        ("id,x,y,z\n,m,m,m\nA,-,,\n" + BODY, None, "line 3: x is '-'"),
        ("id,x,y,z,unit\nA,,,,m\nB,5,5,5,m\n", None, "line 2: x is empty"),
        ("id x y z\nA - - -\nB 5 5 5\n", None, "line 2: expected a row"),
        ("index" + PANDAS, "id=1", "line 1: 'index,0,1,2' may be a row, or the numbers that pandas"),
        (",0,1,2,name\n0,5,5,5,A\n", "2,3,4", "may be a row, or the numbers that pandas"),
        (",0,1,2,3\n0,5,5,5,5\n", None, "line 1: the header is pandas' index and 4 unnamed columns"),
        (PANDAS, "3,4,5", "line 1: the header has 4 columns"),
        (PANDAS, "x,y,z", "line 1: the header has no names"),
        ("x y z\n1 5 5 5\n", None, "line 2: the row has 4 fields"),
        ('"x","y","z"\n"1","5","5","5"\n', None, "line 2: the row has 4 fields"),
        ('"id","x","y","z"\n"A",1,5,5,5\n', None, "line 2: the row has 5 fields"),
    ],
)
def test_a_first_row_is_never_lost_or_invented(isthmus, content, choice, words):
    isthmus.write("points.csv", content)
    assert words in isthmus.refusal(*INSIDE, *columns(choice))


def test_a_short_first_row_is_refused_and_a_title_is_not(isthmus):
    isthmus.write("segments.csv", f"A,1.5,2.25\nB,{HIT}")
    assert "line 1: expected a row with numbers" in isthmus.refusal(*QUERY, *columns("2,3,4,5,6,7"))
    for top in (f"A,1.5,2.25\nid,{HEADER}", "Run 12 2024\n"):
        isthmus.write("segments.csv", f"{top}B,{HIT}")
        assert isthmus.table(*QUERY, *columns("2,3,4,5,6,7"))["t"] == ["0.25"]


def test_numbered_columns_are_rays_with_a_warning(isthmus):
    isthmus.write("segments.csv", HEADER + "1,2,-1,0,0,4\n")
    warned = isthmus.run(*QUERY, "--rays")
    [warning] = warnings_of(warned)
    assert "'x1', which is read as a direction" in warning
    chosen = isthmus.run(*QUERY, "--rays", *columns(HEADER.strip()))
    assert (chosen.stdout, warnings_of(chosen)) == (warned.stdout, [])


@pytest.mark.parametrize(
    ("name", "member"), [("book.xlsx", "a"), ("book", "[Content_Types].xml"), ("-", "docProps/app.xml")]
)
def test_info_gives_a_workbook_advice(isthmus, name, member):
    book = io.BytesIO()
    with zipfile.ZipFile(book, "w") as archive:
        archive.writestr(member, "<a/>")
    isthmus.write(name, book.getvalue())
    result = isthmus.run("info", name, input=book.getvalue(), text=False, status=1)
    assert b"save the table as CSV" in result.stderr


def test_results_may_have_tabs(isthmus):
    isthmus.write("segments.csv", f'id,{HEADER}"a\tb",{HIT}=c,{MISS}')
    isthmus.run(*QUERY, "--mode", "any", "-o", "hits.tsv")
    assert (isthmus.folder / "hits.tsv").read_text() == 'segment\thit\tid\n0\t1\t"a\tb"\n1\t0\t\'=c\n'


def test_the_mesh_may_be_standard_input(isthmus):
    assert isthmus.table("intersect", "-", "segments.csv", input=TRIANGLE.encode())["t"] == ["0.25", ""]
    isthmus.write("points.csv", BODY)
    piped = (isthmus.folder / "cube.obj").read_bytes()
    assert isthmus.table("inside", "-", "points.csv", input=piped)["where"] == ["outside", "inside"]
    for files in (["-", "-"], ["-", "-", "points.csv"]):
        assert "only one file can be -" in isthmus.run("inside", *files, input="", status=2).stderr


@pytest.mark.parametrize("command", ["intersect", "inside"])
def test_a_mesh_is_not_read_as_the_table(isthmus, command):
    for first in ("segments.csv", "cube.obj"):
        assert "cube.obj: this looks like a mesh" in isthmus.refusal(command, first, "cube.obj")


def test_points_whose_ids_are_those_of_an_obj_are_a_table(isthmus):
    isthmus.write("points.txt", "v 5 5 5\n")
    assert isthmus.table("inside", "cube.obj", "points.txt")["where"] == ["inside"]


def test_points_in_the_place_of_segments_get_advice(isthmus):
    np.save(isthmus.folder / "points.npy", np.ones((2, 3)))
    assert "isthmus inside" in isthmus.refusal("intersect", "cube.obj", "points.npy")
    for content in ("id,x,y,z\n" + BODY, "5,5,5\n", PANDAS):
        isthmus.write("points.csv", content)
        assert "isthmus inside" in isthmus.refusal("intersect", "cube.obj", "points.csv")


def test_a_missing_column_is_listed_with_names_like_the_others(isthmus):
    isthmus.write("segments.csv", "from_x,from_y,from_z,to_x,to_y\n")
    assert "'to_z'; the columns needed are from_x," in isthmus.refusal(*QUERY)


def test_a_mesh_without_triangles_gets_a_warning(isthmus):
    isthmus.write("cloud.ply", CLOUD)
    [warning] = warnings_of(isthmus.run("intersect", "cloud.ply", "segments.csv"))
    assert "the mesh has no triangles" in warning
