"""Every public header compiles as C++17 and under nvcc, and the C ones as C11."""

import shutil
import subprocess
from pathlib import Path

import pytest

INCLUDE = Path(__file__).parent.parent / "include"
HEADERS = sorted(path.name for path in (INCLUDE / "isthmus").glob("*.h"))
CPP_HEADERS = sorted(str(path.relative_to(INCLUDE / "isthmus")) for path in INCLUDE.rglob("*.hpp"))
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
NVCC = ["-std=c++17", "--Werror=all-warnings", "-Wno-deprecated-gpu-targets"]


def compile_source(compiler, options, source):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    result = subprocess.run([compiler, f"-I{INCLUDE}", *options, source], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize(
    ("compiler", "standard", "suffix"), [("cc", "c11", "c"), ("c++", "c++17", "cpp")], ids=["c11", "c++17"]
)
def test_a_header_compiles_alone_and_twice(header, compiler, standard, suffix, tmp_path):
    source = tmp_path / f"user.{suffix}"
    source.write_text(f"#include <isthmus/{header}>\n" * 2)
    compile_source(compiler, [f"-std={standard}", *STRICT, "-fsyntax-only"], source)


@pytest.mark.parametrize("header", CPP_HEADERS)
def test_a_cpp_header_compiles_alone_and_twice(header, tmp_path):
    source = tmp_path / "user.cpp"
    source.write_text(f"#include <isthmus/{header}>\n" * 2)
    if header == "cpp/thrust.hpp":
        compile_source("nvcc", [*NVCC, "-x", "cu", "-ptx", "-o", tmp_path / "user.ptx"], source)
    else:
        compile_source("c++", ["-std=c++17", *STRICT, "-fsyntax-only"], source)


def test_the_headers_compile_under_nvcc_where_host_code_shares_functions_and_tables(tmp_path):
    source = tmp_path / "user.cu"
    source.write_text(
        "".join(f"#include <isthmus/{header}>\n" for header in [*HEADERS, "isthmus.hpp"])
        + """
        IST_CONSTANT double squares[] = {1, 4, 9};
        IST_FN double root(int i) { return ist_sqrt(squares[i]); }
        __global__ void on_device(double *out) { *out = root(threadIdx.x); }
        int main(int argc, char **) { return root(argc + 1) == 3 ? 0 : 1; }
        """
    )
    program = tmp_path / "user"
    compile_source("nvcc", [*NVCC, "-DIST_NO_THRUST", "-o", program], source)
    assert subprocess.run([program]).returncode == 0


def test_the_batch_calls_serve_under_fast_math_and_the_inline_queries_do_not(tmp_path):
    source = tmp_path / "user.c"
    source.write_text("#include <isthmus/geometry.h>\nint ist_voxel_walk_begin, ist_mesh_any_hit;\n")
    compile_source("cc", ["-std=c11", "-Ofast", *STRICT, "-fsyntax-only"], source)


def test_contraction_moves_no_plane_of_a_voxel_walk(tmp_path):
    source = tmp_path / "user.c"
    source.write_text(
        """
        #include <isthmus/voxel_walk.h>
        volatile double spacing = 0.1, origin = -0.7;
        int main(void) {
            ist_voxel_grid grid = {{1, 20, 1}, {1, spacing, 1}, {0, origin, 0}};
            int right = 0;
            for (int k = 0; k < 20; k++) {
                volatile double offset = k * spacing;
                double start[] = {-1, origin + offset, 0.5}, end[] = {2, origin + offset, 0.5};
                ist_voxel_walk walk;
                ist_voxel_crossing crossing;
                ist_voxel_walk_begin(grid, start, end, &walk);
                right += ist_voxel_walk_next(&walk, &crossing) && crossing.voxel == k;
            }
            return right != 20;
        }
        """
    )
    compile_source(
        "cc",
        ["-O2", "-march=native", "-ffp-contract=fast", "-fno-math-errno", "-o", tmp_path / "user"],
        source,
    )
    assert subprocess.run([tmp_path / "user"]).returncode == 0
