"""A Numba kernel puts a ball into an image, in place on the GPU."""

import math
import sys
from typing import Any

import numpy as np

import isthmus

try:
    GPU = isthmus.Device("cuda")
    from numba import cuda
except (isthmus.UnavailableError, ImportError) as error:
    print(f"This example needs a GPU and Numba: {error}", file=sys.stderr)
    sys.exit(77)

vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 needs it, and NumPy 2.5 dropped it

RADIUS = 20.0
BLOCK = (16, 4, 2)  # threads along x, y and z


@cuda.jit
def add_ball(voxels: Any, origin: Any, spacing: Any, radius: float) -> None:
    """Adds 1 where a voxel's centre lies within the radius of (0, 0, 0). The voxels are indexed z, y, x."""
    i, j, k = cuda.grid(3)
    if k < voxels.shape[0] and j < voxels.shape[1] and i < voxels.shape[2]:
        x = origin[0] + (i + 0.5) * spacing[0]
        y = origin[1] + (j + 0.5) * spacing[1]
        z = origin[2] + (k + 0.5) * spacing[2]
        if x * x + y * y + z * z < radius * radius:
            voxels[k, j, i] += 1


def paint(image: isthmus.Image) -> None:
    """The export ends with its last holder, when this returns."""
    voxels = cuda.as_cuda_array(image.view(GPU, writable=True))
    blocks = tuple(math.ceil(size / threads) for size, threads in zip(image.shape[::-1], BLOCK, strict=True))
    add_ball[blocks, BLOCK](voxels, image.origin, image.spacing, RADIUS)


def main() -> None:
    image = isthmus.Image.zeros(
        (32, 48, 64), "float32", spacing=(1, 1, 2), origin=(-32, -24, -32), preferred_device=GPU
    )
    paint(image)
    print(image)

    # isthmus sees what the kernel wrote: a line through the middle has the ball's diameter in it.
    np.testing.assert_allclose(image.project([[-32, 0.5, 1]], [[32, 0.5, 1]]), 2 * RADIUS)
    z, y, x = np.ogrid[-31:32:2, -23.5:24, -31.5:32]
    np.testing.assert_array_equal(np.asarray(image), x * x + y * y + z * z < RADIUS**2)
    print("The ball agrees with NumPy")


if __name__ == "__main__":
    main()
