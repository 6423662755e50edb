"""All contacts, rays, ends, intervals and points in solids, against closed forms."""

import re

import numpy as np
import pytest
from command import HEADER, QUERY, box

INSIDE = ("inside", "mesh.obj", "points.csv")


def sheet(z):
    return f"v 0 0 {z}\nv 4 0 {z}\nv 0 4 {z}\nf -3 -2 -1\n"


def numbers(table, *names):
    return [tuple(map(float, row)) for row in zip(*(table[name] for name in names), strict=True)]


def test_all_gives_a_row_for_each_contact_and_none_for_a_miss(isthmus, device):
    isthmus.write("mesh.obj", sheet(0))
    isthmus.write("top.obj", sheet(1))
    isthmus.write("segments.csv", HEADER + "9,9,-1,9,9,3\n1,2,-1,1,2,3\n1,2,2,1,2,0\n")
    result = isthmus.run(
        "intersect", "mesh.obj", "top.obj", "segments.csv", "--mode=all", "--normals", "--device", device
    )
    assert result.stdout.splitlines() == [
        "segment,triangle,t,distance,x,y,z,u,v,side,surface,nx,ny,nz",
        "1,0,0.25,1,1,2,0,0.25,0.5,1,mesh,0,0,1",
        "1,1,0.5,2,1,2,1,0.25,0.5,1,top,0,0,1",
        "2,1,0.5,1,1,2,1,0.25,0.5,-1,top,0,0,1",
        "2,0,1,2,1,2,0,0.25,0.5,-1,mesh,0,0,1",
    ]
    assert result.stderr.startswith("3 segments, 2 with a contact, 4 contacts; 2 triangles; ")


def test_no_mesh_may_be_the_output(isthmus):
    isthmus.write("top.ply", "")
    arguments = ["intersect", "mesh.obj", "top.ply", "segments.csv", "-o", "top.ply"]
    assert "would overwrite an input" in isthmus.refusal(*arguments, status=2)


def test_more_contacts_than_a_batch_holds_keep_their_order(isthmus):
    isthmus.write("mesh.obj", "".join(map(sheet, range(600))))
    counts = np.random.default_rng(3).integers(-100, 601, 1300).clip(0)
    np.save(isthmus.folder / "s.npy", [[1, 2, -1, 1, 2, count - 0.5] for count in counts])
    isthmus.run("intersect", "mesh.obj", "s.npy", "--mode=all", "-o", "hits.npy")
    table = np.load(isthmus.folder / "hits.npy")
    assert np.array_equal(table["segment"], np.repeat(np.arange(len(counts)), counts))
    assert np.array_equal(table["z"], np.concatenate(list(map(np.arange, counts))))


def test_a_ray_has_no_end_and_may_be_open_or_trimmed_at_its_origin(isthmus, device):
    isthmus.write("mesh.obj", sheet(0) + sheet(1) + sheet(1024))
    isthmus.write("segments.csv", "x,y,z,dx,dy,dz\n1,2,0,0,0,0.5\n")
    assert isthmus.table(*QUERY, "--rays", "--lift=0.25")["t"] == ["1.5"]
    found = [(0, 0), (2, 1), (2048, 1024)]
    for skipped, options in enumerate([[], ["--open-ends"], ["--trim=2"]]):
        table = isthmus.table(*QUERY, "--rays", "--mode=all", "--device", device, *options)
        np.testing.assert_allclose(numbers(table, "t", "distance"), found[skipped:], rtol=1e-9)


