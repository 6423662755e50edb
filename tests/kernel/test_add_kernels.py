"""ist_add_kernels() in user project, and the GPU code that it makes."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parent.parent

# Object libraries, so that no test has to build the library itself.
PROJECT = f"""
cmake_minimum_required(VERSION 3.21)
project(user C)
add_subdirectory("{ROOT}" isthmus EXCLUDE_FROM_ALL)
add_library(mine OBJECT)
target_include_directories(mine PRIVATE "{ROOT}/include" settings)
target_compile_definitions(mine PRIVATE OFFSET=1000000)
ist_add_kernels(mine my_program kernel.c)
add_library(samples OBJECT)
ist_add_kernels(samples prelude_program "{HERE}/prelude_kernels.c")
ist_add_kernels(samples launch_program "{HERE}/launch_kernels.c")
ist_add_kernels(samples atomic_program "{HERE}/atomic_kernels.c")
ist_add_kernels(samples block_program "{HERE}/block_kernels.c")
ist_add_kernels(samples random_program "{HERE}/random_kernels.c")
target_include_directories(samples PRIVATE "{ROOT}/tests")
ist_add_kernels(samples state_program "{ROOT}/tests/data/state_kernels.c")
"""

KERNEL = """
#include <isthmus/prelude.h>
#include "value.h"
IST_ARGUMENTS(store_arguments, (IST_POINTER(int32_t), out));
IST_KERNEL(store, store_arguments, arguments, item) { arguments.out[item] = OFFSET + VALUE; }
"""


class Project:
    def __init__(self, folder):
        self.source = folder / "user project"
        self.build = folder / "build folder"
        (self.source / "settings").mkdir(parents=True)
        (self.source / "CMakeLists.txt").write_text(PROJECT)
        (self.source / "kernel.c").write_text(KERNEL)
        self.set_value(234567)

    def set_value(self, value):
        (self.source / "settings" / "value.h").write_text(f"#define VALUE {value}\n")

    def cmake(self, *arguments, succeeds):
        result = subprocess.run(["cmake", *arguments], capture_output=True, text=True)
        output = " ".join((result.stdout + result.stderr).split())
        assert (result.returncode == 0) == succeeds, output
        return output

    def configure(self, succeeds=True, **settings):
        options = [f"-D{name}={value}" for name, value in settings.items()]
        return self.cmake("-S", self.source, "-B", self.build, *options, succeeds=succeeds)

    def make(self, target, succeeds=True):
        return self.cmake("--build", self.build, "--target", target, succeeds=succeeds)

    def ptx(self, program):
        self.make(f"{program}-ptx")
        return (self.build / "ptx" / f"{program}.ptx").read_text()

    def object_code(self):
        self.make("mine")
        return b"".join(path.read_bytes() for path in self.build.glob("CMakeFiles/mine.dir/**/*.o"))


def require(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="module", params=["clang", "nvcc"])
def compiled(request, tmp_path_factory):
    require(request.param)
    project = Project(tmp_path_factory.mktemp(request.param))
    project.configure(IST_KERNEL_COMPILER=request.param)
    return project


def instructions(ptx):
    return set(re.findall(r"^\s+([a-z]+(?:\.\w+)+)\s", ptx, re.MULTILINE))


def test_gpu_arithmetic_rounds_correctly_and_keeps_subnormals(compiled):
    used = instructions(compiled.ptx("prelude_program"))
    arithmetic = {name for name in used if re.fullmatch(r"(add|sub|mul|div|sqrt|rcp)\b.*f(32|64)", name)}
    # Without .rn the driver would be free to fuse or approximate.
    assert arithmetic == {f"{name}.rn.f{bits}" for name in ("add", "mul", "div", "sqrt") for bits in (32, 64)}
    assert not [name for name in used if ".ftz" in name]


def test_the_preludes_primitives_are_single_instructions(compiled):
    used = instructions(compiled.ptx("prelude_program"))
    assert {"prmt.b32", "min.f32", "max.f32", "fma.rn.f32", "fma.rn.f64"} <= used
    assert used & {"ld.global.nc.v4.u32", "ld.global.nc.v4.b32"}


def test_atomics_are_native_instructions(compiled):
    ptx = compiled.ptx("atomic_program")
    native = {f"{name}.{kind}" for name in ("min", "max") for kind in ("s32", "s64", "u32", "u64")}
    native |= {f"add.{kind}" for kind in ("u32", "u64", "f32", "f64")}
    native |= {f"{name}.b{bits}" for name in ("and", "or", "xor", "exch", "cas") for bits in (32, 64)}
    assert {f"atom.global.{name}" for name in native} <= instructions(ptx)
    # The kernel asks for four: a fifth would be a loop in place of another operation.
    assert ptx.count(".cas.") <= 4


def test_random_numbers_stay_in_registers_and_are_neither_fused_nor_approximate(compiled):
    ptx = compiled.ptx("random_program")
    assert "div.rn.f32" in ptx
    assert not re.findall(r"\.local|\bfma\.|\.approx|\.ftz", ptx)


def test_a_view_of_params_state_and_a_slot_stays_in_registers(compiled):
    ptx = compiled.ptx("state_program")
    assert "ld.global.nc" in ptx
    assert ".local" not in ptx


def test_a_phase_is_straight_code_between_two_barriers_on_shared_memory(compiled):
    ptx = compiled.ptx("block_program")
    (transpose,) = [entry for entry in ptx.split(".entry") if "ist_entry_transpose(" in entry]
    assert transpose.count("bar.sync") == 4
    assert {f"atom.shared.add.{kind}" for kind in ("u32", "f32", "f64")} <= instructions(ptx)
    assert ".local" not in ptx


def test_arguments_stay_out_of_local_memory_even_when_indexed(compiled):
    ptx = compiled.ptx("launch_program")
    assert ".entry ist_entry_copy_table" in ptx
    assert ".local" not in ptx


def test_the_gpu_code_is_embedded_and_follows_a_changed_header(compiled):
    candidates = [compiled.build / "kernels" / f"my_program.{form}" for form in ("clang.ptx", "fatbin")]

    def image():
        code = compiled.object_code()
        (path,) = [path for path in candidates if path.exists()]
        assert path.read_bytes() + b"\0" in code
        return path.read_bytes()

    before = image()
    assert "1234567" in compiled.ptx("my_program")
    compiled.set_value(765432)
    assert image() != before
    assert "1765432" in compiled.ptx("my_program")


def test_clang_is_preferred_and_targets_old_gpus_and_drivers(project):
    require("clang")
    project.configure()
    code = project.object_code()
    assert b".version 6.3" in code
    assert b".target sm_60" in code


def test_prebuilt_ptx_needs_no_compiler_and_must_be_complete(project, tmp_path):
    folder = tmp_path / "prebuilt"
    folder.mkdir()
    (folder / "my_program.ptx").write_text("// made elsewhere")
    project.configure(IST_PREBUILT_PTX=folder, IST_KERNEL_COMPILER="none")
    assert b"// made elsewhere\0" in project.object_code()
    assert "prebuilt/prelude_program.ptx" in project.make("prelude_program-image", succeeds=False)


def test_without_a_compiler_the_build_says_so_and_keeps_the_hosts_code(project):
    absent = {"IST_CLANG": "/nonexistent", "IST_NVCC": "/nonexistent"}
    assert "install clang 14 or later, or nvcc" in project.configure(**absent)
    assert b"store" in project.object_code()
    assert "needs clang or nvcc" in project.make("isthmus-ptx", succeeds=False)
    assert "none that works was found" in project.configure(IST_KERNEL_COMPILER="clang", succeeds=False)
    assert "not auto, clang, nvcc or none" in project.configure(IST_KERNEL_COMPILER="gcc", succeeds=False)


def test_the_check_refuses_a_pointer_that_opencl_would_not_accept(project):
    require("clang")
    project.configure(IST_NVCC="/nonexistent")
    project.make("my_program-check")
    (project.source / "kernel.c").write_text(
        KERNEL.replace("arguments.out[item]", "int32_t *p = arguments.out; p[item]")
    )
    assert "address space" in project.make("my_program-check", succeeds=False)
