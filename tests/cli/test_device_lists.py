"""--device with several names."""

import numpy as np
import pytest
from command import QUERY, box


@pytest.fixture
def names(device):
    """Each device under test with another, as the summary spells them."""
    return {"cpu": "emu:1,emu:2,emu:3"}.get(device, f"{device}:0,cpu")


@pytest.fixture
def scene(isthmus):
    isthmus.write("mesh.obj", box((0, 0, 0), (4, 4, 1)) + box((1, 1, 2), (3, 3, 3)))
    rows = np.random.default_rng(1).integers(-4, 20, (3000, 6)) / 4
    np.save(isthmus.folder / "segments.npy", rows)
    np.save(isthmus.folder / "points.npy", rows[:, :3])
    collars = "".join(f"H{k},{x},{y},5,9,30,-80\n" for k, (x, y) in enumerate(rows[:200, :2]))
    isthmus.write("collars.csv", "hole,x,y,z,length,azimuth,dip\n" + collars)
    return rows


@pytest.mark.parametrize(
    "arguments",
    [
        "intersect mesh.obj segments.npy",
        "intersect mesh.obj segments.npy --mode=all",
        "intersect mesh.obj segments.npy --intervals",
        "inside mesh.obj points.npy",
        "holes mesh.obj --collars collars.csv",
    ],
)
def test_several_devices_give_the_bytes_of_one(isthmus, scene, names, arguments):
    result = isthmus.run(*arguments.split(), "--device", names)
    assert result.stdout == isthmus.run(*arguments.split(), "--device=cpu").stdout
    assert result.stdout.count("\n") > 100 and result.stderr.endswith(f" on {names}\n")


def test_rsi_takes_several_devices(isthmus, scene, names):
    isthmus.write("vertices", np.float32([[0, 0, 1], [4, 0, 1], [0, 4, 1]]).tobytes())
    isthmus.write("triangles", np.int32([0, 1, 2]).tobytes())
    isthmus.write("from", scene[:, :3].astype(np.float32).tobytes())
    isthmus.write("to", scene[:, 3:].astype(np.float32).tobytes())
    arguments = "rsi", "vertices", "triangles", "from", "to"
    isthmus.run(*arguments, "--device=cpu")
    expected = isthmus.files()
    assert any(expected["results_i32"])
    isthmus.write("results_i32", "old")
    assert f"device: {names}\n" in isthmus.run(*arguments, "--device", names).stderr
    assert isthmus.files() == expected


def test_all_runs_on_any_machine(isthmus):
    assert isthmus.run(*QUERY, "--device=all").stdout == isthmus.run(*QUERY).stdout


def test_a_wrong_list_is_refused_with_its_fault(isthmus):
    assert "emu:0 is in the list of devices twice" in isthmus.refusal(*QUERY, "--device=emu,emu:0", status=2)
    assert "unknown device '1'" in isthmus.refusal(*QUERY, "--device=emu:0,1", status=2)
    assert "emu:9 is unavailable" in isthmus.refusal(*QUERY, "--device=cpu,emu:9")
    assert "works on one device, not on 'all'" in isthmus.refusal("demo", "--device=all", status=2)
