"""What the manual's sentences point at exists: files, headings, names, variables, flags and targets."""

import re
import subprocess
from functools import cache

import pytest
from manual import PAGES, README, ROOT, read

import isthmus

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

SOURCES = ["include", "src", "geometry", "cli", "python", "cmake", "examples", "bench", "tests", ".ci"]
SOURCES += ["CMakeLists.txt", "Makefile", "pyproject.toml"]

# Other libraries' names, and examples of what a macro or a reader makes of the user's own words.
NOT_IN_THE_SOURCE = {"defer_cleanup", "memory_stats", "na_rep", "outer_field", "a_trimesh"}
NOT_IN_THE_SOURCE |= {"index_id", "other_builder", "other_view", "name_filled", "name_id", "name_range"}
NOT_IN_THE_SOURCE |= {"from_id", "to_id", "to_range", "nearest_empty", "nearest_pop", "nearest_push"}
NOT_IN_THE_SOURCE |= {"line_id", "ray_id", "segment_id", "ogc_fid"}

FLAGS_OF_OTHERS = {"--Ofast-compile", "--fmad", "--use_fast_math", "--tool", "--trace", "--build", "--target"}
FLAGS_OF_OTHERS |= {"--nodes", "--ntasks-per-node", "--gpus-per-node", "--gpus-per-task", "--cpus-per-task"}
FLAGS_OF_OTHERS |= {
    "--time",
    "--mpi",
    "--full-size",
    "--install",
    "--prefix",
    "--cflags",
    "--libs",
    "--static",
}


def files_under(*names):
    paths = [path for name in names for path in [ROOT / name, *(ROOT / name).rglob("*")] if path.is_file()]
    return [path for path in paths if path.suffix != ".pyc" and not path.match("tests/docs/test_*")]


@cache
def words_under(*names):
    text = "".join(path.read_text(errors="ignore") for path in files_under(*names))
    return set(re.findall(r"\w+", text))


def said(page):
    """All that no compiler or shell reads."""
    unread = [block.text for block in page.blocks if block.excuse or block.language == "text"]
    return page.prose + "".join(unread)


def ours(page):
    """The same, less other libraries' names: the first column of a table whose second is headed `isthmus`."""
    tables = re.compile(r"^\|[^|\n]+\| isthmus \|.*\n(?:\|.*\n)+", re.MULTILINE)
    return tables.sub(lambda table: re.sub(r"(?m)^\|[^|]*", "", table[0]), said(page))


@each_page
def test_links_lead_to_files_and_headings(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in page.links()
        if not path.exists() or (anchor and anchor not in read(path).anchors())
    ]
    assert not broken


def test_the_readme_links_every_page():
    assert {page.path for page in PAGES} - {path for path, _ in README.links()} == {README.path}


@pytest.fixture(scope="module")
def c_names():
    """Those that macros paste together are there, and those that only a comment has are not."""
    headers = "".join(f"#include <isthmus/{path.name}>\n" for path in (ROOT / "include/isthmus").glob("*.h"))
    command = ["cc", "-E", "-dD", f"-I{ROOT}/include", "-"]
    text = subprocess.run(command, input=headers, capture_output=True, text=True, check=True).stdout
    text += re.sub(r"(?s)/\*.*?\*/", "", "".join(path.read_text() for path in files_under("include")))
    builds = [*files_under("cmake"), ROOT / "CMakeLists.txt", *ROOT.glob("tests/**/*.cmake")]
    builds += ROOT.glob("tests/**/CMakeLists.txt")
    return set(re.findall(r"\w+", text + "".join(path.read_text() for path in builds)))


@each_page
def test_c_names_exist(page, c_names):
    names = set(re.findall(r"\b(?:ist|IST)_\w+", said(page))) - {"ist_noun_verb", "ist_noun_release"}
    # A table whose head is a prefix has the rest of each name in its first column.
    for prefix, rows in re.findall(r"^\| `(ist_\w+_)` \|.*\n((?:\|.*\n)+)", page.prose, re.MULTILINE):
        cells = "".join(re.findall(r"^\|([^|]*)", rows, re.MULTILINE))
        names |= {prefix + rest for rest in re.findall(r"`(\w+)`", cells)}

    def exists(name):
        """`ist_stack_` is a prefix, and the capitals of `ist_NAME_create` stand for any word."""
        pattern = re.sub(r"[A-Z]+", r"\\w+", name) if name.startswith("ist_") else name
        return any(map(re.compile(pattern + (r"\w*" if name.endswith("_") else "")).fullmatch, c_names))

    assert not [name for name in sorted(names - c_names) if not exists(name)]


@each_page
def test_names_in_cpp_and_python_exist(page):
    in_cpp = set(re.findall(r"\bisthmus::(\w+)", said(page))) - words_under("include/isthmus/cpp", "cmake")
    in_python = set(re.findall(r"`(?:with )?isthmus\.(\w+)", said(page))) - {"h", "hpp", "json", "trace"}
    modules = {path.stem for path in (ROOT / "python/isthmus").iterdir()}
    assert not in_cpp - {"geometry"} and not in_python - set(dir(isthmus)) - modules


@each_page
def test_variables_and_other_names_are_in_the_source(page):
    """That covers options, keys and methods, if they have several words."""
    variables = set(re.findall(r"\bISTHMUS_\w+", page.text))
    names = {name for span in re.findall(r"`([^`\n]+)`", ours(page)) for name in re.findall(r"\w+", span)}
    names = {name for name in names if re.fullmatch(r"(?!isti?_)[a-z]+(_[a-z]+)+", name)}
    known = words_under(*SOURCES)
    missing = (variables | names) - known - NOT_IN_THE_SOURCE
    assert not [name for name in sorted(missing) if not any(word.endswith(f"_{name}") for word in known)]


@pytest.fixture(scope="module")
def flags(build):
    def help_of(command):
        words = [build / "isthmus", *command.split(), "--help"]
        return subprocess.run(words, capture_output=True, text=True).stdout

    commands = ["", *re.findall(r"^  (\w+) ", help_of(""), re.MULTILINE)]
    commands += [f"trace {action}" for action in ("report", "export", "replay")]
    return set(re.findall(r"--[\w-]+", "".join(map(help_of, commands)))) | {"--help"}


@each_page
def test_flags_are_in_the_command_s_help(page, flags):
    unknown = set(re.findall(r"(?<![\w-])--[a-zA-Z][\w-]*", said(page))) - flags - FLAGS_OF_OTHERS
    assert not unknown


@each_page
def test_make_has_the_targets(page):
    targets = set(re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))
    named = re.findall(r"`make ([a-z][\w-]*)", page.prose)
    named += [name for block in page.blocks for name in re.findall(r"(?m)^make ([a-z][\w-]*)", block.text)]
    assert not set(named) - targets
