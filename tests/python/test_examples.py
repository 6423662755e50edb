"""Runs examples/python. Each example checks its own result."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import isthmus

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"


def run(name, *arguments, status=0, **environment):
    paths = [str(Path(isthmus.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    result = subprocess.run(
        [sys.executable, EXAMPLES / f"{name}.py", *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)} | environment,
        capture_output=True,
        text=True,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def need(package):
    if not find_spec(package):
        pytest.skip(f"{package} is not installed")


def test_the_viewshed_is_checked_and_drawn(tmp_path):
    need("matplotlib")
    assert "500 sight lines agree" in run("viewshed", tmp_path / "viewshed.png")
    assert (tmp_path / "viewshed.png").read_bytes().startswith(b"\x89PNG")


def test_drill_holes_find_the_dip_of_a_fault():
    need("pandas")
    assert "9 of 12 holes cross the surface\nThe fault dips at 35.00 degrees" in run("drill_holes")


def test_drill_holes_come_from_files(tmp_path):
    need("pandas")
    (tmp_path / "mesh.obj").write_text("v -9 -9 -5\nv 9 -9 -5\nv 0 9 -5\nf 1 2 3\n")
    (tmp_path / "collars.csv").write_text("hole,x,y,z,length\n007,0,0,1.25,10\n7,0,0,0,1\n")
    (tmp_path / "surveys.csv").write_text("hole,depth,azimuth,dip\n007,0,0,90\n7,0,0,90\n")
    output = run("drill_holes", *(tmp_path / name for name in ("mesh.obj", "collars.csv", "surveys.csv")))
    assert output.splitlines()[1].split()[:2] == ["007", "6.25"]
    assert "1 of 2 holes" in output


def test_a_dask_cluster_measures_an_octahedron():
    need("distributed")
    assert "area is 2.0, and the volume is 1.3" in run("dask_cluster")


def test_a_shadow_is_found_with_no_gpu():
    found = run("cupy_shadow", CUDA_VISIBLE_DEVICES="")
    assert f"{257**2} of {513**2} points are shaded, in arrays of numpy" in found


def need_cuda(request, library):
    if "cuda" not in request.config.getoption("devices"):
        pytest.skip("--devices does not name cuda")
    need(library)


def test_a_shadow_stays_on_cuda(request):
    need_cuda(request, "cupy")
    assert f"{257**2} of {513**2} points are shaded, in arrays of cupy" in run("cupy_shadow")


@pytest.mark.parametrize("library", ["cupy", "numba"])
def test_a_kernel_changes_an_image_in_place_on_cuda(library, request):
    need_cuda(request, library)
    assert "with NumPy" in run(f"{library}_kernel")


@pytest.mark.parametrize("library", ["cupy", "numba"])
def test_a_kernel_says_that_it_needs_a_gpu(library):
    assert "needs a GPU" in run(f"{library}_kernel", status=77, CUDA_VISIBLE_DEVICES="")
