"""isthmus-mpi against isthmus. test_team.c has the awkward tables."""

import os
import re
import signal
import subprocess
import time

import local_mpi
import numpy as np
import pytest
from command import HEADER, HIT, QUERY, TRIANGLE, box

BUSY = ("intersect", "mesh.obj", "busy.npy", "--mode=count", "--threads=1", "-o", "hits.csv")


class Ranks:
    def __init__(self, isthmus, launcher):
        self.isthmus, self.launcher = isthmus, launcher

    def start(self, count, *arguments, script='exec "$@"'):
        """`script` is a shell's, which each rank runs with $rank set and the command as its arguments."""
        shell = ["sh", "-c", f"rank={local_mpi.RANK}; {script}", "sh"]
        words = [self.launcher, "-n", str(count), *shell, self.isthmus.build / "isthmus-mpi", *arguments]
        changes = {"env": local_mpi.environment(), "stdin": subprocess.DEVNULL}
        return subprocess.Popen(words, **self.isthmus.settings(changes))

    def run(self, count, *arguments, status=0, **options):
        process = self.start(count, *arguments, **options)
        try:
            out, errors = process.communicate(timeout=120)
        finally:
            process.terminate()
        assert process.returncode == status, errors
        return out, errors

    def refusal(self, *arguments, status=1, **options):
        before = self.isthmus.files()
        out, errors = self.run(2, *arguments, status=status, **options)
        assert not out and self.isthmus.files() == before
        [line] = [line for line in errors.splitlines() if line.startswith("isthmus:")]
        return line


@pytest.fixture
def ranks(isthmus):
    if not (launcher := local_mpi.launcher(isthmus.build)):
        pytest.skip("MPI was not found, so isthmus-mpi was not built")
    return Ranks(isthmus, launcher)


def write_scene(isthmus, count):
    """Two boxes, and segments that are often on their faces. Two of them are not finite."""
    isthmus.write("mesh.obj", "o low\n" + box((0, 0, 0), (4, 4, 1)) + "o high\n" + box((1, 1, 2), (3, 3, 3)))
    rows = np.random.default_rng(count).integers(-4, 20, (count, 6)) / 4
    rows[[count // 2, -1], 0] = np.nan
    np.save(isthmus.folder / "segments.npy", rows.astype(np.float32))
    np.save(isthmus.folder / "points.npy", np.asfortranarray(rows[:, :3]))
    return rows


def without_time_or_device(summary):
    return re.sub(r"[\d.]+ s on \S+", "", summary)


@pytest.mark.parametrize(
    ("count", "arguments", "results"),
    [
        (2, "intersect segments.npy --mode=first", "hits.npy"),
        (2, "intersect segments.csv --mode=all --normals", "hits.csv"),
        (3, "intersect segments.csv --mode=all --open-ends", "hits.vtp"),
        (2, "intersect segments.csv --intervals", "hits.npy"),
        (3, "inside points.npy", "hits.ply"),
    ],
)
def test_ranks_write_the_bytes_and_the_summary_of_one_process(
    isthmus, ranks, device, count, arguments, results
):
    rows = write_scene(isthmus, 9001).tolist()
    lines = (f"hole {k // 7}," + ",".join(map(str, row)) + "\n" for k, row in enumerate(rows))
    isthmus.write("segments.csv", "id," + HEADER + "".join(lines))
    command, *rest = arguments.split()
    alone = isthmus.run(command, "mesh.obj", *rest, "--device=cpu", "-o", results)
    expected = isthmus.files()
    isthmus.write(results, "old")
    out, errors = ranks.run(count, command, "mesh.obj", *rest, "--device", device, "-o", results)
    assert isthmus.files() == expected and not out
    assert without_time_or_device(errors) == without_time_or_device(alone.stderr)
    assert "2 " in errors and "the first is" in errors and f" on {device}" in errors


@pytest.mark.parametrize("count", [1, 3])
def test_standard_output_gets_the_rows_in_order(isthmus, ranks, count):
    write_scene(isthmus, 100_000)
    arguments = "intersect", "mesh.obj", "segments.npy", "--device=cpu"
    assert ranks.run(count, *arguments)[0] == isthmus.run(*arguments).stdout


def test_ranks_may_outnumber_the_rows(isthmus, ranks):
    assert ranks.run(4, *QUERY)[0] == isthmus.run(*QUERY).stdout


@pytest.mark.parametrize("table", ["segments.npy", "segments.csv"])
def test_each_rank_reads_and_writes_only_its_share(isthmus, ranks, table):
    write_scene(isthmus, 800_000)
    isthmus.write("mesh.obj", TRIANGLE)
    isthmus.write("segments.csv", HIT * 800_000)
    script = '"$@" && cat /proc/$$/io >io.$rank'
    ranks.run(2, "intersect", "mesh.obj", table, "--device=cpu", "-o", "hits.npy", script=script)
    files = isthmus.files()
    for rank in range(2):
        counts = dict(re.findall(rb"(\w+): (\d+)", files[f"io.{rank}"]))
        if not int(counts[b"rchar"]):
            pytest.skip("this kernel does not count a process's reads")
        assert 0.45 < int(counts[b"rchar"]) / len(files[table]) < 0.8
        assert 0.45 < int(counts[b"wchar"]) / len(files["hits.npy"]) < 0.8


@pytest.mark.parametrize(
    ("count", "names", "first"),
    [(2, "emu", "emu:0"), (2, "emu:1,emu:2,emu:3", "emu:1,emu:3"), (3, "emu:4,emu:5", "emu:4")],
)
def test_ranks_are_dealt_the_devices_of_a_list(isthmus, ranks, count, names, first):
    out, errors = ranks.run(count, *QUERY, "--device", names)
    assert out == isthmus.run(*QUERY).stdout and errors.endswith(f" on {first}\n")


def test_a_bad_row_in_another_ranks_share_is_named_by_its_line(isthmus, ranks):
    isthmus.write("segments.csv", HEADER + HIT * 30_000 + "1,2,x,1,2,3\n" + HIT * 10)
    isthmus.write("hits.csv", "old")
    line = ranks.refusal(*QUERY, "-o", "hits.csv")
    assert line == isthmus.refusal(*QUERY) and "30002" in line


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("export ISTHMUS_DEVICE=emu:9", "rank 1: ISTHMUS_DEVICE: emu:9 is unavailable"),
        ("cd /", "rank 1: segments.csv: "),
        ("cd stale", "segments.csv: rank 0 finds 44 bytes, but rank 1 finds 31"),
    ],
)
def test_a_rank_that_fails_ends_the_job_with_its_cause(isthmus, ranks, setting, cause):
    (isthmus.folder / "stale").mkdir()
    isthmus.write("stale/segments.csv", HEADER + HIT)
    script = f'if [ $rank = 1 ]; then {setting}; fi; exec "$@"'
    assert cause in ranks.refusal(*QUERY, "-o", "hits.csv", script=script)


