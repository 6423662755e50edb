"""isthmus as a part of another CMake project."""

import json
import re

from user_project import PROGRAMS, ROOT, Project, run

OURS = re.compile(r"(?i)_?ist(hmus|i?_)")


def cache_of(project):
    return dict(re.findall(r"(?m)^(\w+):\w+=(.*)", (project.build / "CMakeCache.txt").read_text()))


def test_it_adds_only_names_of_its_own_and_installs_nothing(tmp_path):
    project = Project(tmp_path, "")
    project.configure()
    before = cache_of(project)
    with (project.source / "CMakeLists.txt").open("a") as commands:
        commands.write(f'add_subdirectory("{ROOT}" isthmus)\n')
    exchange = project.build / ".cmake/api/v1"
    (exchange / "query").mkdir(parents=True)
    (exchange / "query/codemodel-v2").touch()
    project.configure()

    changed = {name for name, value in cache_of(project).items() if before.get(name) != value}
    # CMake sets these for any folder, and for the first project with a version.
    by_cmake = ("CMAKE_NUMBER_OF_MAKEFILES", "CMAKE_PROJECT_VERSION")
    assert [name for name in changed if not OURS.match(name) and not name.startswith(by_cmake)] == []

    (model,) = exchange.glob("reply/codemodel-*.json")
    targets = [target["name"] for target in json.loads(model.read_text())["configurations"][0]["targets"]]
    assert "isthmus_geometry" in targets and "isthmus_command" not in targets
    assert [name for name in targets if not OURS.match(name)] == []

    assert not (project.build / "compile_commands.json").exists()
    run("cmake", "--install", project.build, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_add_subdirectory_builds_a_query_and_a_kernel(repository, tmp_path):
    project = Project(tmp_path, f'add_subdirectory("{repository}" isthmus)' + PROGRAMS.format(suffix=""))
    project.configure()
    project.check_programs("static")
    assert not list(project.build.rglob("*.so"))


def test_fetch_content_does_too_and_follows_build_shared_libs(repository, tmp_path):
    fetch = f"""
        include(FetchContent)
        FetchContent_Declare(isthmus GIT_REPOSITORY {repository.as_uri()} GIT_TAG main)
        FetchContent_MakeAvailable(isthmus)
        """
    project = Project(tmp_path, fetch + PROGRAMS.format(suffix=""))
    project.configure(BUILD_SHARED_LIBS="ON", IST_KERNEL_COMPILER="none")
    project.check_programs("shared")
