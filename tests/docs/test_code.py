"""Runs the manual's C, C++, CUDA, CMake and Python. harnesses.py says how; `emu` stands in for `cuda`."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from harnesses import HARNESSES, KERNEL
from manual import LANGUAGES, PAGES, ROOT, pattern_of, steady

HERE = Path(__file__).parent


def pytest_generate_tests(metafunc):
    if "gpu" in metafunc.fixturenames:
        given = metafunc.config.getoption("devices").split(",")
        metafunc.parametrize("gpu", [name for name in given if name in ("emu", "cuda")], scope="module")


def each(*suffixes):
    chosen = [harness for harness in HARNESSES if harness.path.suffix in suffixes]
    return pytest.mark.parametrize(
        "harness", chosen, ids=lambda harness: harness.path.name.replace("cuda", "gpu")
    )


def run(*words, cwd=None, **environment):
    result = subprocess.run(words, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def write_files(page, folder):
    for block in page.blocks:
        if block.file:
            (folder / block.file).write_text(block.text)


def write_program(harness, gpu, folder):
    """Gives the name of the program's target. The page's own CMake builds it, if there is any."""
    folder.mkdir()
    write_files(harness.page, folder)
    target = re.sub(r"\W", "_", harness.path.name)
    cmake = "".join(block.text for block in harness.page.to_run("cmake"))
    cmake = cmake or f"add_page({target} main{harness.path.suffix})\n"
    target, source = re.search(r"add_(?:executable|page)\((\w+) ([\w.]+)", cmake).groups()
    text = harness.source(gpu)
    (folder / "CMakeLists.txt").write_text(cmake)
    (folder / source).write_text(text)
    if KERNEL.search(text):
        (folder / "kernels.c").write_text(f'#define KERNELS\n#include "{source}"\n')
    return target


@pytest.fixture(scope="module")
def build_program(prefix, gpu, tmp_path_factory):
    pages, project = tmp_path_factory.mktemp("pages"), tmp_path_factory.mktemp("project")
    suffixes = (".c", ".cpp") if shutil.which("c++") else (".c",)
    targets = {h: write_program(h, gpu, pages / h.path.name) for h in HARNESSES if h.path.suffix in suffixes}
    options = [f"-DPAGES={pages}", f"-DCMAKE_PREFIX_PATH={prefix}", "-DIST_EMBED_SOURCE=OFF"]
    options += ["-DIST_KERNEL_COMPILER=none"] if gpu == "emu" else []
    run("cmake", "-S", HERE, "-B", project, *options, *(["-GNinja"] if shutil.which("ninja") else []))
    # This only saves time. Each test builds its own target again, and so reports its own errors.
    subprocess.run(["cmake", "--build", project, "-j", str(os.cpu_count())], capture_output=True)

    def build_program(harness):
        if harness not in targets:
            pytest.skip("no C++ compiler was found")
        run("cmake", "--build", project, "--target", targets[harness])
        return pages / harness.path.name / "build" / targets[harness]

    return build_program


def stop_without_gpu(harness, gpu):
    if harness.needs_gpu and gpu != "cuda":
        pytest.skip("it compiles, and runs only where --devices names cuda")


@each(".c", ".cpp")
def test_a_page_s_program_runs_and_prints_what_the_page_shows(harness, gpu, build_program, folder):
    program = build_program(harness)
    stop_without_gpu(harness, gpu)
    printed = run(program, cwd=folder, ISTHMUS_DEVICE=gpu, ISTHMUS_CACHE="off")
    for block in harness.page.to_run("output") if gpu == "emu" else []:
        shown = pattern_of(block.text.replace("cuda", gpu))
        assert re.search(shown, steady(printed)), f"{block} is not among:\n{printed}"


@each(".cu")
def test_a_page_s_own_kernels_run(harness, gpu, build, folder):
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not installed")
    (folder / "main.cu").write_text(harness.source(gpu))
    nvcc = ["nvcc", "-std=c++17", f"-I{ROOT}/include", f"-I{HERE}", f"-I{HERE.parent}", "main.cu"]
    output = ["-arch=native", "-o", "main", build / "libisthmus.a"] if gpu == "cuda" else ["-ptx"]
    run(*nvcc, *output, cwd=folder)
    stop_without_gpu(harness, gpu)
    run("./main", cwd=folder, ISTHMUS_DEVICE=gpu)


@each(".py")
def test_a_page_s_script_runs(harness, gpu, build, folder):
    for block in harness.blocks:
        compile(block.text, str(block), "exec")
    stop_without_gpu(harness, gpu)
    source = harness.source(gpu)
    for package in re.findall(r"(?:^|\\n|')import (\w+)", source, re.MULTILINE):
        if not find_spec(package):
            pytest.skip(f"{package} is not installed")
    write_files(harness.page, folder)
    paths = os.pathsep.join([str(build / "python"), *filter(None, [os.environ.get("PYTHONPATH")])])
    run(sys.executable, "-c", source, cwd=folder, PYTHONPATH=paths, ISTHMUS_DEVICE=gpu, ISTHMUS_CACHE="off")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_block_is_run_or_says_why_not(page):
    unknown = [str(block) for block in page.blocks if block.language not in LANGUAGES]
    assert not unknown, f"name one of {sorted(LANGUAGES)} after the fence"
    harnesses = [harness for harness in HARNESSES if harness.page is page]
    covered = {block for harness in harnesses for block in harness.covered()}
    covered |= {block for block in page.blocks if block.file and harnesses}
    if any(harness.language != "python" and not harness.needs_gpu for harness in harnesses):
        covered |= set(page.to_run("cmake", "output"))
    left = [
        str(block) for block in page.to_run(*LANGUAGES - {"sh", "console", "text"}) if block not in covered
    ]
    assert not left, "give each a place in a harness of tests/docs/pages"


def test_every_harness_has_a_page():
    assert {path for path in (HERE / "pages").iterdir() if path.is_file()} <= {h.path for h in HARNESSES}
