"""Lazy queries on a cluster of two worker processes, against the answers of this one."""

import gc
import os
import signal
import time

import numpy as np
import pytest

import isthmus

from .doubles import cube
from .lazy_scenes import (
    POINT_QUERIES,
    REASON,
    SEGMENT_QUERIES,
    assert_same,
    counts,
    da,
    dask,
    make_image,
    parcels,
    random_points,
    read_counts,
    start_counting,
)

distributed = pytest.importorskip("distributed", reason=REASON)

LOOPBACK = "127.0.0.1"
CHUNK = 50


@pytest.fixture(scope="module")
def client():
    """The workers' "auto" is emu, which it never is here unless ISTHMUS_DEVICE says so."""
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            env={"ISTHMUS_DEVICE": "emu"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def on_each(client, function):
    return list(client.run(function).values())


@pytest.fixture
def in_turn(client):
    """The two workers must take the chunks in turn, where the scheduler might give one of them all."""
    workers = list(client.nthreads())
    with (
        dask.config.set({"optimization.fuse.active": False}),  # fusion would drop the annotations
        dask.annotate(workers=lambda key: [workers[sum(key[1:2]) % 2 if isinstance(key, tuple) else 0]]),
    ):
        yield


def chunked(points):
    return da.from_array(points, (CHUNK, 3))


def test_the_cluster_listens_on_loopback_only(client):
    psutil = pytest.importorskip("psutil")
    processes = [psutil.Process(pid) for pid in [os.getpid(), *on_each(client, os.getpid)]]
    sockets = [each for process in processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {LOOPBACK}


def test_every_query_equals_that_of_one_process(client, in_turn, device):
    mesh, image = isthmus.Mesh(*cube(), device), make_image(device)
    start, end = random_points(1, 4 * CHUNK), random_points(2, 4 * CHUNK)
    lazy = chunked(start), da.from_array(end, (2 * CHUNK, 3))
    of_segments = [getattr(mesh, name) for name in SEGMENT_QUERIES] + [image.project, image.traverse]
    of_points = [getattr(mesh, name) for name in POINT_QUERIES]

    def answers(start, end):
        return [query(start, end) for query in of_segments] + [query(start) for query in of_points]

    for found, expected in zip(dask.compute(*answers(*lazy)), answers(start, end), strict=True):
        assert_same(found, expected)
    summed = image.back_project(2, *lazy)
    image.back_project(2, start, end)
    np.testing.assert_allclose(summed.compute(), image, rtol=1e-12)


def test_the_client_computes_and_persists_compound_results(client):
    mesh, start = isthmus.Mesh(*cube(), "cpu"), random_points(1, 2 * CHUNK)
    for query in mesh.first_hit, mesh.all_hits:
        lazy, expected = query(chunked(start), (0, 0, 0)), query(start, (0, 0, 0))
        assert_same(client.compute(lazy).result(), expected)
        assert_same(client.persist(lazy), expected)


def test_a_mesh_goes_to_each_worker_once_and_is_built_there_once(client, in_turn):
    mesh, start = isthmus.Mesh(*cube(high=0.75), "cpu"), chunked(random_points(1, 12 * CHUNK))
    client.run(start_counting)
    dask.compute(mesh.intersects(start, (0, 0, 0)), mesh.first_hit(start, (1, 1, 1)), mesh.contains(start))
    assert on_each(client, read_counts) == [{"received": 1, "built": 1}] * 2

    wait_until(lambda: not any("isthmus-mesh" in str(key) for key in client.cluster.scheduler.tasks))
    client.run(gc.collect)
    isthmus.Mesh(*cube(high=0.75), "cpu").count_hits(start, (0, 0, 0)).compute()
    assert on_each(client, read_counts) == [{"received": 2, "built": 1}] * 2


def held_meshes():
    """The greatest coordinate and the device of each."""
    gc.collect()
    meshes = [each for each in parcels.shelf.alive.values() if isinstance(each, isthmus.Mesh)]
    return {mesh.bounds.max(): mesh.location.device.name for mesh in meshes}


def test_auto_is_the_device_of_each_worker(client, in_turn):
    start = chunked(random_points(1, 4 * CHUNK))
    dask.compute(
        isthmus.Mesh(*cube(high=2)).contains(start), isthmus.Mesh(*cube(high=3), "cpu").contains(start)
    )
    assert [(held[2], held[3]) for held in on_each(client, held_meshes)] == [("emu:0", "cpu")] * 2


def test_workers_let_go_of_meshes(client, in_turn):
    start = chunked(random_points(1, 4 * CHUNK))
    for high in range(10, 11 + parcels.MOST_KEPT):
        isthmus.Mesh(*cube(high=high), "cpu").contains(start).compute()
    wait_until(lambda: all(10 not in held for held in on_each(client, held_meshes)))
    with dask.config.set({"isthmus.keep": "50ms"}):
        isthmus.Mesh(*cube(high=20), "cpu").contains(start).compute()
    wait_until(lambda: all(20 not in held for held in on_each(client, held_meshes)))
    assert any(10 + parcels.MOST_KEPT in held for held in on_each(client, held_meshes))


def test_a_back_projection_has_the_same_bits_wherever_it_runs(client, in_turn):
    image, points = isthmus.Image.zeros((4, 4, 4), "f4", spacing=0.25), random_points(1, 10 * CHUNK)
    weights = np.random.default_rng(2).lognormal(0, 4, len(points))
    lazy = image.back_project(weights, chunked(points), (0, 0, 0))
    expected = lazy.compute(scheduler="synchronous")
    np.testing.assert_array_equal(lazy.compute(), expected)


def die_once(block, marker):
    """Kills the first worker that comes for another chunk after it has built the mesh and taken two."""
    counts["chunks"] += 1
    if counts["built"] and counts["chunks"] > 2:
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return block
        os.kill(os.getpid(), signal.SIGKILL)
    return block


def fail_with(kind):
    raise kind("the cause")


@pytest.mark.parametrize("name", [name for name in isthmus.__all__ if name.endswith("Error")])
def test_an_error_on_a_worker_comes_back_as_itself(client, name):
    error = client.submit(fail_with, getattr(isthmus, name)).exception(timeout=60)
    assert type(error) is getattr(isthmus, name) and str(error) == "the cause"


def test_a_worker_killed_in_mid_run_changes_no_result(client, tmp_path):
    mesh, image, points = isthmus.Mesh(*cube(high=0.875), "cpu"), make_image(), random_points(1, 24 * CHUNK)
    safe, end = chunked(points), (0.5, 0.5, 0.5)
    # A chunk passes die_once only after a query of it, so its worker holds results when it dies.
    counted = mesh.count_hits(safe, end)
    start = da.where(counted[:, None] >= 0, safe, 0).map_blocks(die_once, tmp_path / "killed", meta=points)
    before = set(on_each(client, os.getpid))
    client.run(start_counting)
    queries = mesh.first_hit, mesh.all_hits, image.project
    summed, *results = dask.compute(
        image.back_project(1, start, end), *(each(start, end) for each in queries)
    )

    assert (tmp_path / "killed").exists()
    client.wait_for_workers(2, timeout=60)
    assert len(before & set(on_each(client, os.getpid))) == 1
    for found, query in zip(results, queries, strict=True):
        assert_same(found, query(points, end))
    np.testing.assert_array_equal(summed, image.back_project(1, safe, end).compute(scheduler="synchronous"))
