"""What `cmake --install` gives, after it has been moved to another folder."""

import shlex
import shutil

import pytest
from user_project import PROGRAMS, ROOT, VERSION, Project, check_query, linkage_of, run


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved elsewhere")


def test_it_has_the_headers_the_command_and_its_manual(prefix):
    def files_in(folder):
        return {path.relative_to(folder) for path in folder.rglob("*")}

    assert files_in(prefix / "include") == files_in(ROOT / "include")
    assert run(prefix / "bin/isthmus", "--version") == f"isthmus {VERSION}\n"
    assert f"isthmus {VERSION}" in (prefix / "share/man/man1/isthmus.1").read_text()
    assert (prefix / "share/doc/isthmus/LICENSE").exists()


def test_no_file_for_a_build_tool_names_a_path_of_this_build(prefix, build):
    texts = "".join(path.read_text() for name in ("*.cmake", "*.pc") for path in prefix.rglob(name))
    assert "libisthmus.a" in texts
    assert [path for path in (ROOT, build, prefix.parent) if f"{path}/" in texts] == []


@pytest.mark.parametrize(("suffix", "linkage"), [("", "shared"), ("_static", "static")])
def test_the_cmake_package_builds_a_query_and_a_kernel(prefix, suffix, linkage, tmp_path):
    twice = f"find_package(isthmus 0.1 REQUIRED)\nfind_package(isthmus {VERSION} EXACT REQUIRED)"
    project = Project(tmp_path, twice + PROGRAMS.format(suffix=suffix))
    project.configure(CMAKE_PREFIX_PATH=prefix)
    project.check_programs(linkage)
    assert (b".entry ist_entry_saxpy" in (project.build / "saxpy").read_bytes()) or not shutil.which("clang")


@pytest.mark.parametrize(
    ("commands", "complaint"),
    [
        ("find_package(isthmus 1000 REQUIRED)", f"version: {VERSION}"),
        (
            "find_package(isthmus REQUIRED)\nadd_executable(mixed line_of_sight.c)\n"
            "target_link_libraries(mixed isthmus::geometry_shared isthmus::isthmus_static)",
            "ISTHMUS_LINKAGE",
        ),
    ],
    ids=["a later version", "both forms in one program"],
)
def test_the_cmake_package_refuses(prefix, commands, complaint, tmp_path):
    assert complaint in Project(tmp_path, commands).configure(CMAKE_PREFIX_PATH=prefix, succeeds=False)


@pytest.mark.parametrize(("suffix", "linkage"), [("", "shared"), ("-static", "static")])
def test_pkg_config_builds_a_query(prefix, suffix, linkage, tmp_path):
    if not shutil.which("pkg-config"):
        pytest.skip("pkg-config is not installed")
    (file,) = prefix.rglob(f"isthmus-geometry{suffix}.pc")

    def ask(*questions):
        return shlex.split(run("pkg-config", *questions, file.stem, PKG_CONFIG_PATH=str(file.parent)))

    assert ask("--modversion") == [VERSION]
    program = tmp_path / "line_of_sight"
    run(
        "cc",
        shutil.copy(ROOT / "examples/line_of_sight.c", tmp_path),
        *ask("--cflags", "--libs"),
        "-o",
        program,
    )
    assert linkage_of(program) == linkage
    check_query(program, LD_LIBRARY_PATH=str(file.parent.parent))
