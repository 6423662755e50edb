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
        ([*QUERY, "--mode", "last"], "--mode must be first, any or count, not 'last'"),
        ([*QUERY, "--threads", "0"], "--threads must be a whole number from 1 to"),
        ([*QUERY, "--threads", "-1"], "--threads must be a whole number from 1 to"),
        ([*QUERY, "--device", "abacus"], "unknown device 'abacus'"),
        ([*QUERY, "-o", "hits.xlsx"], "hits.xlsx: the output's extension must be .csv, .npy, .ply or .vtp"),
    ],
)
def test_bad_usage_exits_with_2_and_names_the_cause(isthmus, arguments, words):
    assert words in isthmus.refusal(*arguments, status=2)


def test_options_may_come_anywhere_before_two_dashes(isthmus):
    (isthmus.folder / "segments.csv").rename(isthmus.folder / "-s.csv")
    isthmus.run("intersect", "--mode=any", "mesh.obj", "-ohits.csv", "--", "-s.csv")
    assert isthmus.files()["hits.csv"] == b"segment,hit\n0,1\n1,0\n"