def test_a_trimmed_segment_is_still_measured_whole(isthmus):
    isthmus.write("mesh.obj", "".join(map(sheet, [0, 2, 6, 7.75])))
    isthmus.write("segments.csv", "0,0,0,0,0,8\n1,1,1.5,1,1,2.5\n1,1,nan,1,1,8\n1,1,-1e308,1,1,1e308\n")
    table = isthmus.table(*QUERY, "--trim=0.5", "--mode=all")
    assert numbers(table, "segment", "t", "distance", "z")[:2] == [(0, 0.25, 2, 2), (0, 0.75, 6, 6)]
    assert isthmus.table(*QUERY, "--trim=0.5")["t"][:3] == ["0.25", "", ""]
    result = isthmus.run(*QUERY, "--trim=0.5", "--mode=count")
    assert result.stdout == "segment,count\n0,2\n1,0\n2,0\n3,4\n"
    assert "--trim left nothing of 1 segment\n" in result.stderr


def test_lines_of_sight_between_points_on_the_ground_in_map_coordinates(isthmus, device):
    """Two bowls side by side. A bowl hides none of itself, and the ridge hides each from the other."""
    random = np.random.default_rng(4)
    origin, side = np.array([512345.67, 7497890.21, 1200]), 21
    i, j = (each.ravel() for each in np.mgrid[: 2 * side - 1, :side])
    heights = 3 * (np.where(i < side, i - 10, i - 30)) ** 2 + (j - 10) ** 2 / 10
    vertices = origin + np.stack([30 * i, 30 * j, heights], axis=1)
    cells = np.flatnonzero((i < i.max()) & (j < j.max()))
    faces = np.concatenate([cells[:, None] + [0, side, side + 1], cells[:, None] + [0, side + 1, 1]])
    isthmus.write(
        "mesh.obj",
        "".join(f"v {x} {y} {z}\n" for x, y, z in vertices)
        + "".join(f"f {a} {b} {c}\n" for a, b, c in faces + 1),
    )
    low = np.flatnonzero(heights[faces].max(axis=1) < 200)
    chosen = random.choice(low, (600, 2))
    chosen = chosen[chosen[:, 0] % len(cells) != chosen[:, 1] % len(cells)]
    weights = random.dirichlet([5, 5, 5], chosen.shape)
    ends = np.einsum("sek,sekc->sec", weights, vertices[faces[chosen]])
    hidden = (ends[:, 0, 0] < origin[0] + 600) != (ends[:, 1, 0] < origin[0] + 600)
    header = "Name;From Easting;From Northing;From RL;To Easting;To Northing;To RL\r\n"
    rows = "".join(f"L{k};{';'.join(map(str, row.ravel()))}\r\n" for k, row in enumerate(ends))
    isthmus.write("segments.csv", ("Sight lines\r\n" + header + rows.replace(".", ",")).encode("utf-8-sig"))

    table = isthmus.table(*QUERY, "--mode=any", "--lift=0.001", "--device", device)
    assert table["hit"] == [str(int(each)) for each in hidden]
    assert table["id"] == [f"L{k}" for k in range(len(ends))]
    counts = np.array(isthmus.table(*QUERY, "--mode=count", "--trim=0.001")["count"], int)
    assert counts[hidden].any()
    assert not counts[~hidden].any()
    for mode in ("any", "first", "all"):
        assert (
            "--trim 0.001 ignores such contacts" in isthmus.run(*QUERY, "--open-ends", "--mode", mode).stderr
        )

    np.save(
        isthmus.folder / "posts.npy",
        vertices[faces[chosen, 0]][~hidden & (np.ptp(chosen % len(cells), axis=1) > 0)],
    )
    result = isthmus.run(
        "intersect", "mesh.obj", "posts.npy", "--open-ends", "--mode=any", "--device", device
    )
    assert re.match(r"\d+ segments, 0 with a contact", result.stderr)


