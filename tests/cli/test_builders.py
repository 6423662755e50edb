"""--builder, and the threads that make a mesh."""

import json
import os

import numpy as np
import pytest
from command import box


@pytest.fixture(autouse=True)
def scene(isthmus):
    """It is too large to count as tiny."""
    isthmus.write("mesh.obj", "".join(box((k, 0, 0), (k + 0.5, 4, 1 + k % 3)) for k in range(50)))
    rows = np.random.default_rng(1).integers(0, 16, (300, 6)) / 4
    np.save(isthmus.folder / "segments.npy", rows)
    np.save(isthmus.folder / "points.npy", rows[:, :3])
    isthmus.write("collars.csv", "hole,x,y,z,length,azimuth,dip\nH,1.25,1,5,9,0,-80\n")


@pytest.mark.parametrize(
    "arguments",
    [
        "intersect mesh.obj segments.npy --mode=all",
        "inside mesh.obj points.npy --close-gaps",
        "holes mesh.obj --collars collars.csv",
    ],
)
def test_every_builder_gives_the_same_bytes(isthmus, device, arguments):
    words = *arguments.split(), "--device", device, "--builder"
    (output,) = {isthmus.run(*words, builder).stdout for builder in ("auto", "sah", "radix")}
    assert output.count("\n") > 2


@pytest.mark.parametrize(("asked", "used"), [("auto", "sah"), ("sah", "sah"), ("radix", "radix")])
def test_the_tree_names_its_builder(isthmus, device, asked, used):
    output = isthmus.run("tree", "mesh.obj", "--json", "--close-gaps", "--device", device, "--builder", asked)
    assert json.loads(output.stdout).items() >= {"builder": used, "refitted": False, "faults": 0}.items()


def test_an_unknown_builder_is_bad_usage(isthmus):
    assert "--builder must be" in isthmus.run("rsi", "--builder", "quick", status=2).stderr


def test_one_thread_suffices_for_a_large_mesh_with_caps(isthmus):
    """The results outgrow the pipe, so the command is still there to be counted."""
    isthmus.write("mesh.obj", "".join(box((k, 0, 0), (k + 0.5, 4, 1), faces=5) for k in range(5000)))
    np.save(isthmus.folder / "points.npy", np.zeros((50_000, 3)))
    words = "inside", "mesh.obj", "points.npy", "--close-gaps", "--device=cpu", "--threads=1"
    with isthmus.start(*words) as process:
        assert process.stdout.readline()
        threads = os.listdir(f"/proc/{process.pid}/task")
        process.communicate()
    assert len(threads) == 1 and process.returncode == 0
