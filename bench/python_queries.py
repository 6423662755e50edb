"""Time segment queries from Python: on a GPU against their targets, or on the CPU against trimesh."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module, metadata
from pathlib import Path
from statistics import median
from time import perf_counter, thread_time
from typing import Any

import numpy as np
from reporting import report_target, require
from workloads import TERRAIN_HITS, TERRAIN_SEGMENTS, Array, Workload, read_workload

import isthmus
from isthmus import _core
from isthmus._mesh import Mode
from isthmus.compat import PyCudaRSI

RUNS, DEVICE_RUNS, PEER_RUNS = 15, 201, 3
PEER_RAYS = 1_000_000
PEER_DISAGREEMENT = 1e-3  # trimesh is not exact
NUMPY_LIMIT, OVERHEAD_LIMIT, COMPAT_LIMIT, COMPAT_GOAL = 15, 0.1, 100, 25  # ms


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """Milliseconds, and the result."""
    start = perf_counter()
    result = call()
    return 1e3 * (perf_counter() - start), result


def summarise(what: str, times: list[float]) -> float:
    """The first call, which fills the pools, is left out of the median."""
    middle = median(times[1:])
    print(f"  {what:32} {middle:8.3f} ms; best {min(times):.3f}, first {times[0]:.3f}")
    return middle


# On a GPU


def time_numpy(mesh: isthmus.Mesh, load: Workload, expected: Array) -> float:
    times = []
    for _ in range(1 + RUNS):
        milliseconds, hits = timed(partial(mesh.intersects, load.starts, load.ends))
        require(np.array_equal(hits, expected), "the answers from NumPy arrays differ from the CPU's")
        times.append(milliseconds)
    return summarise("intersects, NumPy", times)


def time_overhead(mesh: isthmus.Mesh, load: Workload, expected: Array, device: isthmus.Device) -> float:
    """Against ist_mesh_intersect on the same arrays, with its arguments and its output made beforehand."""
    memory = isthmus.Resource.default(device)
    cupy = import_module("cupy") if device.backend == "cuda" else None
    if cupy:
        cupy.cuda.Device(device.index).use()
    upload, download = (cupy.asarray, cupy.asnumpy) if cupy else (memory.array, np.asarray)
    starts, ends, bare_hits = upload(load.starts), upload(load.ends), memory.empty(len(expected), np.bool_)
    _inputs, query = mesh._segments(starts, ends, None, False, None, None)
    bare_call = partial(_core.mesh_intersect, query, int(Mode.ANY), {"hit": bare_hits.address})
    bare, whole = [], []
    for _ in range(1 + (DEVICE_RUNS if cupy else RUNS)):
        bare.append(timed(bare_call)[0])
        whole.append(timed(partial(mesh.intersects, starts, ends))[0])  # which frees the result too
    for hits in (np.asarray(bare_hits), download(mesh.intersects(starts, ends))):
        require(np.array_equal(hits, expected), "the answers from device arrays differ from the CPU's")
    return summarise(f"intersects, {'CuPy' if cupy else 'views'}", whole) - summarise("the C call", bare)


def time_compat(load: Workload, expected: Array, device: isthmus.Device, mode: str) -> float:
    """No segment of the terrain has two contacts."""
    wanted = np.flatnonzero(expected) if mode == "barycentric" else expected.astype(np.int32)
    times, phases = [], []
    with PyCudaRSI({"QUIET": True}, device=device) as rsi:
        for _ in range(1 + RUNS):
            milliseconds, results = timed(partial(rsi.test, *load, {"mode": mode}))
            found = results[0] if mode == "barycentric" else results
            require(np.array_equal(found, wanted), f"the answers in the mode {mode} differ from the CPU's")
            del results, found
            times.append(milliseconds)
            phases.append({name: 1e3 * seconds for name, seconds in rsi.timings.items()})
            phases[-1]["rest"] = milliseconds - sum(phases[-1].values())
    middle = summarise(f"PyCudaRSI.test, {mode}", times)
    print(
        "      " + ", ".join(f"{name} {median(each[name] for each in phases[1:]):.2f}" for name in phases[0])
    )
    return middle


def bench_gpu(folder: Path, device: isthmus.Device, segments: int) -> bool:
    load = read_workload(folder / "terrain", segments)
    expected = isthmus.Mesh(load.vertices, load.triangles, "cpu").intersects(load.starts, load.ends)
    hits, is_whole = np.count_nonzero(expected), len(expected) == TERRAIN_SEGMENTS
    require(hits == TERRAIN_HITS or not is_whole, f"{hits} segments have a contact, and not {TERRAIN_HITS}")
    print(f"{device.model}, medians of whole calls; the answers are compared with the CPU's")
    print(f"\nterrain: {hits} of {len(expected)} segments have a contact")
    mesh = isthmus.Mesh(load.vertices, load.triangles, device)
    require(mesh.location.device is device, f"the mesh is on {mesh.location}")
    from_numpy = time_numpy(mesh, load, expected)
    modes = {
        mode: time_compat(load, expected, device, mode)
        for mode in ("boolean", "barycentric", "intercept_count")
    }
    overhead = time_overhead(mesh, load, expected, device)

    print(f"\nTargets in ms, which hold for {TERRAIN_SEGMENTS} segments on an H100 or H200:")
    met = report_target("intersects, from NumPy to NumPy", from_numpy, True, NUMPY_LIMIT)
    met &= report_target("intersects on device arrays, less the C call", overhead, True, OVERHEAD_LIMIT)
    for mode, figure in modes.items():
        met &= report_target(f"PyCudaRSI.test, {mode}", figure, True, COMPAT_LIMIT)
        print(f"       its goal of {COMPAT_GOAL} is {'reached' if figure <= COMPAT_GOAL else 'not reached'}")
    return met or not (is_whole and any(model in device.model for model in ("H100", "H200")))


# On the CPU


def wall_and_processor_time(call: Callable[[], Any]) -> tuple[float, float]:
    """The second is the calling thread's, which other work on the machine changes little."""
    start = thread_time()
    wall = timed(call)[0]
    return wall, 1e3 * (thread_time() - start)


