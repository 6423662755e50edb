"""The command, and inputs for each of its queries."""

import os
import subprocess

import numpy as np
import pytest

ROWS = 3000


def pytest_generate_tests(metafunc):
    if "accelerator" in metafunc.fixturenames:
        names = metafunc.config.getoption("devices").split(",")
        metafunc.parametrize("accelerator", [name for name in names if name != "cpu"])


@pytest.fixture(scope="session")
def inputs(build, tmp_path_factory):
    """A folder with a cube, many loose triangles, tables for each query, and a trace."""
    from python.doubles import (
        cube,
    )  # it imports the package, which is not yet on the path when this is loaded

    folder = tmp_path_factory.mktemp("inputs")
    points = np.random.default_rng(0).uniform(0.1, 0.9, (ROWS, 3))
    ends = points + np.array([0, 0, 1])
    for name, (vertices, triangles) in {"cube": cube(), "loose": (points, np.arange(ROWS))}.items():
        lines = [f"v {x} {y} {z}" for x, y, z in vertices]
        lines += [f"f {a} {b} {c}" for a, b, c in triangles.reshape(-1, 3) + 1]
        (folder / f"{name}.obj").write_text("\n".join(lines) + "\n")
    np.save(folder / "points.npy", points)
    np.save(folder / "segments.npy", np.hstack([points, ends]))
    np.save(folder / "many.npy", np.tile(np.hstack([points, ends]), (10, 1)))
    collars = [f"H{k},{x},{y},2,3,0,90\n" for k, (x, y, _) in enumerate(points[:300])]
    (folder / "collars.csv").write_text("hole,x,y,z,length,azimuth,dip\n" + "".join(collars))
    for name, rows in zip(["vertices", "triangles", "from", "to"], [*cube(), points, ends], strict=True):
        rows.astype("i4" if name == "triangles" else "f4").tofile(folder / name)
    query = [build / "isthmus", "intersect", "cube.obj", "segments.npy", "--device=emu"]
    environment = os.environ | {"ISTHMUS_TRACE": "run.trace"}
    subprocess.run(query, cwd=folder, env=environment, capture_output=True, check=True)
    return folder


@pytest.fixture
def command(build, inputs):
    def run(line, **options):
        """Each @ stands for the folder of inputs."""
        words = [word.replace("@", f"{inputs}/") for word in line.split()]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.run([build / "isthmus", *words], errors="replace", timeout=300, **streams)

    return run
