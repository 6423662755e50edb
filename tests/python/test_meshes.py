"""Meshes of device arrays, the choice of a builder, and refits."""

import pickle

import numpy as np
import pytest

import isthmus
from isthmus.compat import PyCudaRSI

from .doubles import OnlyCudaArray, OnlyDLPack, cube, late, run_script, upload

START, END = [[-2, 1, 3], [4, 3, 2], [9, 9, 9]], [[12, 1, 3], [4, 3, 12], [9, 10, 9]]


def cubes(copies=100):
    """Coincident ones, whose every array outweighs the verdicts and headers that a device sends."""
    vertices, triangles = cube(0, 8)
    shifts = 8 * np.arange(copies)[:, None, None]
    return np.tile(vertices, (copies, 1)), (triangles + shifts).reshape(-1, 3)


LAYOUTS = {
    "rows": upload,
    "columns": lambda values, gpu: (view := upload(values.T.copy(), gpu))._with(
        view._layout._replace(shape=view.shape[::-1], strides=view.strides[::-1])
    ),
    "backwards": lambda values, gpu: upload(values[::-1].copy(), gpu)[::-1],
    "wider rows": lambda values, gpu: upload(np.hstack([values, values]), gpu)[:, 3:],
    "dlpack": lambda values, gpu: OnlyDLPack(upload(values, gpu)),
    "placed": lambda values, gpu: isthmus.Array(values, preferred_device=gpu),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("types", [("f4", "i8"), ("f8", "u2"), ("i2", "i4")])
def test_device_arrays_stay_there_until_the_host_needs_them(gpu, layout, types):
    vertices, triangles = cubes()
    arrays = [LAYOUTS[layout](each.astype(kind), gpu) for each, kind in zip(cubes(), types, strict=True)]
    before = gpu.counters().downloaded_bytes
    mesh = isthmus.Mesh(*arrays, surfaces=["a"] * 600 + ["b"] * 600).refitted(arrays[0])
    assert mesh.count_hits(START, END).tolist() == [4, 2, 0]
    assert mesh.location.device is gpu and mesh.surface_names == ("a", "b") and "1200 tri" in repr(mesh)
    assert gpu.counters().downloaded_bytes - before < 2000
    for each in mesh, pickle.loads(pickle.dumps(mesh)):
        assert (each.vertices == vertices).all() and (each.triangles == triangles).all()
        assert each.surfaces.sum() == 600 and each.preferred_device == "auto"


def test_the_two_arrays_may_lie_apart_and_faults_are_named(gpu):
    vertices, triangles = cube(0, 8)
    for arrays in (upload(vertices, gpu), triangles), (vertices, upload(triangles, gpu)):
        assert isthmus.Mesh(*arrays, gpu).contains(START).tolist() == [False, True, False]
    assert isthmus.Mesh(upload(vertices, gpu), upload(triangles * 1.0, gpu), "cpu").closed
    with pytest.raises(isthmus.DataError, match="triangle 0 uses vertex -1"):
        isthmus.Mesh(upload(vertices, gpu), upload(triangles - 1, gpu))
    with pytest.raises(isthmus.DataError, match="vertex 1 is not finite: its z is nan"):
        isthmus.Mesh(upload(np.where(vertices, np.nan, 0), gpu), triangles)
    with pytest.raises(isthmus.ArgumentError, match=r"vertices must have the shape \(N, 3\), not \(3,\)"):
        isthmus.Mesh(upload(vertices[0], gpu), triangles)


@pytest.mark.parametrize("protocol", [OnlyDLPack, OnlyCudaArray, lambda view: view])
@pytest.mark.parametrize("has_stream", [False, True])
def test_a_mesh_follows_each_producer(gpu, protocol, has_stream):
    stream = isthmus.Stream(gpu) if has_stream else None
    mesh = isthmus.Mesh(protocol(late(gpu, isthmus.Stream(gpu))), cube()[1], stream=stream)
    moved = mesh.refitted(protocol(late(gpu, isthmus.Stream(gpu))), stream=stream)
    assert not mesh.vertices.any() and not moved.vertices.any()


@pytest.mark.parametrize("builder", ["sah", "radix"])
def test_the_builder_passes_to_refits_and_copies(device, builder, tmp_path):
    vertices, triangles = cube(0, 8)
    (path := tmp_path / "one.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    mesh = isthmus.Mesh(vertices + 100, triangles, device, builder=builder)
    moved, rebuilt = mesh.refitted(vertices), mesh.refitted(vertices, rebuild=True)
    loaded = isthmus.Mesh.load(path, device, builder=builder)
    for each in mesh, moved, rebuilt, loaded, moved.close_gaps(), pickle.loads(pickle.dumps(moved)):
        tree = each.inspect_tree()
        assert (each.builder, tree["builder"], tree["refitted"]) == (builder, builder, each is moved)
        assert each.location.device is isthmus.Device(device) and tree["damage"] is None
    assert moved.count_hits(START, END).tolist() == [2, 1, 0] and not mesh.intersects(START, END).any()
    assert np.shares_memory(mesh.triangles, moved.triangles)


@pytest.mark.parametrize(("names", "left"), [("emu:7", "cpu"), ("emu:5,emu:7", "emu:5")])
def test_a_full_device_gives_way_for_a_refit_as_for_any_mesh(names, left):
    mesh = isthmus.Mesh(*cubes(3000), names)
    isthmus.Resource.default("emu:7").trim()
    isthmus.configure_emu("emu:7", capacity_bytes=64)
    try:
        moved = mesh.refitted(mesh.vertices + np.array([0, 0, 4]))
        assert moved.devices == (left,) and moved.preferred_device == names
        assert moved.intersects(START, END).tolist() == [False, True, False]
    finally:
        isthmus.configure_emu("emu:7")


ON_ONE_THREAD = """
import os, sys
import numpy as np, isthmus
before = os.listdir("/proc/self/task")
rows = np.arange(120_000).reshape(-1, 3)
mesh = isthmus.Mesh(np.random.default_rng(1).random((rows.size, 3)), rows, "cpu", threads=1)
mesh.refitted(mesh.vertices + 1).close_gaps()
with open(sys.argv[1], "w") as file:
    np.savetxt(file, mesh.vertices[:30_000], "v %g %g %g")
    np.savetxt(file, rows[:10_000] + 1, "f %d %d %d")
isthmus.Mesh.load(sys.argv[1], "cpu", threads=1)
print(len(os.listdir("/proc/self/task")) - len(before))
"""


def test_a_limit_on_threads_holds_for_copies_trees_refits_and_caps(tmp_path):
    assert run_script(ON_ONE_THREAD, tmp_path / "mesh.obj") == "0\n"


def test_wrong_builders_and_vertices_are_refused():
    with pytest.raises(isthmus.ArgumentError, match="builder must be one of 'auto', 'sah', 'radix'"):
        isthmus.Mesh(*cube(), builder="quick")
    with pytest.raises(isthmus.ArgumentError, match="has 8 vertices, and cannot be refitted to 7"):
        isthmus.Mesh(*cube()).refitted(cube()[0][1:])


def test_a_mesh_for_one_test_is_built_by_the_gpu_and_one_to_keep_by_the_host(gpu, capsys):
    assert isthmus.Mesh(*cubes(), gpu).inspect_tree()["builder"] == "sah"
    assert PyCudaRSI(device=gpu).test(*cubes(), START, END, {"show_morton": True}).tolist() == [1, 1, 0]
    assert "builder           radix" in capsys.readouterr().out


def test_holes_meet_a_mesh_of_device_arrays(gpu):
    mesh = isthmus.Mesh(*(upload(each, gpu) for each in cube(0, 8)))
    collars = {"hole": ["a"], "x": [1], "y": [2], "z": [9], "length": [20], "azimuth": [0], "dip": [-90]}
    assert list(isthmus.Holes(collars).crossings(mesh)["depth"]) == [1, 9]