def race_trimesh(name: str, load: Workload, peer: Any) -> dict[str, float]:
    """Gives how many times as fast isthmus is. trimesh has no segments, so both get rays."""
    mesh, starts, directions = isthmus.Mesh(*load[:2], "cpu"), load.starts, load.ends - load.starts
    races: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
        "any": (mesh.intersects, peer.intersects_any),
        "first": (partial(mesh.first_hit, fields="triangle"), peer.intersects_first),
        "all": (partial(mesh.all_hits, fields=("triangle", "point")), peer.intersects_location),
    }
    peer.intersects_location(starts[:1], directions[:1])  # builds its tree
    print(f"\n{name}: {len(starts)} rays")
    ratios = {}
    for mode, (ours, theirs) in races.items():
        our_call, their_call = (
            partial(ours, starts, direction=directions),
            partial(theirs, starts, directions),
        )
        calls = [partial(our_call, threads=1), our_call, their_call]
        runs = [[wall_and_processor_time(call) for call in calls] for _ in range(PEER_RUNS)]
        (_, one_thread), (wall, _), (their_wall, their_thread) = np.min(runs, axis=0)
        differing = count_differing(mode, our_call(), their_call(), len(starts))
        print(
            f"  {mode:5}  one thread's time {one_thread:6.1f} ms, trimesh {their_thread:6.1f};"
            f"  wall time {wall:6.1f} ms, trimesh {their_wall:6.1f};  {differing} answers differ"
        )
        require(differing <= PEER_DISAGREEMENT * len(starts), "trimesh gives other answers")
        ratios[f"{name} {mode}, one thread"] = their_thread / one_thread
        ratios[f"{name} {mode}, wall time"] = their_wall / wall
    return ratios


def count_differing(mode: str, ours: Any, theirs: Any, rays: int) -> int:
    if mode == "all":
        ours, theirs = np.diff(ours.offsets), np.bincount(theirs[1], minlength=rays)
    return int(np.count_nonzero((ours.triangle if mode == "first" else ours) != theirs))


def bench_cpu(folder: Path, rays: int) -> bool:
    try:
        versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("trimesh", "embreex"))
        trimesh = import_module("trimesh")
        intersector = import_module("trimesh.ray.ray_pyembree").RayMeshIntersector
    except ImportError as error:
        print(f"The comparison with trimesh and embreex is skipped: {error}")
        return True
    print(f"{isthmus.Device('cpu').compute_units} threads, {versions}; best of {PEER_RUNS}, in turn")
    ratios: dict[str, float] = {}
    for name in ("terrain", "bunny"):
        load = read_workload(folder / name, rays)
        ratios |= race_trimesh(name, load, intersector(trimesh.Trimesh(*load[:2], process=False)))
    print("\nTimes as fast as trimesh:")
    verdicts = [report_target(what, ratio, False, 1) for what, ratio in ratios.items()]
    return all(verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", type=Path, help="the folder that holds terrain/, and for the CPU bunny/")
    parser.add_argument("--device", default="cuda", help="cpu runs the comparison with trimesh")
    parser.add_argument("--segments", type=int, help="take only this many of each workload")
    options = parser.parse_args()
    try:
        device = isthmus.Device(options.device)
        if device.backend == "cpu":
            met = bench_cpu(options.workloads, options.segments or PEER_RAYS)
        else:
            met = bench_gpu(options.workloads, device, options.segments or TERRAIN_SEGMENTS)
    except (isthmus.Error, ModuleNotFoundError) as error:
        sys.exit(f"bench: {error}")
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
