"""Sharing a GPU's memory with CuPy, PyTorch, JAX and Numba."""

import gc
import time

import numpy as np
import pytest

import isthmus
from isthmus._view import of_numpy, transfer

from .cuda_libraries import load, needs_cuda, spin, wait_for_gpu
from .doubles import OnlyDLPack, cube, upload

pytestmark = [needs_cuda, pytest.mark.filterwarnings("ignore:.*Grid size")]

LIBRARIES = ["cupy", "torch", "jax", "numba"]
WITH_STREAMS = ["cupy", "torch", "numba"]
TAKERS = [
    ("cupy", "interface"),
    ("cupy", "dlpack"),
    ("torch", "interface"),
    ("torch", "dlpack"),
    ("jax", "dlpack"),
    ("numba", "interface"),
]
VALUES = np.arange(24, dtype=np.float32)
HIT = np.dtype([("time", np.float64), ("energy", np.float32)], align=True)  # with padding at its end

START = np.array([[-2, 1, 3], [4, 3, 2], [9, 9, 9]])
END = np.array([[12, 1, 3], [4, 3, 12], [9, 10, 9]])


def held_bytes():
    wait_for_gpu()
    gc.collect()
    return isthmus.Resource.default("cuda").stats().live_bytes, isthmus.Device("cuda").counters().held_bytes


@pytest.fixture(autouse=True)
def held_bytes_return():
    before = held_bytes()
    gc.freeze()  # or each collection would walk through all four libraries
    yield
    deadline = time.monotonic() + 2
    while time.monotonic() < deadline:  # JAX lets go on a thread of its own
        if all(now <= earlier for now, earlier in zip(held_bytes(), before, strict=True)):
            return
        time.sleep(0.01)
    pytest.fail(f"{held_bytes()} bytes are held, where {before} were")


def hits():
    rows = np.zeros(VALUES.size, HIT)
    rows["time"], rows["energy"] = -VALUES, VALUES
    return rows


SOURCES = {
    "view": lambda: upload(VALUES, "cuda"),
    "image": lambda: isthmus.Image(VALUES.reshape(2, 3, 4), preferred_device="cuda"),
    "column": lambda: isthmus.Table(hits(), preferred_device="cuda")["energy"],
    "strided field": lambda: isthmus.Array(hits(), preferred_device="cuda")["energy"],
}


def write(target, values):
    if isinstance(target, isthmus.View):
        transfer(of_numpy(values), target)
    else:
        target[...] = values
    wait_for_gpu()


class OnlyInterface:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


# Ours, in their hands


@pytest.mark.parametrize(
    ("name", "protocol", "kind"),
    [(*taker, kind) for taker in TAKERS for kind in SOURCES if (taker[0], kind) != ("jax", "strided field")],
)
def test_a_library_uses_our_memory_in_place(name, protocol, kind):
    library, source = load(name), SOURCES[kind]()
    values = VALUES.reshape(source.shape)
    array = library.takers[protocol](source)
    assert library.address(array) == isthmus.view(source).address
    np.testing.assert_array_equal(library.read(array), values)
    if library.add_one:
        library.add_one(array)
        wait_for_gpu()
        np.testing.assert_array_equal(np.asarray(source), values + 1)
    write(source, values * 3)
    del source
    gc.collect()
    np.testing.assert_array_equal(library.read(array), values * 3)


@pytest.mark.parametrize("kind", SOURCES)
def test_a_numba_kernel_takes_our_arrays_as_arguments(kind):
    source = SOURCES[kind]()
    load("numba").add_one(source)
    np.testing.assert_array_equal(np.asarray(source).ravel(), VALUES + 1)


