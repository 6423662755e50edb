"""built_in_kernels.py DEVICE

Runs the installed package's own kernels on a device, and compares each result with the CPU's. It fails if
that loads a library of the CUDA toolkit. It needs only NumPy.
"""

import re
import sys
from pathlib import Path

import numpy as np

import isthmus
from isthmus import operations

TOOLKIT = re.compile(r"\S*lib(?:nvrtc|nvJitLink|cudart|nvvm)\S*")
SIDE, SEGMENTS = 24, 20_000


def terrain(random):
    y, x = np.mgrid[:SIDE, :SIDE]
    vertices = np.stack([x, y, random.integers(0, 4, x.shape)], axis=-1).reshape(-1, 3)
    corner = (y * SIDE + x)[:-1, :-1].reshape(-1, 1)
    triangles = np.concatenate([np.add(corner, (0, 1, SIDE)), np.add(corner, (1, SIDE + 1, SIDE))])
    return vertices, triangles.astype("i4")


def segments(random, dtype):
    """Half have whole coordinates. Those meet edges and vertices, and so reach the later stages."""
    ends = random.uniform(0, (SIDE, SIDE, 4), (2, SEGMENTS, 3))
    ends[:, ::2] = ends[:, ::2].round()
    return ends.astype(dtype)


def queries(device, random):
    vertices, triangles = terrain(random)
    memory = isthmus.Resource.default(device)
    for dtype, builder in ("f4", "sah"), ("f8", "radix"):
        mesh = isthmus.Mesh(memory.array(vertices.astype(dtype)), triangles, device, builder=builder)
        start, end = segments(random, dtype)
        first, every = mesh.first_hit(start, end), mesh.all_hits(start, end)
        assert 0 < first.hit.sum() < SEGMENTS and mesh.location.device == isthmus.Device(device)
        yield from (mesh.intersects(start, end), mesh.count_hits(start, end), first.triangle, first.t)
        yield from (every.offsets, every.triangle, every.point)


def solids(device, random):
    corners = [[0, 0, 0], [4, 0, 0], [0, 4, 0], [0, 0, 4]]
    mesh = isthmus.Mesh(corners, [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]], device)
    yield mesh.locate(random.integers(-2, 10, (SEGMENTS, 3)) / 2)


def voxels(device, random):
    image = isthmus.Image(random.integers(0, 9, (4, SIDE, SIDE)).astype("f8"), preferred_device=device)
    start, end = segments(random, "f8")
    crossings = image.traverse(start, end)
    yield from (crossings.offsets, crossings.voxel, crossings.length, image.project(start, end))
    # Whole lengths make the sums exact in any order.
    image.back_project(2.0, start * (1, 1, 0), start * (1, 1, 0) + (0, 0, 4))
    assert image.location.device == isthmus.Device(device)
    yield image


def arrays(device, random):
    values = isthmus.Array(random.integers(0, 99, 100_000).astype("f4"), preferred_device=device)
    operations.multiply(values, values, out=values)
    yield from (values, operations.sum(values), operations.max(values))
    rows = np.zeros(1000, [("mass", "f8"), ("cell", "i8")])
    rows["cell"] = random.integers(0, 99, len(rows))
    table = isthmus.Table(rows, preferred_device=device)
    operations.fill(1.5, out=table["mass"])
    yield table[:]


def main(device):
    print(f"{Path(isthmus.__file__).parent} on {isthmus.Device(device).model}")
    for work in queries, solids, voxels, arrays:
        expected, found = (
            [np.array(result) for result in work(name, np.random.default_rng(0))] for name in ("cpu", device)
        )
        for index, pair in enumerate(zip(found, expected, strict=True)):
            np.testing.assert_array_equal(*pair, f"{work.__name__}, result {index}")
        print(f"{work.__name__}: {len(found)} of {len(expected)} results equal the CPU's")
    if loaded := set(TOOLKIT.findall(Path("/proc/self/maps").read_text())):
        sys.exit(f"the toolkit was used: {', '.join(loaded)}")


if __name__ == "__main__":
    main(sys.argv[1])
