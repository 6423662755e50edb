"""The shadow and the volume of an octahedron, from random points on a cluster of two Dask workers.

Usage: python dask_cluster.py

The points are made on the workers, and only the means come back.
"""

import dask
import dask.array as da
from distributed import Client, LocalCluster

import isthmus

CORNERS = [[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]]
FACES = [face for k in range(4) for face in ([k, (k + 1) % 4, 4], [(k + 1) % 4, k, 5])]


def main() -> None:
    mesh = isthmus.Mesh(CORNERS, FACES)  # on "auto", which each worker resolves for itself
    points = da.random.default_rng(1).uniform(-1, 1, (400_000, 3), chunks=(50_000, 3))
    below = points - [0, 0, 3]

    shadow = 4 * mesh.first_hit(below, direction=(0, 0, 1), fields="hit").hit.mean()
    volume = 8 * mesh.contains(points).mean()
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster),
    ):
        shadow, volume = dask.compute(shadow, volume)
    print(f"The shadow's area is {shadow:.1f}, and the volume is {volume:.1f}")

    if volume != 8 * mesh.contains(points.compute()).mean():
        raise SystemExit("one process finds another volume")
    if abs(shadow - 2) > 0.02 or abs(volume - 4 / 3) > 0.02:
        raise SystemExit("they should be 2 and 4/3")


if __name__ == "__main__":
    main()