@pytest.mark.parametrize(("name", "protocol"), [taker for taker in TAKERS if taker != ("torch", "interface")])
def test_a_library_waits_for_our_slow_stream(name, protocol):
    library, stream = load(name), isthmus.Stream("cuda")
    for _ in range(2):  # loading a kernel for the first time may wait by itself
        view = isthmus.Resource.default("cuda").array(VALUES + 1, stream=stream)
        spin(stream.handle)
        isthmus._core.fill(0, view.nbytes, stream._handle, view.address)
        assert not library.read(library.takers[protocol](view)).any()


@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_an_image_waits_for_the_slow_stream_of_its_holder(name):
    library, image = load(name), SOURCES["image"]()
    for round_ in (1, 2):
        with library.side_stream() as stream:
            array = library.takers["dlpack"](image)
            spin(stream.__cuda_stream__()[1])
            library.add_one(array)
            del array
        np.testing.assert_array_equal(np.asarray(image).ravel(), VALUES + round_)


def test_cupy_takes_records_with_padding():
    source = isthmus.Array(hits(), preferred_device="cuda")
    array = load("cupy").cupy.asarray(source)
    assert (array.data.ptr, array.strides, array.dtype.names) == (source.view().address, (16,), HIT.names)
    np.testing.assert_array_equal(np.asarray(isthmus.view(array)["energy"]), VALUES)


def test_numba_takes_records_as_bytes_of_their_size():
    source = isthmus.Array(hits(), preferred_device="cuda")
    array = load("numba").cuda.as_cuda_array(source)
    assert load("numba").address(array) == source.view().address
    np.testing.assert_array_equal(load("numba").read(array).view(HIT)["energy"], VALUES)


@pytest.mark.parametrize(("name", "protocol"), [("cupy", "interface"), ("torch", "dlpack")])
def test_managed_memory_is_shared(name, protocol):
    library, view = load(name), isthmus.Resource("managed(cuda)").array(VALUES)
    array = library.takers[protocol](view)
    library.add_one(array)
    wait_for_gpu()
    assert library.address(array) == view.address
    np.testing.assert_array_equal(np.asarray(view), VALUES + 1)


# Theirs, in ours

GIVERS = {"itself": lambda array: array, "interface": OnlyInterface, "dlpack": OnlyDLPack}
GIVINGS = [(name, way) for name in LIBRARIES for way in GIVERS if (name, way) != ("numba", "dlpack")]


@pytest.mark.parametrize(("name", "way"), GIVINGS)
def test_we_use_a_librarys_memory_in_place(name, way):
    library = load(name)
    array = library.array(VALUES)
    view = isthmus.view(GIVERS[way](array))
    assert (view.address, view.device, view.memory) == (library.address(array), "cuda:0", "device")
    if library.add_one:
        library.add_one(array)
        wait_for_gpu()
        np.testing.assert_array_equal(np.asarray(view), VALUES + 1)
    write(view, VALUES * 3)
    np.testing.assert_array_equal(library.read(array), VALUES * 3)
    del array
    gc.collect()
    library.array(-VALUES)
    np.testing.assert_array_equal(np.asarray(view), VALUES * 3)


@pytest.mark.parametrize("name", WITH_STREAMS)
def test_a_librarys_slice_keeps_its_strides(name):
    array = load(name).array(VALUES.reshape(6, 4))
    view = isthmus.view(array[1::2, 1:3])
    assert (view.address, view.strides) == (load(name).address(array) + 20, (32, 4))
    np.testing.assert_array_equal(np.asarray(view), VALUES.reshape(6, 4)[1::2, 1:3])


@pytest.mark.parametrize("name", ["cupy", "numba"])
def test_a_librarys_records_keep_their_fields(name):
    library, rows = load(name), np.zeros(VALUES.size, [("cell", np.int32), ("energy", np.float32)])
    rows["energy"] = VALUES
    if name == "cupy":
        array = library.cupy.ndarray(rows.shape, rows.dtype, library.array(rows.view(np.uint8)).data)
    else:
        array = library.array(rows)
    field = isthmus.view(array)["energy"]
    assert field.address == library.address(array) + 4
    np.testing.assert_array_equal(np.asarray(field), VALUES)


