"""A user's project outside the checkout, made of two of the examples: a query and a kernel."""

import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
VERSION = re.search(r'IST_VERSION "(.*)"', (ROOT / "include/isthmus/status.h").read_text())[1]

PROGRAMS = """
add_executable(line_of_sight line_of_sight.c)
target_link_libraries(line_of_sight PRIVATE isthmus::geometry{suffix})
add_executable(saxpy saxpy.c)
target_link_libraries(saxpy PRIVATE isthmus::isthmus{suffix})
ist_add_kernels(saxpy saxpy_program saxpy_kernel.c)
"""


def run(*words, succeeds=True, cwd=None, **environment):
    result = subprocess.run(words, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result.stdout if succeeds else " ".join(result.stderr.split())


def linkage_of(program):
    return "shared" if "[libisthmus" in run("readelf", "--dynamic", program) else "static"


def check_query(program, **environment):
    assert "line 0 meets triangle 0 after 2.5" in run(program, "emu", **environment)


class Project:
    def __init__(self, folder, commands):
        self.source, self.build = folder / "user", folder / "build"
        self.source.mkdir()
        for name in "line_of_sight.c", "saxpy.c", "saxpy_kernel.c", "saxpy_kernel.h":
            shutil.copy(ROOT / "examples" / name, self.source)
        # An old minimum leaves policies unset, which the package must not rely on.
        head = "cmake_minimum_required(VERSION 3.14)\nproject(user C)\n"
        (self.source / "CMakeLists.txt").write_text(head + commands)

    def configure(self, succeeds=True, **settings):
        options = [f"-D{name}={value}" for name, value in settings.items()]
        return run("cmake", "-Werror=dev", "-S", self.source, "-B", self.build, *options, succeeds=succeeds)

    def check_programs(self, linkage):
        run("cmake", "--build", self.build, "-j", str(os.cpu_count()))
        check_query(self.build / "line_of_sight")
        assert "13 26 39 52" in run(self.build / "saxpy", "emu")
        assert linkage_of(self.build / "line_of_sight") == linkage_of(self.build / "saxpy") == linkage
