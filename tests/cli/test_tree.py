import json
import os
import re
import shutil
import subprocess
from collections import Counter
from fractions import Fraction
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from command import HEADER, HIT, QUERY, Command

SVG = "{http://www.w3.org/2000/svg}"
# The surface of Leung's first case study.
PYRAMID = "v 12 2 1\nv 13 2 1.2\nv 12.5 2.5 1.1\nv 12 3 1.2\nv 13 3 1.3\nf 1 2 3\nf 2 5 3\nf 3 5 4\nf 1 3 4\n"


def as_obj(corners):
    return "".join("".join(f"v {x} {y} {z}\n" for x, y, z in one) + "f -3 -2 -1\n" for one in corners)


def scatter(isthmus, count, seed=0, room=12):
    random = np.random.default_rng(seed)
    corners = random.integers(room, size=(count, 1, 3)) + random.integers(4, size=(count, 3, 3))
    isthmus.write("mesh.obj", as_obj(corners))
    return corners


def show(isthmus, *options, **changes):
    return isthmus.run("tree", "mesh.obj", *options, **changes).stdout


def lay_out(dot):
    """Graphviz's reading of a graph."""
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    result = subprocess.run(["dot", "-Tjson"], input=dot, capture_output=True, text=True, check=True)
    assert not result.stderr
    return json.loads(result.stdout)


def drawn_text(item):
    return [step["text"] for step in item["_ldraw_"] if step["op"] == "T"]


def read_dump(text):
    """For nodes and for leaves, each one's box and the rest of its text."""
    entry = r"^\[(\d+)\] x:\[(.*?)\], y:\[(.*?)\], z:\[(.*?)\](.*(?:\n .*)*)"
    return [
        {
            int(index): (np.array([axis.split(",") for axis in axes], float).T, rest)
            for index, *axes, rest in re.findall(entry, part, re.MULTILINE)
        }
        for part in text.split("Leaf nodes")
    ]


def area(box):
    x, y, z = sides = box[1] - box[0]
    return x * y + y * z + z * x if min(sides) >= 0 else 0


def test_the_dump_has_the_true_boxes_and_the_statistics_follow_from_it(isthmus, device):
    corners = scatter(isthmus, 150) + np.random.default_rng(1).random((150, 3, 3))
    corners[7, 1] = corners[7, 0]
    isthmus.write("mesh.obj", as_obj(corners))
    nodes, leaves = read_dump(show(isthmus, "--dump", "--depth=all", "--device", device))
    ids = [int(re.search(r"triangleID: (\d+)", leaves[k][1])[1]) for k in range(150)]
    assert sorted(ids) == list(range(150))
    depths, sums = [], Counter()

    def visit(index, kind, depth):
        printed, rest = (leaves if kind == "leaf" else nodes)[int(index)]
        if kind == "leaf":
            points = corners[ids[int(index)]]
            depths.append(depth)
        else:
            children = [visit(*child, depth + 1) for child in re.findall(r"(\d+)\((?:.-)?(leaf|int)", rest)]
            points = np.concatenate(children)
            for one, two in combinations(children, 2):
                sums["shared"] += area([np.maximum(one[0], two[0]), np.minimum(one[1], two[1])])
        box = np.array([points.min(0), points.max(0)])
        assert printed == pytest.approx(box, abs=0.011)
        sums[kind] += area(box)
        return box

    root = area(visit(0, "int", 0))
    info = json.loads(show(isthmus, "--json", "--device", device))
    assert (info["nodes"], info["leaves"], info["zero_area_triangles"]) == (len(nodes), 150, 1)
    assert info["leaves_by_depth"] == np.bincount(depths).tolist()
    assert (info["min_depth"], info["max_depth"]) == (min(depths), max(depths))
    assert (info["mean_depth"], info["depth_deviation"]) == pytest.approx((np.mean(depths), np.std(depths)))
    assert info["sah_nodes"] == pytest.approx(sums["int"] / root, rel=1e-3)
    assert info["sah_cost"] == pytest.approx((sums["int"] + sums["leaf"]) / root, rel=1e-3)
    assert info["sibling_overlap"] == pytest.approx(sums["shared"] / sums["int"], rel=3e-3)
    assert re.search(rf"SAH cost +{round(info['sah_cost'], 2):g}:", show(isthmus, "--device", device))