def test_intervals_are_the_stretches_inside_each_solid(isthmus, device):
    isthmus.write("mesh.obj", f"o low\n{box((0, 0, 0), (4, 4, 2))}o high\n{box((0, 0, 4), (4, 4, 6))}")
    isthmus.write("segments.csv", "a,9,9,0,9,9,8\nb,1,2,-1,1,2,7\nc,1,2,5,1,2,5.5\n")
    table = isthmus.table(*QUERY, "--intervals", "--device", device)
    assert ",".join(table) == "segment,t0,t1,distance0,distance1,triangle0,triangle1,id,surface"
    expected = [(1, 0.125, 0.375, 1, 3), (1, 0.625, 0.875, 5, 7), (2, 0, 1, 0, 0.5)]
    np.testing.assert_allclose(numbers(table, *list(table)[:5]), expected, atol=1e-9)
    assert (table["id"], table["surface"]) == (["b", "b", "c"], ["low", "high", "high"])
    assert (table["triangle0"][2], table["triangle1"][2]) == ("-1", "-1")
    trimmed = isthmus.table(*QUERY, "--intervals", "--trim=2")
    np.testing.assert_allclose(
        numbers(trimmed, "t0", "distance0", "distance1"), [(0.25, 2, 3), (0.625, 5, 6)]
    )


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_points_are_inside_outside_or_on_the_surface(isthmus, device, dtype):
    isthmus.write("mesh.obj", box((-2, -2, -2), (2, 2, 2)))
    points = np.random.default_rng(5).integers(-3, 4, (3000, 3)).astype(dtype)
    points[1500, 1] = np.nan
    np.save(isthmus.folder / "points.npy", points)
    reach = np.abs(points).max(axis=1)
    expected = np.select([reach < 2, reach == 2], ["inside", "surface"], "outside").tolist()
    arguments = ["inside", "mesh.obj", "points.npy", "--device", device]
    assert isthmus.table(*arguments) == {"point": list(map(str, range(3000))), "where": expected}
    summary = isthmus.run(*arguments, "-o", "where.npy").stderr
    assert np.load(isthmus.folder / "where.npy").tolist() == list(enumerate(expected))
    assert "counted as outside; the first is point 1500\n" in summary
    assert (
        f"3000 points, {expected.count('inside')} inside, {expected.count('surface')} on the surface"
        in summary
    )
    isthmus.run(*arguments, "-o", "where.ply")
    stored = np.frombuffer(isthmus.files()["where.ply"].split(b"end_header\n")[1]).reshape(-1, 5)
    assert np.array_equal(stored[:, :3], np.delete(points, 1500, axis=0))


def test_a_point_has_its_id_and_the_name_of_its_solid(isthmus):
    isthmus.write("mesh.obj", f"g ore\n{box((0, 0, 0), (2, 2, 2))}g waste\n{box((4, 0, 0), (6, 2, 2))}")
    isthmus.write("points.csv", "name,x,y,z\na,5,1,1\nb,3,1,1\nc,2,1,1\n")
    expected = "point,where,id,surface\n0,inside,a,waste\n1,outside,b,\n2,surface,c,ore\n"
    assert isthmus.run(*INSIDE, "--surfaces-by=group").stdout == expected
    assert list(isthmus.table(*INSIDE, "--surfaces-by=file")) == ["point", "where", "id"]


def test_an_open_mesh_is_refused_even_for_no_rows_unless_its_gaps_are_closed(isthmus):
    isthmus.write("mesh.obj", box((0, 0, 0), (3, 4, 2), faces=5))
    isthmus.write("points.csv", "x,y,z\n")
    for arguments in (INSIDE, (*QUERY, "--intervals")):
        line = isthmus.refusal(*arguments)
        assert re.search("mesh.obj: the mesh is not closed.*isthmus info --defects FILE.*--close-gaps", line)
    isthmus.write("points.csv", "1,1,1\n1,1,2\n1,1,3\n")
    result = isthmus.run(*INSIDE, "--close-gaps")
    assert result.stdout == "point,where\n0,inside\n1,surface\n2,outside\n"
    assert result.stderr.startswith("closed 1 open loop of 4 edges with 2 triangles of area 12; ")
    assert isthmus.table(*QUERY, "--close-gaps", "--mode=count")["count"] == ["2", "0"]
