"""Every writer on a disk that fills: the error names the file and the cause, and no file changes."""

import os
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import isthmus

PAGE = resource.getpagesize()
MOUNT = 'mount -t tmpfs -o size=16m small "$0" && echo mounted && read line'


class SmallDisk:
    """A tmpfs in the mount namespace of another process."""

    cause = "No space left on device"

    @contextmanager
    def room(self, free_bytes):
        with open("ballast", "wb") as ballast:
            os.unlink("ballast")
            disk = os.statvfs(".")
            os.posix_fallocate(ballast.fileno(), 0, disk.f_bavail * disk.f_frsize - free_bytes // PAGE * PAGE)
            yield


class SizeLimit:
    cause = "File too large"

    @contextmanager
    def room(self, free_bytes):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (free_bytes, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture(params=["tmpfs", "limit"])
def disk(request, tmp_path, monkeypatch):
    """The current folder, which also takes temporary files."""
    monkeypatch.setenv("TMPDIR", ".")
    monkeypatch.delenv("ISTHMUS_DEVICE", raising=False)
    if request.param == "limit":
        monkeypatch.chdir(tmp_path)
        yield SizeLimit()
        return
    if not shutil.which("unshare"):
        pytest.skip("a small tmpfs needs the command unshare")
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", MOUNT, tmp_path], text=True, **pipes) as keeper:
        if not keeper.stdout.readline():
            pytest.skip(f"this user cannot mount a tmpfs: {keeper.stderr.read().strip()}")
        monkeypatch.chdir(f"/proc/{keeper.pid}/root{tmp_path}")
        yield SmallDisk()


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def check_writer(disk, write):
    """`write` gives None, or the message of its failure. The disk fills at its start, middle and end."""
    assert write() is None
    sizes = {path: len(content) for path, content in files().items()}
    largest = max(sizes.values())
    for path in sizes:
        path.write_text("old")
    old = files()
    for room in (0, largest // 2, largest - 16):
        with disk.room(room):
            message = write()
        assert disk.cause in (message or "it succeeded")
        assert any(path.name in message for path in sizes), message
        assert files() == old
    assert write() is None
    assert all(path.read_bytes() != b"old" for path in sizes)


def failure_of(result):
    assert result.returncode in (0, 1), result.stderr
    return result.stderr.splitlines()[-1] if result.returncode else None


INTERSECT = "intersect @cube.obj @segments.npy"
HOLES = "holes @cube.obj --collars @collars.csv"
TO_FILES = [
    *(f"{INTERSECT} -o out.{kind}" for kind in ("csv", "npy", "ply", "vtp")),
    f"{INTERSECT} --mode=all -o out.tsv",
    "intersect @cube.obj @many.npy --mode=all -o out.vtp",
    "intersect @cube.obj @many.npy --mode=all -o out.ply",
    *(f"inside @cube.obj @points.npy -o out.{kind}" for kind in ("csv", "vtp")),
    f"{HOLES} -o out.csv",
    f"{HOLES} --intervals -o out.vtp",
    *(f"info @loose.obj --defects out.{kind}" for kind in ("csv", "obj", "ply")),
    *(f"tree @loose.obj --device=cpu -o out.{kind}" for kind in ("json", "svg", "dot")),
    "tree @loose.obj --device=cpu --dump --depth=all -o out.txt",
    "rsi @vertices @triangles @from @to silent barycentric",
    "trace report @run.trace -o out.html",
    "trace export @run.trace -o out.json",
]


@pytest.mark.parametrize("line", TO_FILES)
def test_the_files_of_a_command(disk, command, line):
    check_writer(disk, lambda: failure_of(command(line)))


def test_the_results_of_a_device(disk, command, device):
    check_writer(disk, lambda: failure_of(command(f"{INTERSECT} --device={device} -o out.csv")))


TO_STANDARD_OUTPUT = [
    INTERSECT,
    "inside @cube.obj @points.npy",
    HOLES,
    "info @loose.obj --json",
    "info @points.npy",
    "info @loose.obj --defects -",
    "tree @loose.obj --device=cpu --dump",
    "trace report @run.trace -o -",
    "trace export @run.trace -o -",
    "trace replay @run.trace host --runs=1",
    "devices --brief --device=cpu",
    "occupancy --arch=9.0 --threads=256 --registers=40",
    "demo --segments=1000 --device=cpu",
    "intersect --help",
]


@pytest.mark.parametrize("line", TO_STANDARD_OUTPUT)
def test_standard_output(command, line):
    with open("/dev/full", "w") as full:
        message = failure_of(command(line, stdout=full))
    assert "standard output: cannot write: No space left on device" in message


def test_results_that_wait_for_standard_output(disk, command):
    with disk.room(PAGE):
        result = command("intersect @cube.obj @many.npy")
    assert failure_of(result).endswith(f"complete (TMPDIR chooses the folder): {disk.cause}")
    assert (result.stdout, files()) == ("", {})


def test_a_piped_input_that_is_read_twice(disk, command):
    with disk.room(PAGE):
        result = command("info -", input="a,b\n" + "1,2\n" * 10**6)
    assert failure_of(result).endswith(f"the input here (TMPDIR chooses the folder): {disk.cause}")
    assert files() == {}


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("ISTHMUS_TRACE", "calls"),
        ("ISTHMUS_RESOURCE", "trace(pool(device), file=calls)"),
        ("ISTHMUS_RESOURCE", "log(pool(device), file=calls)"),
    ],
)
def test_an_instrument_that_cannot_write_fails_the_command(disk, command, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with disk.room(30):
        result = command(f"{INTERSECT} --device=emu")
    assert result.returncode == 1
    assert any("calls" in line and disk.cause in line for line in result.stderr.splitlines()), result.stderr


SAVES = {
    "document": lambda image, table: isthmus.save("out.npz", {"image": image, "table": table}),
    "csv": lambda image, table: table.save("out.csv"),
    "vti": lambda image, table: image.save("out.vti"),
    "png": lambda image, table: image.save_slice("out.png"),
}


@pytest.mark.parametrize("kind", SAVES)
def test_a_save(disk, device, kind):
    values = np.random.default_rng(0).random((2, 100, 100))
    image = isthmus.Image(values, preferred_device=device)
    table = isthmus.Table({"x": values.ravel()}, preferred_device=device)
    descriptors = os.listdir("/proc/self/fd")

    def write():
        try:
            return SAVES[kind](image, table)
        except isthmus.FileError as error:
            return str(error)

    check_writer(disk, write)
    assert len(os.listdir("/proc/self/fd")) <= len(descriptors)
    assert np.array_equal(image, values)


SOURCE = """
IST_ARGUMENTS(mark_arguments, (IST_SPAN(double), values));
IST_KERNEL(mark, mark_arguments, a, i) { ist_item(a.values, i) = MARK; }
"""


def compile_and_check(device):
    """Each source is new to the process."""
    mark = float(int.from_bytes(os.urandom(6)))
    values = isthmus.Array(np.zeros(3))
    isthmus.Module(SOURCE, device, defines={"MARK": mark})["mark"](values=values)
    assert np.array_equal(values, [mark] * 3)


@pytest.mark.parametrize("disk", ["tmpfs"], indirect=True)  # a limit would stop the compiler too
def test_a_full_compile_cache_fails_nothing(disk, device, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("workspace")))
    monkeypatch.setenv("ISTHMUS_CACHE", "/proc/self/cwd/cache")
    compile_and_check(device)
    kept = files()
    assert kept
    with disk.room(0):
        compile_and_check(device)
    assert files() == kept


def compile_with_ever_less_room():
    """The library resolves TMPDIR's links, so this runs in the namespace itself. The least room that fails
    is enough for the library's own files, and stops the compiler."""
    failing, enough = 0, 2**21 // PAGE
    while enough - failing > 1:
        pages = (failing + enough) // 2
        try:
            with SmallDisk().room(pages * PAGE):
                compile_and_check("cpu")
            enough = pages
        except isthmus.Error as error:
            print(type(error).__name__, error)
            failing = pages
        assert not list(Path().iterdir())


@pytest.mark.parametrize("disk", ["tmpfs"], indirect=True)
def test_the_workspace_of_a_compiler(disk, build, tmp_path, full_size):
    if not full_size:
        pytest.skip("it compiles many times, and needs --full-size")
    script = 'mount -t tmpfs -o size=16m small "$0" && cd "$0" && exec "$@"'
    folders = os.pathsep.join(map(str, [build / "python", Path(__file__).parent]))
    program = [sys.executable, "-c", f"import {__name__} as this; this.compile_with_ever_less_room()"]
    environment = os.environ | {"PYTHONPATH": folders, "ISTHMUS_CACHE": "off"}
    words = ["unshare", "-rm", "sh", "-c", script, tmp_path, *program]
    refusals = subprocess.run(words, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert refusals
    assert all(line.startswith("FileError") and disk.cause in line for line in refusals.splitlines()), (
        refusals
    )
