"""How the coordinates and the id are found in a table."""

import io

import numpy as np
import pytest
from command import HEADER, HIT, MISS, QUERY, box

BODY = HIT + MISS
NAMED = f"a,{HIT}b,{MISS}"


def ids_of(isthmus, content, *options):
    """Checks that the table is the hit and the miss."""
    isthmus.write("segments.csv", content)
    table = isthmus.table(*QUERY, *options)
    assert (table["segment"], table["t"], table["x"]) == (["0", "1"], ["0.25", ""], ["1", ""])
    return table.get("id")


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    "header",
    [
        "x1,y1,z1,x2,y2,z2",
        "From X,From Y,From Z,To X,To Y,To Z",
        "xStart,yStart,zStart,xEnd,yEnd,zEnd",
        "x_1,y_1,z_1,x_2,y_2,z_2",
        "from_easting,from_northing,from_elevation,to_easting,to_northing,to_elevation",
        "EAST1 (m),NORTH1 (m),RL1 (m),EAST2 (m),NORTH2 (m),RL2 (m)",
        "start_e_m,start_n_m,start_z_m,end_e_m,end_n_m,end_z_m",
        "observer_x,observer_y,observer_z,target_x,target_y,target_z",
        "sx,sy,sz,ex,ey,ez",
        "x,y,z,to_x,to_y,to_z",
    ],
)
def test_the_coordinates_may_have_other_usual_names(isthmus, header):
    assert ids_of(isthmus, f"{header}\n{BODY}") is None


@pytest.mark.parametrize(
    ("content", "options", "ids"),
    [
        (f"id,{HEADER}{NAMED}", [], "ab"),
        (f"HOLE_ID,{HEADER}{NAMED}", [], "ab"),
        (f"Tower ID,{HEADER}{NAMED}", [], "ab"),
        (f"valid,{HEADER}{NAMED}", [], None),
        (f"label,id,{HEADER}c,a,{HIT}d,b,{MISS}", [], "ab"),
        (f"{HEADER[:-1]},name\n{HIT[:-1]},a\n{MISS[:-1]},b\n", [], "ab"),
        (f"id,{HEADER}# x0 y0 z0 x1 y1 z1 metres\n1,{HIT}2,{MISS}", [], "12"),
        (f"Run 1 of 2 at 10 30 on 4 5 2024\nid,{HEADER}{NAMED}", [], "ab"),
        (f"id,{HEADER}#1,{HIT}#2,{MISS}", [], ["#1", "#2"]),
        (NAMED, [], "ab"),
        (NAMED.replace(",", " "), [], "ab"),
        (f"#1,{HIT}2,{MISS}", [], ["#1", "2"]),
        (NAMED, ["--columns", "id="], None),
        (f"id,{HEADER}{NAMED}", ["--columns", "id="], None),
        (f"key,id,{HEADER}a,c,{HIT}b,d,{MISS}", ["--columns", "id=key"], "ab"),
        (f"1,{HIT}2,{MISS}", ["--columns", "id=1"], "12"),
        (f"{HIT[:-1]},1\n{MISS[:-1]},2\n", ["--columns", "id=7"], "12"),
        (f"Title\nname,A,B,C,a,b,c\n{NAMED}", ["--columns", "A,B,C,a,b,c"], "ab"),
        (f"k,p,q,r,s,t,u\n{NAMED}", ["--columns", "K,P,Q,R,S,T,U"], "ab"),
        (f'k,p,q,r,s,t,"u,v"\n{NAMED}', ["--columns", '"z1=u,v",y1=t,x1=s,p,q,r,id=k'], "ab"),
        (f"Title\nid,p,q,r,s,t,u\n,m,m,m,m,m,m\n{NAMED}", ["--columns", "2,3,4,5,6,7"], "ab"),
        (f"k,p,q,r,s,t,u\na,{HIT}k,p,q,r,s,t,u\nb,{MISS}", ["--columns", "2,3,4,5,6,7,id=k"], "ab"),
        ("3;2;1;-1;2;1,0;7;a\n3;9;9;-1;9;9;7;b\n", ["--columns", "8,6,5,4,3,2,1"], "ab"),
        (f"a title of more than seven words here\n{NAMED}", ["--columns", "2,3,4,5,6,7"], None),
        (f"#1,{HIT}#2,{MISS}", ["--columns", "1,2,3,4,5,6,7"], ["#1", "#2"]),
    ],
)
def test_the_id_and_the_coordinates_are_found_or_chosen(isthmus, content, options, ids):
    assert ids_of(isthmus, content, *options) == (ids and list(ids))


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("x,y,z,dx,dy,dz\n" + BODY, [], "line 1: the header has 'dx', which is a direction"),
        ("x0,y0,z0,dir_x,dir_y,dir_z\n" + BODY, [], "give --rays"),
        ("from_x,from_y,from_z,to_x,to_y,to_z\n" + BODY, ["--rays"], "'to_x', which is an end point"),
        (f"{HEADER[:-1]},x2,y2,z2\n", [], "has both 'x0' and 'x1', each with all the other coordinates"),
        (f"easting0,{HEADER}", [], "has both 'easting0' and 'x0'; choose with --columns"),
        ("from_x,from_y,from_z,to_x,to_y,to_height\n" + BODY, [], "the header has no column 'to_z'"),
        (f"1,{HIT}", [], "if the first of them is an id, give --columns id=1"),
        ("id x0 y0 z0 x1 y1 z1\na 1 2 ? 4 5 6\nb 1 2 3 4 5 6\n", [], "line 2: expected a row with 6 numbers"),
        (f"1,2,{HIT}", [], "--columns chooses others"),
        (HEADER + BODY, ["--columns", "x0,y0,z0,x1,y1,top"], "line 1: the header has no column 'top'"),
        (HEADER + BODY, ["--columns", "id=key"], "line 1: the header has no column 'key'"),
        (HEADER + BODY, ["--columns", "id=2"], "has column 2 for two purposes"),
        (BODY, ["--columns", "a,b,c,d,e,f"], "line 1: the table has no names"),
        (BODY, ["--columns", "2,3,4,5,6,7"], "line 1: the row is cut off"),
        (BODY, ["--columns", "11,12,13,14,15,16"], "no row has numbers in the columns 11,12"),
        ("1,2,x,4,5,6\n" + BODY, ["--columns", "1,2,3,4,5,6"], "line 1: z0 is 'x'"),
        (HEADER + "a,b,c,d,e,f\n" + BODY, ["--columns", "1,2,3,4,5,6"], "line 2: x0 is 'a'"),
        ("0,1,2,3,4,5\n" + BODY, ["--columns", "1,2,3,4,5,6"], "pandas"),
        (f"id,{HEADER}" + f"a,{HIT}" * 1023 + f"Total,{HIT}\n\n", [], "line 1025: the last row looks like"),
    ],
)
def test_doubtful_columns_are_refused_with_the_cause(isthmus, content, options, words):
    isthmus.write("segments.csv", content)
    assert words in isthmus.refusal(*QUERY, *options)


