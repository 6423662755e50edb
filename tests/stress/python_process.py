"""Programs that test_python_process.py runs. Usage: python_process.py NAME DEVICE"""

import multiprocessing
import sys
import threading
import time

import numpy as np
import pytest

import isthmus

OWN_STATUS = 7
DEVICE = sys.argv[2]


def sheets(count):
    """Triangles at the heights 1, 2, 3 and so on."""
    vertices = np.tile([[0.0, 0, 1], [4, 0, 1], [0, 4, 1]], (count, 1, 1))
    vertices[..., 2] += np.arange(count)[:, None]
    return vertices.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3)


def check_counts(mesh, count):
    crossed = np.arange(count) % 11
    ends = np.column_stack([np.ones(count), np.ones(count), crossed + 0.5])
    assert np.array_equal(mesh.count_hits(ends * [1, 1, 0], ends), crossed)


def keep_doing(work):
    def repeat():
        while True:
            work()

    threading.Thread(target=repeat, daemon=True).start()


def use_everything(device=DEVICE):
    mesh = isthmus.Mesh(*sheets(10), device=device)
    check_counts(mesh, 1000)
    assert mesh.all_hits([[1.0, 1, 0]] * 200, [[1.0, 1, 11]] * 200).offsets[-1] == 2000
    image = isthmus.Image(np.ones((8, 8, 8)), preferred_device=device)
    isthmus.operations.scale(image, 2, out=image)
    assert np.allclose(image.project([[1.5, 1.5, -1]] * 200, [[1.5, 1.5, 9]] * 200), 16)
    return mesh, image


# Forks

inherited = {}


def work_in_a_child(_):
    mesh, image = inherited["mesh"], inherited["image"]
    with pytest.raises(isthmus.UnavailableError, match="forked child"):
        isthmus.Stream(DEVICE)
    with pytest.raises(isthmus.UnavailableError, match="forked child"):
        image.view(DEVICE)
    mesh.preferred_device = DEVICE
    assert mesh.location.device == isthmus.Device("cpu")
    check_counts(mesh, 1000)
    assert np.array_equal(image, np.full((8, 8, 8), 2))
    use_everything("cpu")
    return "answered"


def fork():
    inherited["mesh"], inherited["image"] = use_everything()
    np.asarray(inherited["image"])
    keep_doing(use_everything)
    keep_doing(lambda: check_counts(inherited["mesh"], 1000))
    keep_doing(lambda: isthmus.operations.sum(inherited["image"]))
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        assert pool.map_async(work_in_a_child, range(6), 1).get(timeout=120) == ["answered"] * 6
    use_everything()


def fork_beside_a_first_use():
    """Another thread is in the midst of computing a cached property."""
    is_inside = threading.Event()

    class Stuck:
        def partition(self, _):
            is_inside.set()
            threading.Event().wait()

    stuck, fresh = object.__new__(isthmus.Device), object.__new__(isthmus.Device)
    stuck._name, fresh._name = Stuck(), "emu:3"
    keep_doing(lambda: stuck.index)
    is_inside.wait()
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(fresh.index), daemon=True)
    child.start()
    child.join(timeout=120)
    assert child.exitcode == 3


# Exits


def exit_with_work_queued():
    mesh, image = use_everything()
    stream = isthmus.Stream(DEVICE)
    for _ in range(100):
        isthmus.operations.scale(image, 1, out=image, stream=stream)
    cycle = [mesh, image, stream, image.view(DEVICE), image.__dlpack__(), np.asarray(image)]
    cycle.append(cycle)
    inherited["cycle"] = cycle


class Slow:
    """Keeps the interpreter in the midst of its end, during which a thread that asks for it is stopped."""

    def __del__(self, sleep=time.sleep):
        sleep(0.3)


def exit_beside_daemons():
    mesh, _ = use_everything()
    keep_doing(use_everything)
    keep_doing(lambda: check_counts(mesh, 100_000))
    # Each of these calls is long, and shares its work among the library's threads.
    vertices, starts, ends = np.random.default_rng(0).random((3, 300_000, 3))
    tangle = isthmus.Mesh(vertices[:9000], sheets(3000)[1], device="cpu")
    image = isthmus.Image(np.ones((100, 100, 100)))
    for _ in range(2):
        keep_doing(lambda: tangle.count_hits(starts, ends, threads=4))
        keep_doing(lambda: tangle.all_hits(starts, ends, threads=4))
        keep_doing(lambda: image.project(100 * starts, 100 * ends, threads=4))
    time.sleep(0.2)
    sys.slow = Slow()


# Limits


def exhaust():
    """Under a limit of 1 MiB, ever less of which is free."""
    default = isthmus.Resource.default(DEVICE)
    refusals = []
    for room in (2**k for k in range(19, 7, -1)):
        ballast = default.empty(2**20 - room, "u1")
        try:
            use_everything()
        except isthmus.OutOfMemoryError as error:
            refusals.append(str(error))
        del ballast
        default.trim(2**40)
        assert default.stats().live_bytes == 0
    assert refusals
    assert all("would pass its maximum" in message for message in refusals), refusals
    use_everything()


globals()[sys.argv[1]]()
sys.exit(OWN_STATUS)