def test_the_public_meshes_have_sound_trees(isthmus, meshes, device):
    paths = [path for path in sorted(meshes.iterdir()) if path.is_file() and path.suffix != ".tsv"]
    assert paths
    for path in paths:
        assert isthmus.run("tree", path, "--check", "--device", device).stdout.endswith(": sound\n")


@pytest.fixture
def damaging(isthmus):
    return Command(isthmus.build / "damaging", isthmus.folder)


def test_the_check_names_ids_that_were_read_as_int32(damaging, device):
    damaging.write("mesh.obj", PYRAMID)
    run = {"status": 1, "env": os.environ | {"DAMAGE": "ids"}}
    result = damaging.run("tree", "mesh.obj", "--check", "--device", device, **run)
    assert "likely cause: int64 triangle ids were read as int32" in result.stdout
    assert "triangles that cannot be reached: 2\n  triangle 1\n  triangle 2\n" in result.stdout
    assert "read as int32" in result.stderr and "stopped" not in result.stdout
    dump = show(damaging, "--check", "--dump", "--device", device, **run)
    assert re.findall(r"triangleID: (\d+)", dump) == ["0", "0", "3", "0"]
    assert dump.count("repeated") == 2
    picture = ElementTree.fromstring(show(damaging, "--check", "--svg", "--device", device, **run))
    titles = [box[0].text for box in picture.iter(f"{SVG}rect") if box.get("class") == "fault" and len(box)]
    assert set(titles) == {"triangle 0: outside its box, repeated", "triangle 3: outside its box"}


def test_the_check_names_a_build_that_stopped_early(damaging, device):
    scatter(damaging, 500)
    options, run = ("--device", device), {"env": os.environ | {"DAMAGE": "stop"}}
    found = json.loads(show(damaging, "--check", "--json", *options, status=1, **run))
    assert found["likely_causes"] == ["stopped_build"]
    assert {"never_built", "unreachable_triangle"} <= {kind["kind"] for kind in found["kinds"]}
    assert found["faults"] == sum(kind["count"] for kind in found["kinds"])
    assert "the build stopped early" in show(damaging, *options, **run)
    assert "was not asked" in show(damaging, "--segment=0,0,0,14,14,14", *options, **run)
    graph = lay_out(show(damaging, "--dot", *options, **run))
    assert any("blank" in " ".join(drawn_text(item)) for item in graph["objects"])


def test_the_check_names_a_stray_write(damaging, device):
    scatter(damaging, 500)
    options, run = ("--check", "--device", device), {"status": 1, "env": os.environ | {"DAMAGE": "stray"}}
    assert json.loads(show(damaging, "--json", *options, **run))["likely_causes"] == ["stray_write"]
    result = damaging.run("tree", "mesh.obj", *options, **run)
    assert "nodes that were overwritten, or never built: 2\n" in result.stdout
    assert "from node 1 to node 2. It is filled with 0x00000000" in result.stdout
    assert "likely cause: a stray write" in result.stderr


def test_the_tree_for_kernels_is_the_binary_one_on_every_device(isthmus, device):
    scatter(isthmus, 50)
    found = json.loads(show(isthmus, "--json", "--for-kernels", "--device", device))
    assert found | {"device": "emu:0"} == json.loads(show(isthmus, "--json", "--device=emu"))


def test_the_verdict_is_on_standard_error_unless_it_is_the_output(isthmus):
    assert isthmus.run("tree", "mesh.obj", "--check").stderr == ""
    for options in [("-o", "t.svg"), ("-o", "t.txt"), ("--dump",), ("--segment=0,0,0,1,1,1",)]:
        assert isthmus.run("tree", "mesh.obj", "--check", *options).stderr == show(isthmus, "--check")


