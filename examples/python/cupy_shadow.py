"""Finds the shadow of a roof, with arrays that never leave the GPU. Without CuPy or a GPU it uses NumPy."""

import numpy as np

import isthmus

try:
    DEVICE = isthmus.Device("cuda")
    import cupy as xp

    isthmus.set_cupy_allocator()  # CuPy and the queries now share one pool
except (isthmus.UnavailableError, ImportError):
    DEVICE, xp = isthmus.Device("cpu"), np

LAMP = (0, 0, 4)


def main() -> None:
    corners = [(-1, -1, 2), (1, -1, 2), (1, 1, 2), (-1, 1, 2)]
    roof = isthmus.Mesh(corners, [(0, 1, 2), (0, 2, 3)], device=DEVICE)
    x, y = xp.meshgrid(xp.arange(-256, 257) / 64, xp.arange(-256, 257) / 64)
    ground = xp.stack([x, y, xp.zeros_like(x)], axis=-1)

    # One start serves every end. The results are arrays of the same library, in the ground's shape.
    shaded = roof.intersects(LAMP, ground)
    hits = roof.first_hit(LAMP, ground[shaded], fields=["point"])

    # The roof is half way down, so its shadow is twice as wide. Exact answers include the very edge.
    if not xp.array_equal(shaded, xp.maximum(abs(x), abs(y)) <= 2):
        raise SystemExit("the shadow is no square")
    if not xp.allclose(hits.point, (ground[shaded] + xp.asarray(LAMP)) / 2):
        raise SystemExit("the light does not stop half way")
    print(f"{int(shaded.sum())} of {shaded.size} points are shaded, in arrays of {type(shaded).__module__}")


if __name__ == "__main__":
    main()
