"""Results appear whole or not at all."""

import os
import resource
import signal
import stat
import subprocess

import pytest
from command import HEADER, HIT, QUERY

ANY = (*QUERY, "--mode=any")
RESULTS = b"segment,hit\n0,1\n1,0\n"
MANY = HEADER + HIT * 70_000  # their results are more than is held in memory
DESTINATIONS = [[], ["-o", "new.csv"], ["-o", "old.npy"]]


@pytest.fixture(autouse=True)
def _old_results_and_scratch_in_view(isthmus, monkeypatch):
    (isthmus.folder / "old.npy").write_text("old")
    monkeypatch.setenv("TMPDIR", str(isthmus.folder))


def limit_file_size(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("destination", DESTINATIONS)
def test_a_bad_last_row_leaves_nothing(isthmus, destination):
    (isthmus.folder / "segments.csv").write_text(MANY + "1,2,-1,1")
    assert "segments.csv: line 70002: the row is cut off" in isthmus.refusal(*QUERY, *destination)


@pytest.mark.parametrize("destination", DESTINATIONS)
def test_a_bad_or_missing_input_leaves_nothing(isthmus, destination):
    (isthmus.folder / "mesh.obj").write_text("v 0 0 0\nf 1 1 2\n")
    assert "mesh.obj: line 2: the vertex index 2 is out of range" in isthmus.refusal(*QUERY, *destination)
    (isthmus.folder / "segments.csv").unlink()
    assert "segments.csv: cannot open" in isthmus.refusal(*QUERY, *destination)


@pytest.mark.parametrize("destination", DESTINATIONS)
def test_running_out_of_room_is_an_error_and_leaves_nothing(isthmus, destination):
    (isthmus.folder / "segments.csv").write_text(MANY)
    assert "File too large" in isthmus.refusal(*QUERY, *destination, preexec_fn=limit_file_size(100_000))


@pytest.mark.parametrize("destination", DESTINATIONS)
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_nothing(isthmus, destination, ending):
    before = isthmus.files()
    with isthmus.start(
        *("intersect", "mesh.obj", "-", *destination),
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        process.stdin.write(MANY + HIT * 100_000)
        process.stdin.flush()
        process.send_signal(ending)
        assert process.wait() == -ending
        assert process.stdout.read() == ""
    assert isthmus.files() == before


def test_a_redirected_file_that_runs_out_of_room_is_put_back(isthmus):
    with open(isthmus.folder / "old.npy", "a") as file:
        line = isthmus.refusal(*QUERY, stdout=file, preexec_fn=limit_file_size(20))
    assert line == "isthmus: standard output: cannot write: File too large"


@pytest.mark.parametrize("arguments", [QUERY, ("info", "mesh.obj"), ("--version",)])
def test_a_full_or_closed_standard_output_is_an_error(isthmus, arguments):
    with open("/dev/full", "w") as full:
        assert "standard output: cannot write: No space left" in isthmus.refusal(*arguments, stdout=full)
    assert "standard output: cannot write" in isthmus.refusal(*arguments, preexec_fn=lambda: os.close(1))


def test_long_results_reach_standard_output_whole(isthmus):
    (isthmus.folder / "segments.csv").write_text(MANY)
    rows = isthmus.run(*QUERY).stdout.splitlines()
    assert rows[1:] == [f"{i},0,0.25,1,1,2,0,0.25,0.5" for i in range(70_000)]


def test_an_input_is_never_overwritten_under_any_name(isthmus):
    folder = isthmus.folder
    (folder / "soft.csv").symlink_to("mesh.obj")
    (folder / "hard.csv").hardlink_to(folder / "segments.csv")
    for name in ("./segments.csv", "soft.csv", "hard.csv"):
        assert "would overwrite an input" in isthmus.refusal(*QUERY, "-o", name, status=2)
    with open(folder / "segments.csv", "r+") as file:
        assert "would overwrite an input" in isthmus.refusal(*QUERY, stdout=file, status=2)
        piped = ("intersect", "mesh.obj", "-", "-o", "segments.csv")
        assert "would overwrite an input" in isthmus.refusal(*piped, stdin=file, status=2)


def test_a_file_is_replaced_in_one_step_and_keeps_its_permissions(isthmus):
    path = isthmus.folder / "hits.csv"
    path.write_text("old")
    path.chmod(0o640)
    before = isthmus.files()
    with open(path) as reader:
        isthmus.run(*ANY, "-o", "hits.csv")
        assert reader.read() == "old"
    assert isthmus.files() == before | {"hits.csv": RESULTS}
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_link_is_followed_to_a_new_file_that_obeys_the_umask(isthmus):
    (isthmus.folder / "runs").mkdir()
    (isthmus.folder / "runs/latest.csv").symlink_to("7.csv")
    isthmus.run(*ANY, "-o", "runs/latest.csv", umask=0o027)
    assert (isthmus.folder / "runs/7.csv").read_bytes() == RESULTS
    assert stat.S_IMODE((isthmus.folder / "runs/7.csv").stat().st_mode) == 0o640


def test_a_named_pipe_is_written_to_and_not_replaced(isthmus):
    os.mkfifo(isthmus.folder / "pipe")
    with open(os.open(isthmus.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        isthmus.run(*ANY, "-o", "pipe")
        assert pipe.read() == RESULTS


@pytest.mark.parametrize(
    ("path", "reason"), [("absent/hits.csv", "No such file"), ("runs", "Is a directory")]
)
def test_a_place_that_cannot_be_written_is_named(isthmus, path, reason):
    (isthmus.folder / "runs").mkdir()
    assert f"{path}: cannot write: {reason}" in isthmus.refusal(*QUERY, "-o", path)