def test_a_mesh_with_no_triangles_gets_the_warning_of_intersect(isthmus):
    isthmus.write("mesh.obj", "v 0 0 0\n")
    [warning] = isthmus.run("tree", "mesh.obj", "--check").stderr.splitlines()
    assert "no triangles" in warning and warning in isthmus.run(*QUERY).stderr


def test_the_graph_is_the_tree(isthmus, device):
    scatter(isthmus, 20)
    graph = lay_out(show(isthmus, "--dot", "--device", device))
    assert "3-D block" not in graph["label"]
    assert "3-D block" in show(isthmus, "--dot", "--depth=1", "--device", device)
    names = [drawn_text(item)[0].split(",")[0] for item in graph["objects"]]
    nodes, leaves = read_dump(show(isthmus, "--dump", "--device", device))
    expected = {f"node {index}": rest for index, (_, rest) in nodes.items() if index}
    expected |= {"triangle " + rest.split()[-1]: rest for _, rest in leaves.values()}
    assert len(graph["edges"]) == len(expected) == len(nodes) - 1 + 20
    assert {names[edge["head"]]: names[edge["tail"]] for edge in graph["edges"]} == {
        name: "node " + re.search(r"parent: (\d+)", rest)[1] for name, rest in expected.items()
    }


def boxes_by_panel(svg):
    panels = ElementTree.fromstring(svg).findall(f"{SVG}svg")
    return [[box.attrib for box in panel.iter(f"{SVG}rect")] for panel in panels]


def test_a_large_tree_gives_small_views_unless_more_is_asked(isthmus):
    scatter(isthmus, 20000, room=60)
    emu = ("--device", "emu")
    dump = show(isthmus, "--dump", *emu)
    assert len(dump) < 40_000 and "of 19999 nodes" in dump
    assert len(show(isthmus, "--dot", *emu)) < 40_000
    svg = show(isthmus, "--svg", *emu)
    assert len(svg) < 1_000_000
    assert [len(boxes) for boxes in boxes_by_panel(svg)] == [2, 4, 8, 16, 32, 64, 128, 256]
    svg = show(isthmus, "--svg", "--segment=0,0,0,60,60,60", "--mode=count", *emu)
    titles = re.findall(r"Depth (\d+)</tspan>, (\d+)(?: of (\d+))? box", svg)
    assert [int(drawn) for _, drawn, _ in titles] == [len(boxes) for boxes in boxes_by_panel(svg)]
    assert int(titles[-1][2]) > 1024 and "A crowded level" in svg
    nodes, _ = read_dump(show(isthmus, "--dump", "--node=2", "--depth=2", *emu))
    assert sorted(re.search(r"depth: (\d+)", rest)[1] for _, rest in nodes.values()) == list("2334444")
    isthmus.run("tree", "mesh.obj", "--dump", "--depth=all", "-o", "all.txt", *emu)
    assert isthmus.files()["all.txt"].count(b"triangleID") == 20000


def test_the_view_is_along_the_thinnest_axis_unless_another_is_asked(isthmus):
    isthmus.write("mesh.obj", as_obj([[(0, 0, 0), (8, 1, 0), (0, 0, 4)]]))
    for options, axis, shape in [((), "y", 2), (("--axis=z",), "z", 8), (("--axis=x",), "x", 1 / 4)]:
        svg = show(isthmus, "--svg", *options)
        [[box]] = boxes_by_panel(svg)
        assert f"seen along {axis}" in svg
        assert float(box["width"]) / float(box["height"]) == pytest.approx(shape, rel=0.05)


def test_the_view_is_not_along_the_segment_unless_that_is_asked(isthmus):
    isthmus.write("mesh.obj", as_obj([[(0, 0, 0), (8, 1, 0), (0, 0, 4)]]))
    assert "seen along z" in show(isthmus, "--svg", "--segment=1,-5,1,1.1,5,1")
    assert "seen along z" in show(isthmus, "--svg", "--segment=9,9,9,0,-1,0", "--rays")
    assert "seen along y" in show(isthmus, "--svg", "--segment=1,-5,1,1,5,1", "--axis=y")
    assert "seen along y" in show(isthmus, "--svg", "--segment=1,-5,1,6,5,1")


