import re

import pytest
from command import QUERY


def test_every_command_in_the_help_has_its_own(isthmus):
    overview = isthmus.run("--help").stdout
    names = re.findall(r"^  ([a-z]+) ", overview, re.MULTILINE)
    assert {"intersect", "info", "devices"} <= set(names)
    for name in names:
        assert isthmus.run(name, "--help").stdout.startswith(f"usage: isthmus {name} ")
        assert isthmus.run("help", name).stdout == isthmus.run(name, "-h").stdout
    assert isthmus.run(status=2).stderr == overview


def test_the_help_of_a_long_option_is_on_the_next_line(isthmus):
    options = isthmus.run("holes", "--help").stdout.split("Options:\n")[1]
    assert "--inclination-from AXIS\n" + " " * 25 + "horizontal" in options
    for line in options.splitlines():
        assert re.fullmatch(r" +--\S+ [A-Z]+|.{24} \S.*", line), line


def test_the_version_is_printed(isthmus):
    assert re.fullmatch(r"isthmus \d+\.\d+\.\d+\n", isthmus.run("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["intersects"], "unknown command 'intersects'"),
        (["--frobnicate"], "unknown option '--frobnicate'"),
        (["info"], "FILE is missing"),
        (["info", "mesh.obj", "--json=yes"], "--json takes no value"),
        (["devices", "cpu"], "unexpected argument 'cpu'"),
        (QUERY[:2], "SEGMENTS is missing"),
        ([*QUERY, "-x"], "unknown option '-x'"),
        ([*QUERY, "--mode"], "--mode needs a value"),
        ([*QUERY, "-o", "--mode=any"], "--output needs a value"),
        ([*QUERY, "--mode", "last"], "--mode must be first, any, count or all, not 'last'"),
        ([*QUERY, "--threads", "0"], "--threads must be a whole number from 1 to"),
        ([*QUERY, "--threads", "-1"], "--threads must be a whole number from 1 to"),
        ([*QUERY, "--surfaces-by", "layer"], "--surfaces-by must be object, group or file, not 'layer'"),
        ([*QUERY, "--trim", "-1"], "--trim must be a length"),
        ([*QUERY, "--trim", "nan"], "--trim must be a length"),
        ([*QUERY, "--intervals", "--mode=first"], "--intervals cannot be used with --mode"),
        ([*QUERY, "--normals", "--mode=any"], "only the modes first and all give normals"),
        ([*QUERY, "--intervals", "-o", "a.ply"], "a.ply: only the modes first and all give points"),
        ([*QUERY, "--columns", "a,b,c"], "has too few columns; give the columns for x0,y0,z0,x1,y1,z1"),
        ([*QUERY, "--columns", "1,2,3,4,5,6,7,8"], "has too many columns"),
        ([*QUERY, "--columns", "0,1,2,3,4,5"], "has a number that no column has"),
        ([*QUERY, "--columns", "1,2,3,4,5,5"], "has a column twice"),
        ([*QUERY, "--columns", "1,2,3,4,5,z1"], "mixes names and numbers"),
        ([*QUERY, "--columns", "id=a,id=b"], "has two columns for one purpose"),
        (["inside", "mesh.obj"], "POINTS is missing"),
        ([*QUERY, "--device", "abacus"], "unknown device 'abacus'"),
        (
            [*QUERY, "-o", "hits.xlsx"],
            "hits.xlsx: the output's extension must be .csv, .tsv, .npy, .ply or .vtp",
        ),
    ],
)
def test_bad_usage_exits_with_2_and_names_the_cause(isthmus, arguments, words):
    assert words in isthmus.refusal(*arguments, status=2)


def test_options_may_come_anywhere_before_two_dashes(isthmus):
    (isthmus.folder / "segments.csv").rename(isthmus.folder / "-s.csv")
    isthmus.run("intersect", "--mode=any", "mesh.obj", "-ohits.csv", "--", "-s.csv")
    assert isthmus.files()["hits.csv"] == b"segment,hit\n0,1\n1,0\n"