def test_what_ranks_cannot_share_is_refused_once(ranks):
    assert "ranks cannot share a pipe" in ranks.refusal("intersect", "mesh.obj", "-", status=2)
    assert "only intersect and inside" in ranks.refusal("demo", status=2)
    assert "unknown option" in ranks.refusal(*QUERY, "--fast", status=2)


def test_ranks_may_differ_only_in_their_device_and_threads(isthmus, ranks):
    script = 'if [ $rank = 1 ]; then {}; fi; exec "$@"'.format
    for change, cause in [
        ('set -- "$@" --mode=any', "other options"),
        ('set -- "$1" --version', "another job"),
    ]:
        assert cause in ranks.refusal(*QUERY, "-o", "hits.csv", status=2, script=script(change))
    out, _ = ranks.run(2, *QUERY, script=script('set -- "$@" --device=emu --threads=1'))
    assert out == isthmus.run(*QUERY).stdout


def test_a_file_cut_inside_a_character_is_blamed_on_no_line(isthmus, ranks):
    isthmus.write("segments.csv", (HEADER + HIT * 1000).encode("utf-16")[:-1])
    message = "isthmus: segments.csv: the file is cut off inside a UTF-16 character"
    assert ranks.refusal(*QUERY) == isthmus.refusal(*QUERY) == message


def test_help_is_printed_once(isthmus, ranks):
    assert ranks.run(2, "intersect", "--help")[0] == isthmus.run("intersect", "--help").stdout


def test_the_help_lists_only_the_commands_that_ranks_share(ranks):
    overview = ranks.run(2, "--help")[0]
    assert overview.startswith("usage: mpirun -n N isthmus-mpi COMMAND")
    assert re.findall(r"^  ([a-z]+) ", overview, re.MULTILINE) == ["intersect", "inside"]


def draft_has_results(process_id):
    folder = f"/proc/{process_id}/fd"
    try:
        paths = [f"{folder}/{name}" for name in os.listdir(folder)]
        return any(
            re.search(r"/#\d+ |\.partial|\.isthmus", os.readlink(each)) and os.stat(each).st_size
            for each in paths
        )
    except FileNotFoundError:
        return False


@pytest.mark.parametrize("victim", [0, 1])
def test_a_rank_that_is_killed_leaves_the_old_results_and_no_draft(isthmus, ranks, victim):
    isthmus.write("mesh.obj", "".join(box((0, 0, z), (4, 4, z + 0.5)) for z in range(100)))
    np.save(isthmus.folder / "busy.npy", np.tile(np.float32([1, 2, -1, 1, 2, 101]), (400_000, 1)))
    isthmus.write("hits.csv", "old")
    record = isthmus.folder / "ids" / str(victim)
    record.parent.mkdir()
    before = isthmus.files()
    with ranks.start(2, *BUSY, "--device=cpu", script='echo $$ >ids/$rank; exec "$@"') as job:
        while not (record.exists() and record.read_text() and draft_has_results(int(record.read_text()))):
            assert job.poll() is None
            time.sleep(0.005)
        os.kill(int(record.read_text()), signal.SIGKILL)
        job.communicate(timeout=120)
    assert job.returncode != 0 and isthmus.files() == before