def test_names_stay_text(isthmus):
    name, surface = 'a"\\N<b>&amp;\x1b[31m\udcff\uffff.obj', '</title>\\l"\x07&lt;'
    isthmus.write(name, PYRAMID.replace("f 1 2 3", "o first\nf 1 2 3").replace("f 3", f"o {surface}\nf 3"))
    shown = name.replace("\x1b", "?").replace("\udcff", "?").replace("\uffff", "\ufffd")
    for view in ("--dump", "--check", "--segment=12.6,2.9,1,12.6,2.9,2"):
        text = isthmus.run("tree", name, view).stdout
        assert text.startswith(shown) and text.replace("\n", "").isprintable()
    picture = ElementTree.fromstring(isthmus.run("tree", name, "--svg").stdout)
    assert picture.find(f"{SVG}text").text.startswith(shown + ": ")
    graph = lay_out(isthmus.run("tree", name, "--dot").stdout)
    assert drawn_text(graph)[0].startswith(shown + ": ")
    assert ["triangle 2", surface.replace("\x07", "?")] in map(drawn_text, graph["objects"])


def possible_reasons(start, end, corners):
    """From the point where the line meets the plane, and that point's weights."""
    normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    above, below = (int(normal @ (point - corners[0])) for point in (start, end))
    if not normal.any():
        return {"it has no area"}
    if above == below:
        flat = "the segment lies in its plane" if above == 0 else "both ends lie on one side of its plane"
        return {flat if (start != end).any() else "the segment has no length"}
    t = Fraction(above, above - below)
    arms = corners - (start + t * (end - start).astype(object))
    edges = {f"v{k}-v{(k + 1) % 3}": np.cross(arms[k], arms[(k + 1) % 3]) @ normal for k in range(3)}
    outside = [edge for edge, weight in edges.items() if weight < 0]
    if not 0 <= t <= 1:
        where = "it lies behind the start" if t < 0 else "it lies beyond the end"
        return {"both ends lie on one side of its plane" if outside else where}
    if outside:
        return {f"its plane is met outside its edge {edge}" for edge in outside}
    on = [edge for edge, weight in edges.items() if weight == 0]
    place = f"on its edge {on[0]}" if on else "inside it"
    if len(on) == 2:
        place = "on its corner " + (set(on[0].split("-")) & set(on[1].split("-"))).pop()
    return {{0: "the start lies ", 1: "the end lies "}.get(t, "its plane is crossed ") + place}


def test_the_steps_give_true_reasons_and_the_answer_of_intersect(isthmus, device, seed):
    corners = scatter(isthmus, 60, seed, room=2)
    rows = np.random.default_rng(seed).integers(5, size=(8, 6))
    np.save(isthmus.folder / "rows.npy", rows.astype(np.float32))
    expected = isthmus.table("intersect", "mesh.obj", "rows.npy", "--mode=all", "--device", device)
    for index, row in enumerate(rows):
        options = ("rows.npy", f"--segment={index}", "--mode=all", "--json", "--device", device)
        story = json.loads(show(isthmus, *options))
        assert story["confirmed"] and story["start"] + story["end"] == row.tolist()
        assert [(contact["triangle"], contact["t"]) for contact in story["contacts"]] == [
            (int(triangle), float(t))
            for segment, triangle, t in zip(*map(expected.get, ("segment", "triangle", "t")), strict=True)
            if int(segment) == index
        ]
        waiting = []
        for step in story["steps"]:
            if step["step"] in ("stage", "round"):
                waiting = [("node", 0)]
            elif step["step"] != "no_position":
                assert waiting.pop() == (step["step"], step[step["step"]])
            hits = [child for child in step.get("children", []) if child["box"] == "hit"]
            waiting += [next(iter(child.items())) for child in reversed(hits)]
            if step["step"] == "triangle":
                assert step["reason"] in possible_reasons(row[:3], row[3:], corners[step["triangle"]])
                is_contact = re.match("its plane is crossed|the start|the end", step["reason"])
                assert step["contact"] == "undecided" or (step["contact"] != "none") == bool(is_contact)
        assert not waiting


