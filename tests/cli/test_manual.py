"""The man page, which the build writes from the commands' tables."""

import re
import shutil
import subprocess

import pytest


def helps(program, *words):
    """Pairs of a command's words and its help."""
    text = subprocess.check_output([program, *words, "--help"], text=True)
    if words:
        yield " ".join(words), text
    for word in re.findall(r"^  ([a-z]+) ", text, re.MULTILINE):
        yield from helps(program, *words, word)


def test_each_command_has_a_section_with_the_options_of_its_help(build):
    page = (build / "isthmus.1").read_text().replace("\\-", "-")
    sections = dict(re.findall(r"(?m)^\.SS isthmus ([a-z ]*[a-z]).*\n((?:(?!\.S[SH]).*\n)*)", page))
    expected = dict(helps(build / "isthmus"))
    assert list(sections) == list(expected)
    for name, text in expected.items():
        options = re.findall(r"(?m)^  (?:-\w,|   ) (--[\w-]+)", text)
        assert [*re.findall(r"\\fB(--[\w-]+)", sections[name]), "--help"] == options


def test_groff_sets_it_without_a_warning(build):
    if not shutil.which("groff"):
        pytest.skip("groff is not installed")
    words = ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", build / "isthmus.1"]
    result = subprocess.run(words, capture_output=True, text=True, check=True)
    assert result.stderr == ""
    assert "isthmus intersect mesh.obj segments.csv --mode all" in result.stdout