def test_a_pinned_tensor_is_shared_with_the_host():
    tensor = load("torch").torch.from_numpy(VALUES).pin_memory()
    assert np.asarray(isthmus.view(tensor)).ctypes.data == tensor.data_ptr()


@pytest.mark.parametrize(
    ("name", "way"), [each for each in GIVINGS if each[0] != "jax" and each != ("torch", "interface")]
)
def test_we_wait_for_a_librarys_slow_stream(name, way):
    library, ours = load(name), isthmus.Stream("cuda")
    for _ in range(2):
        target, source = library.array(0 * VALUES), library.array(VALUES)
        wait_for_gpu()
        with library.side_stream() as stream:
            spin(stream.__cuda_stream__()[1])
            view = isthmus.view(GIVERS[way](library.assign(target, source, stream)), stream=ours)
            np.testing.assert_array_equal(np.asarray(view), VALUES)


def test_we_wait_for_a_slow_computation_of_jax():
    jax = load("jax").jax
    slowly = jax.jit(lambda x: jax.lax.fori_loop(0, 30_000, lambda _, total: total + 1, x))
    for _ in range(2):
        view = isthmus.view(slowly(load("jax").array(VALUES)), stream=isthmus.Stream("cuda"))
        np.testing.assert_array_equal(np.asarray(view), VALUES + 30_000)


# __cuda_stream__


@pytest.mark.parametrize("name", WITH_STREAMS)
def test_a_librarys_stream_serves_as_ours(name):
    library, ours = load(name), isthmus.Stream("cuda")
    target, source = library.array(0 * VALUES), library.array(VALUES)
    view = isthmus.view(target, stream=ours)
    wait_for_gpu()
    with library.side_stream() as stream:
        assert isthmus.Stream.borrow(stream).handle == stream.__cuda_stream__()[1]
        spin(stream.__cuda_stream__()[1])
        library.assign(target, source, stream)
        ours.wait_for(stream)
        np.testing.assert_array_equal(np.asarray(view), VALUES)


@pytest.mark.parametrize("make", ["stream", "default_stream", "per_thread_default_stream"])
def test_each_of_numbas_streams_serves_a_query(make):
    cuda = load("numba").cuda
    stream = getattr(cuda, make)()
    start, end = (cuda.to_device(each.astype(np.float32), stream) for each in (START, END))
    counts = isthmus.Mesh(*cube(0, 8)).count_hits(start, end, stream=stream)
    assert load("numba").read(counts).tolist() == [2, 1, 0]


def test_our_stream_serves_cupy():
    cupy, ours = load("cupy").cupy, isthmus.Stream("cuda")
    array = cupy.asarray(VALUES)
    view = isthmus.view(array, stream=ours)
    ours.wait()
    with cupy.cuda.Stream.from_external(ours) as stream:
        assert stream.ptr == ours.handle
        spin(stream.ptr)
        array += 1
    np.testing.assert_array_equal(np.asarray(view), VALUES + 1)


# Queries


def check_queries(library, start, end):
    mesh, rows = isthmus.Mesh(*cube(0, 8)), len(start)
    image = isthmus.Image(np.ones((8, 8, 8), np.float32))
    first, every = mesh.first_hit(start, end), mesh.all_hits(start, end)
    crossings = image.traverse(start, end)
    pairs = [
        (mesh.intersects(start, end), [True, True, False][:rows]),
        (mesh.count_hits(start, end), [2, 1, 0][:rows]),
        (mesh.contains(start), [False, True, False][:rows]),
        (first.hit, [True, True, False][:rows]),
        (first.point, np.array([[0, 1, 3], [4, 3, 8], [np.nan] * 3])[:rows]),
        (every.offsets, [0, 2, 3, 3][: rows + 1]),
        (every.distance, [2.0, 10.0, 6.0][:rows]),
        (crossings.offsets, [0, 8, 14, 14][: rows + 1]),
        (crossings.length, [1.0] * (14 if rows else 0)),
        (image.project(start, end), [8.0, 6.0, 0.0][:rows]),
    ]
    for found, expected in pairs:
        assert isinstance(found, library.kind)
        np.testing.assert_allclose(library.read(found), expected, atol=1e-5)
    assert library.read(every.distance).dtype == np.float64