@pytest.mark.parametrize(
    ("row", "stages", "arithmetic"),
    [
        ([1, 1, -1, 1, 1, 1], ["float"], "float32"),
        ([0, 0, -1, 0, 0, 1], ["float", "double"], "equal coordinates"),
        ([1, 2, -1, 3, 2, 1], ["float", "double", "exact"], "integers"),
        ([1, 2 - 2**-23, -1, 3, 2, 1], ["float", "double"], "float64"),
    ],
)
def test_the_steps_name_the_arithmetic_that_decides(isthmus, row, stages, arithmetic):
    np.save(isthmus.folder / "rows.npy", np.array([row], np.float32))
    steps = json.loads(show(isthmus, "rows.npy", "--segment=0", "--json", "--device=emu"))["steps"]
    assert [step["stage"] for step in steps if step["step"] == "stage"] == stages
    assert (steps[-1]["contact"], steps[-1]["arithmetic"]) == ("kept", arithmetic)


def test_boxes_beyond_the_first_contact_are_pruned_and_the_path_is_drawn(isthmus):
    isthmus.write("mesh.obj", as_obj([[(0, 0, z), (4, 0, z), (0, 4, z)] for z in (0, 1, 20, 21)]))
    query = ("--segment", "1,1,-1,1,1,30", "--device=emu")
    text = show(isthmus, *query)
    assert "pruned triangle 2, triangle 3" in text and "farther than what is kept" in text
    assert "answer: triangle 0 is first" in text and "emu:0 gives the same answer" in text
    assert "pruned" not in show(isthmus, *query, "--mode=count")
    boxes = boxes_by_panel(show(isthmus, *query, "--svg"))
    assert [box["class"] for box in boxes[1]] == ["contact", "contact", "pruned", "pruned"]
    labels = [drawn_text(item) for item in lay_out(show(isthmus, *query, "--dot"))["objects"]]
    assert ["triangle 0", "contact"] in labels and ["triangle 3", "pruned"] in labels


@pytest.mark.parametrize("moves", [["--lift=0.3"], ["--trim=0.7"], ["--lift=1", "--trim=0.1", "--rays"]])
def test_a_lift_and_a_trim_give_the_answer_of_intersect(isthmus, device, moves):
    isthmus.write("mesh.obj", as_obj([[(0, 0, z), (9, 0, z), (0, 9, z)] for z in range(5)]))
    np.save(isthmus.folder / "rows.npy", np.array([[1, 1, 0, 0.3, 0.7, 3]], np.float32))
    options = ("rows.npy", *moves, "--mode=all", "--device", device)
    expected = isthmus.table("intersect", "mesh.obj", *options)
    story = json.loads(show(isthmus, *options, "--segment=0", "--json"))
    assert story["confirmed"] and story["start"] == [1, 1, 0] != story["searched"]["start"]
    assert [contact["triangle"] for contact in story["contacts"]] == list(map(int, expected["triangle"]))
    assert [contact["t"] for contact in story["contacts"]] == list(map(float, expected["t"]))


def test_a_miss_tells_where_the_line_meets_the_mesh_past_each_end(isthmus, device):
    isthmus.write("mesh.obj", as_obj([[(0, 0, z), (4, 0, z), (0, 4, z)] for z in (0, 5, -1, 6)]))

    def past(segment, *options):
        text = show(isthmus, f"--segment={segment}", *options, "--device", device)
        return re.findall("its line meets triangle (.*)", text)

    above, below = "1 at a distance of 2 before the start", "0 at a distance of 0.0001 beyond the end"
    assert past("1,1,3,1,1,0.0001") == past("1,1,3,1,1,0.0001", "--mode=all") == [above, below]
    assert past("1,1,3,1,1,0", "--open-ends") == [above, "0 at the end"]
    assert past("1,1,3,1,1,0", "--trim=0.5")[1] == "0 at a distance of 0.5 beyond the trimmed end"
    assert past("1,1,1e9,0,0,1e-320", "--rays") == ["3 at a distance of 1000000000 before the start"]
    assert past("1,1,3,1,1,-0.5") == past("9,9,3,9,9,1") == past("1,1,3,1,1,3") == []
    assert "the trim leaves nothing" in show(isthmus, "--segment=1,1,3,1,1,0", "--trim=2")
    story = json.loads(show(isthmus, "--segment=1,1,8,1,1,7", "--json", "--device", device))
    assert story["beyond_end"] == {"triangle": 3, "distance": 1} and "before_start" not in story