@pytest.mark.parametrize(
    "header",
    ["x,y,z,dx,dy,dz", "ox,oy,oz,dx,dy,dz", "origin_x,origin_y,origin_z,dir_x,dir_y,dir_z", HEADER[:-1], ""],
)
def test_a_ray_has_names_of_its_own(isthmus, header):
    assert ids_of(isthmus, f"{header}\n1,2,-1,0,0,4\n1,2,-1,0,0,-4\n", "--rays") is None


@pytest.mark.parametrize(
    "content",
    [
        "x,y,z\n1,2,3\n",
        "RL;Northing;Easting\n3,0;2;1\n",
        "E,N,Elev\n1,2,3\n",
        "E,n,x,y,z,elevation\n9,9,1,2,3,9\n",
        "XCOLLAR,YCOLLAR,ZCOLLAR\n1,2,3\n",
        "1 2 3\n",
        "Table of x, y, z in metres\nExported 2024\nx,y,z\n1,2,3\n",
        "1,0 2,0 3,0\n",
        saved(np.array([[1, 2, 3]])),
        saved(np.array([([1, 2, 3],)], [("position", "f4", 3)])),
    ],
)
def test_points_have_their_usual_names(isthmus, content):
    isthmus.write("mesh.obj", box((0.5, 1.5, 2.5), (1.5, 2.5, 3.5)))
    isthmus.write("points", content)
    assert isthmus.table("inside", "mesh.obj", "points") == {"point": ["0"], "where": ["inside"]}


@pytest.mark.parametrize(
    ("code", "ids"),
    [
        ("U4", ["Süd🙂", ""]),
        (">U2", ["é", "ab"]),
        ("S3", ["007", "a"]),
        ("u8", [2**64 - 1, 0]),
        ("i1", [-12, 5]),
    ],
)
def test_an_array_of_records_carries_its_ids(isthmus, code, ids):
    table = np.zeros(2, [("start", "f4", 3), ("name", code), ("end", [(axis, "i2") for axis in "xyz"])])
    table["name"], table["start"], table["end"] = ids, [(1, 2, -1), (9, 9, -1)], [(1, 2, 3), (9, 9, 3)]
    assert ids_of(isthmus, saved(table)) == list(map(str, ids))


@pytest.mark.parametrize("order", "CF")
def test_the_columns_of_a_wider_array_are_chosen_by_number(isthmus, order):
    rows = np.array([[7, 1, 2, -1, 0, 1, 2, 3], [1e15, 9, 9, -1, 0, 9, 9, 3]], order=order)
    assert ids_of(isthmus, saved(rows), "--columns", "2,3,4,6,7,8,id=1") == ["7", "1000000000000000"]


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.xlsx", b"PK\3\4"),
        ("a.ODS", b"PK\3\4"),
        ("a", b"PK\3\4"),
        ("a.xls", b"\xd0\xcf\x11\xe0"),
        ("a.xls", b"<html>"),
    ],
)
def test_a_workbook_gets_advice(isthmus, name, start):
    isthmus.write(name, start + bytes(100))
    assert "save the table as CSV with File > Save As" in isthmus.refusal("intersect", "mesh.obj", name)
