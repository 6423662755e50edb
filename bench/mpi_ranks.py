"""Time isthmus-mpi on the terrain's segments in a file, and measure the memory of its ranks."""

import argparse
import filecmp
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import local_mpi
import numpy as np
from reporting import report_target, require
from workloads import TERRAIN_HITS, TERRAIN_SEGMENTS, read_workload

RUNS = 3
LONG_REPEATS = 5  # of the segments, in the longer file
LEAST_SPEEDUP, MOST_GROWTH = 1.7, 1.05
MIB = 2**20

# Each rank runs under this, which keeps the launcher's descriptors open for it.
WATCHER = """
import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
_, status, usage = os.wait4(child, 0)
os.write(2, b"peak %d\\n" % (usage.ru_maxrss * 1024))
sys.exit(status != 0)
"""


class Run(NamedTuple):
    seconds: float
    peak_bytes: int  # of the largest rank


@dataclass
class Bench:
    launcher: str
    command: Path
    folder: Path

    def run(self, ranks: int, repeats: int, *options: str) -> Run:
        """The time is the launcher's, from its start to its end."""
        results = self.folder / f"hits-{ranks}.npy"
        results.unlink(missing_ok=True)
        words = [self.launcher, "-n", str(ranks), sys.executable, "-S", "-c", WATCHER, str(self.command)]
        words += ["intersect", "terrain.obj", f"segments-{repeats}.npy", "-o", results.name, *options]
        start = perf_counter()
        done = subprocess.run(
            words, cwd=self.folder, env=local_mpi.environment(), capture_output=True, text=True
        )
        seconds = perf_counter() - start
        summary = f"{repeats * TERRAIN_SEGMENTS} segments, {repeats * TERRAIN_HITS} with a contact"
        require(done.returncode == 0 and summary in done.stderr, f"isthmus-mpi said: {done.stderr}")
        return Run(seconds, max(map(int, re.findall(r"peak (\d+)", done.stderr))))

    def compare(self, counts: list[int], repeats: int, runs: int, *options: str) -> list[Run]:
        """The best run for each number of ranks. They take turns, and must write the same bytes."""
        turns = [[self.run(ranks, repeats, *options) for ranks in counts] for _ in range(runs)]
        best = [min(each) for each in zip(*turns, strict=True)]
        print(f"{repeats * TERRAIN_SEGMENTS} segments, {' '.join(options)}")
        for ranks, run in zip(counts, best, strict=True):
            rate, mib = 1e-6 * repeats * TERRAIN_SEGMENTS / run.seconds, run.peak_bytes / MIB
            print(f"  {ranks:2} ranks {run.seconds:7.2f} s, {rate:6.1f} million a second, {mib:.0f} MiB each")
        first, *others = (self.folder / f"hits-{ranks}.npy" for ranks in counts)
        for other in others:
            require(filecmp.cmp(first, other, shallow=False), f"{other.name} differs from {first.name}")
            other.unlink()
        return best


def write_inputs(workloads: Path, folder: Path) -> None:
    load = read_workload(workloads / "terrain", TERRAIN_SEGMENTS)
    with open(folder / "terrain.obj", "w") as mesh:
        np.savetxt(mesh, load.vertices, "v %.17g %.17g %.17g")
        np.savetxt(mesh, load.triangles + 1, "f %d %d %d")
    rows = np.hstack([load.starts, load.ends])
    for repeats in (1, LONG_REPEATS):
        np.save(folder / f"segments-{repeats}.npy", np.tile(rows, (repeats, 1)))


def measure(bench: Bench, device: str) -> bool:
    cores = len(os.sched_getaffinity(0))
    on_a_core = "--mode=count", "--device=cpu", "--threads=1"
    short = bench.compare([2], 1, 1, *on_a_core)[0]
    one, two = bench.compare([1, 2], LONG_REPEATS, RUNS, *on_a_core)
    if more := [ranks for ranks in (4, 8, 16) if ranks <= cores]:
        bench.compare(more, LONG_REPEATS, 1, *on_a_core)
    if device != "cpu":
        bench.compare([1, 2, 4], LONG_REPEATS, 1, "--mode=count", f"--device={device}")
    growth = two.peak_bytes / short.peak_bytes
    is_flat = report_target(
        f"a rank's memory, for {LONG_REPEATS} times the segments", growth, True, MOST_GROWTH
    )
    return (
        report_target("two ranks' rate over one's", one.seconds / two.seconds, False, LEAST_SPEEDUP)
        and is_flat
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder; it needs room for 5 GB")
    parser.add_argument("workloads", type=Path)
    parser.add_argument("--device", default="cuda", help="cpu leaves the GPU out")
    options = parser.parse_args()
    build = options.build.resolve()
    if not (launcher := local_mpi.launcher(build)):
        print("Skipped: MPI was not found, so isthmus-mpi was not built")
        return
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=build) as folder:
        write_inputs(options.workloads, Path(folder))
        is_met = measure(Bench(launcher, build / "isthmus-mpi", Path(folder)), options.device)
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