def test_a_row_is_read_as_intersect_reads_it(isthmus):
    isthmus.write("other.obj", as_obj([[(0, 0, 2), (4, 0, 2), (0, 4, 2)]]))
    table = "a;b;c;d;e;f\n" + "9;9;9;9;9;9\n" * 3 + "1,5;2;-1;0;0;0,25\n"
    options = ("other.obj", "-", "--segment=3", "--rays", "--columns=a,b,c,d,e,f", "--mode=all", "--json")
    story = json.loads(show(isthmus, *options, input=table))
    assert story["direction"] == [0, 0, 0.25]
    assert [contact["t"] for contact in story["contacts"]] == [4, 12]
    assert json.loads(show(isthmus, "other.obj", "--json"))["triangles"] == 2
    assert "no segment 2; it has 2" in isthmus.refusal("tree", "mesh.obj", "segments.csv", "--segment=2")
    isthmus.write("segments.csv", HEADER + HIT + "1,2,x,4,5,6\n")
    assert "line 3" in isthmus.refusal("tree", "mesh.obj", "segments.csv", "--segment=0")


def test_the_extension_of_the_output_chooses_its_format(isthmus):
    for name, option in [("a.svg", "--svg"), ("a.dot", "--dot"), ("a.gv", "--dot"), ("a.json", "--json")]:
        assert show(isthmus, "-o", name) == ""
        assert isthmus.files()[name].decode() == show(isthmus, option)


def test_no_input_is_overwritten(isthmus):
    isthmus.write("rows.txt", HEADER + HIT)
    (isthmus.folder / "link").symlink_to("mesh.obj")
    for name in ("rows.txt", "link"):
        line = isthmus.refusal("tree", "mesh.obj", "rows.txt", "--segment=0", "-o", name, status=2)
        assert name in line and "extension" not in line


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--dot", "--json"], "give only one of"),
        (["--depth=2"], "only a dump, a DOT and an SVG take a node or a depth"),
        (["--dot", "--axis=x"], "only an SVG takes an axis"),
        (["--dump", "--node=0"], "there is no node 0"),
        (["--mode=any"], "--mode needs --segment"),
        (["--segment=1,2,3"], "or six numbers"),
        (["--segment=0"], "SEGMENTS is missing"),
        (["segments.csv"], "give --segment N"),
        (["segments.csv", "--segment=0,0,0,1,1,1"], "a row's number with a table"),
        (["segments.csv", "segments.csv", "--segment=0"], "only the last operand"),
        (["--segment=0,0,0,1,1,1", "--columns=a,b,c,d,e,f"], "--columns needs SEGMENTS"),
        (["--trim=1"], "--trim needs --segment"),
        (["--svg", "out.svg"], "give -o out.svg"),
        (["segments.csv", "--segment=0", "--dot", "out.gv"], "give -o out.gv"),
        (["-o", "cube.obj"], "extension must be"),
        (["--svg", "-o", "z.png"], "extension must be"),
        (["--dot", "-o", "y.svg"], "--dot writes a .dot"),
        (["--dump", "-o", "y.json"], "--dump writes a .txt"),
        (["--json", "-o", "y.txt"], "--json writes a .json"),
    ],
)
def test_bad_usage_is_refused(isthmus, options, words):
    assert words in isthmus.refusal("tree", "mesh.obj", *options, status=2)