@pytest.mark.parametrize("name", LIBRARIES)
@pytest.mark.parametrize(
    ("dtype", "order"), [("float32", "C"), ("float64", "F"), ("int32", "C"), ("int64", "F"), ("float16", "C")]
)
def test_queries_give_the_arrays_of_their_inputs_library(name, dtype, order):
    check_queries(load(name), *(load(name).array(each.astype(dtype, order=order)) for each in (START, END)))


@pytest.mark.parametrize("name", ["cupy", "torch"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_queries_take_the_halves_of_rows(name, dtype):
    segments = load(name).array(np.hstack([START, END]).astype(dtype))
    check_queries(load(name), segments[:, :3], segments[:, 3:])


@pytest.mark.parametrize("name", ["cupy", "torch", "jax"])
def test_queries_take_bfloat16(name):
    dtype = pytest.importorskip("ml_dtypes").bfloat16
    check_queries(load(name), *(load(name).array(each.astype(dtype)) for each in (START, END)))


@pytest.mark.parametrize("name", LIBRARIES)
def test_queries_take_empty_inputs(name):
    check_queries(load(name), *[load(name).array(np.empty((0, 3), np.float32))] * 2)


def test_queries_take_tensors_that_need_gradients():
    start, end = (load("torch").array(each.astype(np.float32)).requires_grad_() for each in (START, END))
    check_queries(load("torch"), start, end * 1)


@pytest.mark.parametrize("name", WITH_STREAMS)
def test_a_query_waits_for_a_librarys_slow_stream(name):
    library, mesh = load(name), isthmus.Mesh(*cube(0, 8))
    for _ in range(2):
        start, end, late = (library.array(each.astype(np.float32)) for each in (END, END, START))
        wait_for_gpu()
        with library.side_stream() as stream:
            spin(stream.__cuda_stream__()[1])
            counts = mesh.count_hits(library.assign(start, late, stream), end)
            assert library.read(counts).tolist() == [2, 1, 0]


# Meshes


@pytest.mark.parametrize("name", LIBRARIES)
@pytest.mark.parametrize("order", "CF")
def test_a_mesh_of_a_librarys_arrays_stays_on_the_gpu(name, order):
    library, gpu = load(name), isthmus.Device("cuda")
    corners, faces = cube(0, 8)
    vertices = np.tile(corners, (100, 1)).astype(np.float32, order=order)
    triangles = np.tile(faces, (100, 1)).astype(np.int32, order=order)
    before = gpu.counters().downloaded_bytes
    mesh = isthmus.Mesh(library.array(vertices + 100), library.array(triangles))
    moved = mesh.refitted(library.array(vertices))
    assert moved.count_hits(START, END).tolist() == [2, 1, 0] and not mesh.intersects(START, END).any()
    assert gpu.counters().downloaded_bytes - before < vertices.nbytes / 4
    np.testing.assert_array_equal(moved.vertices, vertices)


@pytest.mark.parametrize("name", WITH_STREAMS)
def test_a_mesh_waits_for_a_librarys_slow_stream(name):
    library, (corners, faces) = load(name), cube(0, 8)
    for _ in range(2):
        vertices, late, triangles, late_triangles = map(
            library.array, (corners + 100, corners, 0 * faces, faces)
        )
        wait_for_gpu()
        with library.side_stream() as stream:
            spin(stream.__cuda_stream__()[1])
            arrays = library.assign(vertices, late, stream), library.assign(triangles, late_triangles, stream)
            assert isthmus.Mesh(*arrays).count_hits(START, END).tolist() == [2, 1, 0]
