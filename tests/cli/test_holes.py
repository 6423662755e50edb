"""isthmus holes: its results, its rules for incomplete data, and its tables as people save them."""

import csv
import io
import math

import numpy as np
import pytest

HOLES = ("holes", "mesh.obj", "--collars", "collars.csv", "--surveys", "surveys.csv")
COLLARS = "hole,x,y,z,length\n007,1000.5,2000.25,10,300\nB 2,1010,2020,12.5,250.5\n"
SURVEYS = "hole,depth,azimuth,dip\n007,0,45,-60\n007,150.5,50.5,-55\nB 2,0,0,-90\nB 2,100,270,-85.5\n"
SHORT = "hole,x,y,z,length\nA,0,0,0,500\n"
HEADER = "hole,depth,azimuth,dip\n"


def slab(top, bottom, reach=1e7):
    corners = [(x, y, z) for z in (bottom, top) for y in (-reach, reach) for x in (-reach, reach)]
    faces = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]
    lines = ["v " + " ".join(map(str, corner)) for corner in corners]
    return "\n".join(lines + ["f " + " ".join(str(i - 8) for i in face) for face in faces]) + "\n"


def rows_of(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def depths_of(result):
    return [float(row["depth"]) for row in rows_of(result)]


def warnings_of(result):
    return [line for line in result.stderr.splitlines() if "warning" in line]


@pytest.fixture
def save(isthmus):
    def write(collars=COLLARS, surveys=SURVEYS):
        for name, text in ("collars.csv", collars), ("surveys.csv", surveys):
            (isthmus.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    (isthmus.folder / "mesh.obj").write_text(slab(-50, -100))
    write()
    return write


def test_crossings_and_intervals_of_a_straight_hole(isthmus, save, device):
    save("hole,x,y,z,length\nA,500000,7000000,0,150\n", HEADER + "A,0,90,-30\nA,70,90,-30\n")
    result = isthmus.run(*HOLES, "--device", device)
    assert result.stdout.startswith("hole,depth,x,y,z,triangle,side\n")
    [row] = rows_of(result)
    assert [float(row[key]) for key in ("depth", "x", "y", "z", "side")] == pytest.approx(
        [100, 500000 + 50 * math.sqrt(3), 7000000, -50, -1], abs=1e-6
    )
    assert "negative dips point down" in result.stderr
    assert "chord tolerance of 0.001" in result.stderr
    assert not warnings_of(result)
    [inside] = rows_of(isthmus.run(*HOLES, "--device", device, "--intervals"))
    assert [float(inside[key]) for key in ("from", "to", "length", "z", "from_z", "to_z")] == pytest.approx(
        [100, 150, 50, -62.5, -50, -75]
    )
    assert (inside["hole"], inside["from_triangle"], inside["to_triangle"]) == ("A", row["triangle"], "-1")


def test_several_meshes_are_named_and_ids_stay_text(isthmus, save):
    save("hole,x,y,z,length\n=1+1,0,0,0,99\n007,0,0,0,20\n7,0,0,0,30\n", HEADER)
    (isthmus.folder / "cover.obj").write_text(slab(-10, -60))
    rows = rows_of(isthmus.run(*HOLES, "cover.obj", "--intervals"))
    assert [(row["hole"], round(float(row["to"])), row["surface"]) for row in rows] == [
        ("'=1+1", 60, "cover"),
        ("'=1+1", 99, "mesh"),
        ("007", 20, "cover"),
        ("7", 30, "cover"),
    ]
    assert rows_of(isthmus.run(*HOLES, "--raw-ids"))[0]["hole"] == "=1+1"
    isthmus.run(*HOLES, "cover.obj", "-o", "out.npy")
    table = np.load(isthmus.folder / "out.npy")
    assert table["hole"].tolist() == ["=1+1"] * 3 + ["007", "7"]
    assert table["surface"].tolist() == ["cover", "mesh", "cover", "cover", "cover"]
    isthmus.run(*HOLES, "--intervals", "-o", "out.ply")
    assert b"element vertex 1\n" in (isthmus.folder / "out.ply").read_bytes()


def test_many_results_keep_their_holes(isthmus, save):
    save("hole,x,y,z,length\n" + "".join(f"H{i},1,2,{i},{i + 200}\n" for i in range(9000)), HEADER)
    result = isthmus.run(*HOLES)
    assert [row["hole"] for row in rows_of(result)] == [f"H{i // 2}" for i in range(18000)]
    assert np.allclose(depths_of(result), (np.arange(9000)[:, None] + [50, 100]).ravel())
    assert result.stderr.count("'H") == 10
    assert "and 8990 more" in result.stderr
    assert isthmus.run(*HOLES, "--name-all").stderr.count("'H") == 9000


# A dip of 30 degrees meets the slab at 100 and 200, and a vertical hole at 50 and 100.
AIMED = "hole,x,y,z,length,azimuth,dip\nA,0,0,0,500,10,30\n"
UNKNOWN = "hole,x,y,z\nA,0,0,0\n"
RULES = {
    "one station": (SHORT, "A,0,10,30", "", [100, 200], ""),
    "first station below the collar": (SHORT, "A,400,10,30", "", [100, 200], ""),
    "collar's direction": (AIMED, "", "", [100, 200], "without surveys, taken straight"),
    "station at 0 over the collar's": (AIMED, "A,0,0,-90", "", [50, 100], ""),
    "zeros at the collar": (AIMED.replace("10,30", "0,0"), "A,1e-9,0,90", "", [50, 100], "over 30 degrees"),
    "no direction": (SHORT, "", "", [50, 100], "taken as vertical: 'A'"),
    "vertical with no azimuth": (SHORT, "A,0,,90", "", [50, 100], ""),
    "vertical with no azimuths": ("hole,x,y,z,length,dip\nA,0,0,0,500,-90\n", "", "", [50, 100], "straight"),
    "no azimuths": ("hole,x,y,z,length,dip\nA,0,0,0,500,60\n", "A,9,0,30", "", [100, 200], "only one of"),
    "no azimuths needed": ("hole,x,y,z,length,dip\nA,0,0,0,500,60\n", "A,0,0,30", "", [100, 200], ""),
    "empty azimuth": (AIMED.replace("10,30", ",60"), "A,9,0,30", "", [100, 200], "only one of azimuth"),
    "incomplete station": (SHORT, "A,0,0,30\nA,9,,60", "", [100, 200], "lacks its azimuth or dip"),
    "orphan": (SHORT, "A,0,0,30\nZ,0,0,-30\nZ,5,0,-30", "", [100, 200], "1 hole with orphan surveys"),
    "letter case and blanks": (SHORT, '" a ",0,0,30', "", [100, 200], "another letter case"),
    "disorder": (SHORT, "A,400,0,60\nA,300,0,30\nA,0,0,30", "", [100, 200], "out of order"),
    "repeated station": (SHORT, "A,5,0,30\nA,5,360,30", "", [100, 200], "taken once: 'A' at 5"),
    "rival stations": (SHORT, "A,5,0,60\nA,5,0,30", "", [100, 200], "the last row is taken: 'A' at 5"),
    "repeated collar": (SHORT + "A,0,0,0,500\n", "A,0,0,30", "", [100, 200], "same collar repeated"),
    "station past the end": (
        SHORT.replace("500", "150"),
        "A,900,0,30",
        "",
        [100],
        "past the collar's length",
    ),
    "unknown length": (UNKNOWN, "A,0,0,30\nA,150,0,30", "", [100], "ended at the last station"),
    "empty length": (SHORT.replace("500", ""), "A,150,0,30", "", [100], "ended at the last station"),
    "no depth at all": (UNKNOWN, "A,0,0,30", "", [100, 200], "through the whole mesh"),
    "stand-in depth": (UNKNOWN, "A,0,0,30\nA,90000,0,30", "", [100, 200], "stand-in depth"),
    "never": (UNKNOWN, "A,150,0,30", "--unknown-length never", [100, 200], "through the whole mesh"),
    "last station": (UNKNOWN, "A,0,0,30", "--unknown-length last-station", [], "at the last station"),
    "assumed length": (UNKNOWN, "A,0,0,30", "--unknown-length 120", [100], "at the assumed length"),
    "stated sign": (SHORT, "A,0,0,30", "--dip-down negative", [], ""),
    "mixed signs": (SHORT, "A,300,0,-30\nA,400,0,5", "--dip-down negative", [100, 200], ""),
}


@pytest.mark.parametrize("rule", RULES)
def test_incomplete_data_is_read_as_documented(isthmus, save, rule):
    collars, stations, options, depths, warning = RULES[rule]
    save(collars, HEADER + stations)
    result = isthmus.run(*HOLES, *options.split())
    assert depths_of(result) == pytest.approx(depths)
    assert [warning in line for line in warnings_of(result)] == ([True] if warning else [])


def test_a_collar_gives_the_direction_above_a_first_station_or_without_surveys(isthmus, save):
    save("hole,x,y,z,length,azimuth,dip\nA,0,0,0,500,0,90\n", HEADER + f"A,{100 * math.pi},0,0\n")
    assert depths_of(isthmus.run(*HOLES)) == pytest.approx(
        [200 * math.asin(0.25), 200 * math.asin(0.5)], abs=1e-3
    )
    result = isthmus.run(*HOLES[:4])
    assert depths_of(result) == pytest.approx([50, 100])
    assert not warnings_of(result)


def test_an_inclination_is_never_guessed(isthmus, save):
    save(SHORT, "well,md,inc,azi\nA,0,60,0\n")
    assert "--inclination-from" in isthmus.refusal(*HOLES)
    assert depths_of(isthmus.run(*HOLES, "--inclination-from", "vertical")) == pytest.approx([100, 200])
    assert depths_of(isthmus.run(*HOLES, "--inclination-from", "horizontal"))[1] == pytest.approx(
        200 / math.sqrt(3)
    )
    save(SHORT, "well,md,inc,azi,dip\nA,0,60,0,-30\n")
    assert depths_of(isthmus.run(*HOLES, "--inclination-from", "vertical")) == pytest.approx([100, 200])


def retitled(text, header):
    return header + text[text.index("\n") :]


def reordered(text):
    return "".join(",".join(["note", *line.split(",")[::-1]]) + "\n" for line in text.splitlines())


FORMS = {
    "semicolons": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs in UTF-16": lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "blanks": lambda text: text.replace("B 2", '"B 2"').replace(",", "   "),
    "mark and quotes": lambda text: "\ufeff" + '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1],
    "titles and empty rows": lambda text: "Site 4, 2024, 12\nhole x y z\n\n" + text.replace("\n", "\n,,,\n"),
    "no header": lambda text: text[text.index("\n") + 1 :],
    "commented header": lambda text: "# " + text,
    "other order": reordered,
    "joined files": lambda text: text.replace("\nB 2", "\n" + text.splitlines()[0] + "\nB 2", 1),
}
EXPORTS = [
    ("BHID,XCOLLAR,YCOLLAR,ZCOLLAR,EOH", "BHID,AT,BRG,DIP", ""),
    ("hole_id,x,y,z,max_depth", "hole_id,depth,azimuth,dip", ""),
    ("HOLEID,EAST,NORTH,RL,DEPTH", "HOLEID,SDEPTH,AZIM,INCL", "--inclination-from horizontal"),
    ("Hole ID,Easting (m),Northing (m),Elevation_m,Total Depth [m]", "Hole,Depth_m,Azimuth (°),Dip_deg", ""),
    (
        "Bohrung,R,H,Höhe,Teufe",
        "Nr,Teufe,Ri,Ne",
        "--collar-columns Bohrung,r,h,Höhe,5 --survey-columns 1,2,3,4",
    ),
    ("hole,y,x,z,length", "hole,depth,azimuth,dip", "--collar-columns x=y,y=x"),
]


def test_tables_as_people_save_them_give_the_clean_result(isthmus, save):
    clean = isthmus.run(*HOLES)
    assert [row["hole"] for row in rows_of(clean)] == ["007", "007", "B 2", "B 2"]
    for name, form in FORMS.items():
        save(form(COLLARS), form(SURVEYS))
        assert isthmus.run(*HOLES).stdout == clean.stdout, name
    for collars, surveys, options in EXPORTS:
        save(retitled(COLLARS, collars), retitled(SURVEYS, surveys).replace("-60", "-60°").encode("cp1252"))
        assert isthmus.run(*HOLES, *options.split()).stdout == clean.stdout, collars
    save()
    assert isthmus.run(*HOLES, "--collars", "-", input=COLLARS).stdout == clean.stdout
    assert isthmus.run(*HOLES, "--surveys", "-", input=SURVEYS).stdout == clean.stdout


# The header after "hole", its values, and the warning. Each hole starts at (1, 2, 0) and is 150 long.
NAMES = [
    *(
        (f"x,y,{z},{other},length", "1,2,0,9,150", "")
        for z in ("mRL", "MRL", "RL_AHD", "Elev_masl", "Z_Local", "NAT_RL", "NATRL", "CollarElevLocal")
        for other in ("Level", "height")
    ),
    ("mN,mE,mRL,Depth", "2,1,0,150", ""),
    ("MGA94_East,MGA94_North,Mn,RL,RL_Local,Drilled_Depth", "1,2,9,0,9,150", ""),
    ("E,N,Locale,Z_Local,RL_Method,Hole_Type,length", "1,2,Hill,0,GPS,RC,150", ""),
    ("utm_e,ypt,best_z,Depth in m", "1,2,0,150", ""),
    ("x,y,Level,length", "1,2,0,150", "the column 'Level' is taken for 'z'; choose with --collar-columns z="),
    ("x,y,Water_RL,mRL,length", "1,2,9,0,150", "'mRL' is taken for 'z', and 'Water_RL' is ignored"),
]


def test_the_best_name_is_taken_and_a_doubtful_one_is_told(isthmus, save):
    for header, values, warning in NAMES:
        save(f"hole,{header}\nA,{values}\n", HEADER + "A,0,0,90\n")
        result = isthmus.run(*HOLES, "--intervals")
        [row] = rows_of(result)
        assert [float(row[key]) for key in ("x", "y", "from", "to")] == pytest.approx([1, 2, 50, 100]), header
        assert [warning in line for line in warnings_of(result)] == ([True] if warning else []), header
    save("hole,x,y,Level,Water_RL,length\nA,0,0,0,9,500\n", HEADER + "A,0,0,90\n")
    assert not warnings_of(isthmus.run(*HOLES, "--collar-columns", "z=Level"))


def test_a_collar_direction_goes_under_many_names(isthmus, save):
    for names in "Azimuth_True,Dip", "Start_Azimuth,Start_Dip", "AZIGRID,HoleDip":
        save(f"hole,x,y,z,length,{names}\nA,0,0,0,150,90,-30\n")
        result = isthmus.run(*HOLES[:4])
        [row] = rows_of(result)
        assert [float(row["depth"]), float(row["x"])] == pytest.approx([100, 50 * math.sqrt(3)])
        assert not warnings_of(result)
    save("hole,x,y,z,length,Planned_Azimuth,Planned_Dip\nA,0,0,0,150,90,-30\n")
    assert "no column is taken for 'dip', and 'Planned_Dip' is ignored" in isthmus.run(*HOLES[:4]).stderr


def under_header(text, line):
    return text.replace("\n", f"\n{line}\n", 1)


def test_rows_of_units_that_agree_are_skipped(isthmus, save):
    clean = isthmus.run(*HOLES).stdout
    for collars, surveys in (",m,m,m,m", ",m,deg,deg"), ("-,[ft],[ft],[ft],[ft]", ",,degrees,°"):
        save(under_header(COLLARS, collars), under_header(SURVEYS, surveys))
        assert isthmus.run(*HOLES).stdout == clean


def test_implausible_turns_are_named_and_steered_wells_are_not(isthmus, save):
    stations = {
        "placeholder": "0,90,-60 30,0,0 60,90,-60",
        "last": "0,90,-60 100,90,-60 400,0,0",
        "first": "0,0,0 300,90,-60",
        "kink": "0,90,-60 200,90,-60 230,180,-60",
        "detour": "0,90,-60 200,270,-60 400,90,-60",
        "sparse well": "0,0,-90 500,0,-90 800,45,0 1500,45,0",
        "S well": "0,0,-90 400,45,-50 800,0,-90",
        "tight well": " ".join(f"{10 * i},45,{10 * i - 90}" for i in range(10)),
        "near vertical": "0,0,-89 3,180,-89 6,0,-89",
    }
    save(
        "hole,x,y,z,length\n" + "".join(f"{name},0,0,0,2000\n" for name in stations),
        HEADER + "".join(f"{name},{row}\n" for name, rows in stations.items() for row in rows.split()),
    )
    [warning] = warnings_of(isthmus.run(*HOLES))
    assert "5 holes with an implausible turn" in warning
    assert warning.endswith(
        "'placeholder' at 30, 'last' at 400, 'first' at 300, 'kink' at 230, 'detour' at 200"
    )


def test_holes_far_from_the_mesh_are_told_with_both_bounds(isthmus, save):
    (isthmus.folder / "mesh.obj").write_text(
        "v 5000 70000 -50\nv 5400 70000 -50\nv 5000 70400 -60\nf 1 2 3\n"
    )

    def warning_for(*collars):
        save("hole,x,y,z,length,azimuth,dip\n" + "".join(f"{collar},0,90\n" for collar in collars))
        result = isthmus.run(*HOLES[:4])
        assert not rows_of(result)
        return "".join(line for line in warnings_of(result) if "far outside" in line)

    assert warning_for("A,70100,5100,0,99", "B,70200.5,5050,3,99").endswith(
        "east and north may be swapped: the collars span x 70100 to 70200.5, y 5050 to 5100, z 0 to 3; "
        "the mesh spans x 5000 to 5400, y 70000 to 70400, z -60 to -50"
    )
    assert "one grid" in warning_for("A,100,100,0,")
    assert "one grid" in warning_for("A,5100,70100,1000,99")
    assert not warning_for("A,5100,70100,0,40")
    assert not warning_for("A,100,100,0,99", "B,4990,70100,0,99")


REFUSALS = [
    ("hole,x,y,Level,Pit_RL\nA,0,0,0,0\n", HEADER, "'z' may be the column 'Level' or 'Pit_RL'"),
    ("hole,x,y,RL_AHD,Z_Local\nA,0,0,0,0\n", HEADER, "'z' may be the column 'RL_AHD' or 'Z_Local'"),
    ("hole,x,y,Water_RL\nA,0,0,0\n", HEADER, "no column for 'z', unless it is 'Water_RL'"),
    ("hole,x,y,z,Richtung,dip\nA,0,0,0,90,-60\n", HEADER, "--collar-columns azimuth=NAME"),
    ("hole,x,y,z,azimuth,Neigung\nA,0,0,0,90,-60\n", HEADER, "--collar-columns dip=NAME"),
    *(
        (f"{row}\nB,0,0,0,500\nC,0,0,0,500\n", HEADER, f"line 1: '{row}' may be a title, or a row")
        for row in ("A,,,,", "A,1,,,", "A,1")
    ),
    (SHORT, "A,,,\nA,0,0,60\nA,9,0,60\n", "line 1: 'A,,,' may be a title, or a row"),
    (under_header(SHORT, "M,,,,"), HEADER, "line 2: hole 'M': x is missing"),
    (under_header(SHORT, "B,-,-,-,-"), HEADER, "line 2: hole 'B': x is missing"),
    (under_header(SHORT, ",m,m,m,m"), HEADER + ",ft,deg,deg\nA,0,0,60\n", "the depths are in feet"),
    (under_header(SHORT, ",m,m,m,(ft)"), HEADER, "line 2: 'length' is in feet; convert it to metres"),
    (under_header(SHORT, "# ,km,km,m,m"), HEADER, "'z' is in metres; convert it to kilometres"),
    (SHORT, HEADER + ",ft,gon,rad\nA,0,0,1\n", "line 2: 'azimuth' is in gons"),
    (SHORT, "hole depth azimuth dip\nm deg rad\nA 0 0 1\n", "'dip' is in radians"),
    (SHORT, "hole,depth_m,azimuth,dip\n,ft,,\nA,0,0,1\n", "'depth_m' is in feet"),
    ("hole,mE,mN,mRL,depth_ft\nA,0,0,0,9\n", HEADER, "'depth_ft' is in feet"),
    (SHORT, HEADER + "A,0,0,60\nA,9,0,61\nA,20,0,-60\n", "line 4: hole 'A': the dips have mixed signs"),
    (SHORT, HEADER + "A,0,0,0\nA,9,180,0\n", "line 3: hole 'A': the direction reverses"),
    (SHORT, HEADER + "A,0,60,270\n", "line 2: hole 'A': the dip is 270"),
    (SHORT, HEADER + "A,0,-999,60\n", "the azimuth is -999"),
    (SHORT, HEADER + "A,-5,0,60\n", "the depth is -5"),
    (SHORT, HEADER + "A,0,N45E,60\n", "line 2: azimuth is 'N45E', which is not a number"),
    (SHORT, HEADER + "A,0,0,60\n,9,0,60\n", "line 3: hole is empty"),
    (SHORT, HEADER + "A,0,0,60\nA,9,0", "line 3: the row is cut off"),
    (SHORT, "hole,from,to,grade\nA,0,1,2\n", "no column for 'depth'; name it with --survey-columns"),
    (SHORT, "hole,depth,azimuth (gon),dip\nA,0,1,2\n", "is in gons"),
    (SHORT, "hole;depth;azimuth;dip\nA;1.234;1;2\n", "may mark decimals or thousands"),
    (SHORT.replace("x", "x_m"), "hole,depth (ft),azimuth,dip\nA,0,1,2\n", "the depths are in feet"),
    (
        SHORT + "A,0,0,1,500\n",
        HEADER,
        "line 3: hole 'A': the collar is repeated, with other values than in line 2",
    ),
    (SHORT + "B,0,,1,500\n", HEADER, "line 3: hole 'B': y is missing"),
    (SHORT + "Total,0,0,0,500\n", HEADER, "looks like a total"),
    (SHORT + "B" * 256 + ",0,0,0,1\n", HEADER, "the limit is 255"),
    (UNKNOWN + "ab,0,0,0\nAB,1,0,0\n", HEADER + "Ab,0,0,60\n", "its collar may be 'ab' or 'AB'"),
    ("hole,x,east,y,z\nA,1,2,3,4\n", HEADER, "'x' may be the column 'x' or 'east'"),
    ("A,0,0,0,100,45,60\n", HEADER, "too many columns to tell their meaning"),
    (b"PK\x03\x04", HEADER, "save the"),
    ("", HEADER, "no header and no rows"),
]


def test_what_is_ambiguous_or_wrong_is_refused_by_name(isthmus, save):
    for collars, surveys, cause in REFUSALS:
        save(collars, surveys)
        assert cause in isthmus.refusal(*HOLES, "-o", "out.csv")
    save()
    assert "no column 'Teufe'" in isthmus.refusal(*HOLES, "--collar-columns", "length=Teufe")
    (isthmus.folder / "mesh.obj").write_text("v 0 0 0\nv 4 0 0\nv 0 4 0\nf 1 2 3\n")
    assert "--close-gaps" in isthmus.refusal(*HOLES, "--intervals")


def test_bad_usage(isthmus, save):
    assert "--collars" in isthmus.refusal(*HOLES[:2], status=2)
    for options, cause in {
        "--tolerance 0": "above 0",
        "--dip-down up": "positive or negative",
        "--unknown-length far": "last-station",
        "--collar-columns colour=3": "no such role",
        "--collars - --surveys -": "standard input",
        "-o surveys.csv": "surveys.csv",
    }.items():
        assert cause in isthmus.refusal(*HOLES, *options.split(), status=2, input="")


def desurvey(collar, stations, depths):
    """Positions by the usual ratio factor at the stations, and by the circles between them."""
    tops, azimuths, dips = stations[:, 0], np.radians(stations[:, 1]), np.radians(stations[:, 2])
    ahead = np.stack([np.sin(azimuths) * np.cos(dips), np.cos(azimuths) * np.cos(dips), -np.sin(dips)], 1)
    points, start = collar + depths[:, None] * ahead[0], collar
    for top, length, a, b in zip(tops, np.diff(tops), ahead, ahead[1:], strict=False):
        turn = np.arcsin(np.linalg.norm(np.cross(a, b)))
        along = (depths[depths > top] - top)[:, None]
        if turn < 1e-9:
            points[depths > top] = start + along * a
            start = start + length * a
        else:
            radius, inwards = length / turn, (b - a * np.cos(turn)) / np.sin(turn)
            points[depths > top] = start + radius * (
                np.sin(along / radius) * a + (1 - np.cos(along / radius)) * inwards
            )
            start = start + radius * np.tan(turn / 2) * (a + b)
    return points


def test_crooked_holes_agree_with_numpy(isthmus, save, device, seed):
    random = np.random.default_rng(seed)
    collars = random.uniform([5e5, 7e6, -20], [6e5, 8e6, 20], (30, 3))
    surveys = random.uniform([5, -25, -4], [40, 25, 4], (30, 40, 3)).cumsum(1)
    surveys += [0, 0, 60] - surveys[:, :1]
    surveys[..., 1] %= 360
    surveys[..., 2] = surveys[..., 2].clip(25, 90)
    stations = [f"{i},{d},{a},{dip}\n" for i, hole in enumerate(surveys) for d, a, dip in hole]
    save(
        "hole,x,y,z\n" + "".join(f"{i},{x},{y},{z}\n" for i, (x, y, z) in enumerate(collars)),
        HEADER + "".join(random.permutation(stations)),
    )
    depths = np.reshape(depths_of(isthmus.run(*HOLES, "--device", device, "--tolerance", "1e-4")), (30, 2))
    for collar, survey, pair in zip(collars, surveys, depths, strict=True):
        assert desurvey(collar, survey, pair)[:, 2] == pytest.approx([-50, -100], abs=1e-4)


def crossings_by_numpy(triangles, points, depths):
    """The depths at which a polyline passes through triangles, by Cramer's rule."""
    near = triangles[1][
        (triangles[0][0] <= points.max(0)[:, None]).all(0)
        & (triangles[0][1] >= points.min(0)[:, None]).all(0)
    ]
    e, f = near[:, 1] - near[:, 0], near[:, 2] - near[:, 0]
    steps, offsets = np.diff(points, axis=0)[:, None], points[:-1, None] - near[:, 0]
    normal, side = np.cross(e, f), np.cross(offsets, steps)
    with np.errstate(all="ignore"):
        t, u, v = np.array([(offsets * normal).sum(2), (f * side).sum(2), -(e * side).sum(2)]) / -(
            steps * normal
        ).sum(2)
        hit = (t >= 0) & (t <= 1) & (u >= 0) & (v >= 0) & (u + v <= 1)
    chord = hit.nonzero()[0]
    return np.sort(depths[chord] + t[hit] * np.diff(depths)[chord])


def test_the_babbitt_holes_run_as_they_are(isthmus, meshes, full_size):
    folder = meshes.parent / "holes"
    if not folder.is_dir():
        pytest.skip("ISTHMUS_TEST_DATA has no folder holes with the Babbitt data")
    mesh, collars, surveys = (
        folder / name for name in ("Mpz.stl", "collar_BABBITT.csv", "survey_BABBITT.csv")
    )
    command = ("holes", mesh, "--collars", collars, "--surveys", surveys)
    result = isthmus.run(*command)
    assert "positive dips point down" in result.stderr
    assert "'34873', 'B1-001'" in result.stderr
    assert "--close-gaps" in isthmus.run(*command, "--intervals", status=1).stderr
    crossings, intervals = rows_of(result), rows_of(isthmus.run(*command, "--intervals", "--close-gaps"))
    ends = {
        (row["hole"], row[end])
        for row in intervals
        for end in ("from", "to")
        if row[end + "_triangle"] != "-1"
    }
    assert ends == {(row["hole"], row["depth"]) for row in crossings}

    corners = np.fromfile(mesh, [("normal", "<f4", 3), ("at", "<f4", (3, 3)), ("extra", "<u2")], offset=84)[
        "at"
    ].astype(float)
    triangles = ((corners.min(1).T.copy(), corners.max(1).T.copy()), corners)
    stations = np.loadtxt(surveys, str, delimiter=",", skiprows=1)
    for name, *collar in np.loadtxt(collars, str, delimiter=",", skiprows=1)[:: 1 if full_size else 10]:
        survey = stations[stations[:, 0] == name, 1:].astype(float)
        depths = np.linspace(0, min(survey[-1, 0] or 4000, 4000), 400)
        expected = crossings_by_numpy(triangles, desurvey(np.array(collar, float), survey, depths), depths)
        assert [float(row["depth"]) for row in crossings if row["hole"] == name] == pytest.approx(
            expected, abs=0.05
        ), name


def test_the_mesh_may_be_standard_input_unless_a_table_is(isthmus, save):
    piped = isthmus.run("holes", "-", *HOLES[2:], input=slab(-50, -100))
    assert depths_of(piped) == depths_of(isthmus.run(*HOLES)) != []
    assert "only one file can be -" in isthmus.refusal("holes", "-", "--collars", "-", status=2, input="")
