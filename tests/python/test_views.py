"""Views, and the protocols in both directions. NumPy is the independent side."""

import array
import ctypes
import gc
import pickle
import threading
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as nps

import isthmus
from isthmus._view import cuda_array_interface

from .doubles import OnlyCudaArray, OnlyDLPack, OnlyLegacyDLPack, address_of, late, upload

NUMBERS = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
PADDED = np.dtype([("a", "u1"), ("b", "f8", 2), ("c", [("d", "i2"), ("e", "f4")]), ("f", "S3")], align=True)
needs_numpy_2 = pytest.mark.skipif(np.__version__ < "2.1", reason="NumPy has DLPack 1.0 from 2.1 on")


@st.composite
def indexed_arrays(draw):
    shape = draw(nps.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4))
    values = np.arange(int(np.prod(shape))).astype(draw(st.sampled_from(NUMBERS))).reshape(shape)
    return values, draw(nps.basic_indices(shape, allow_newaxis=True))


@given(indexed_arrays())
def test_indexing_and_copying_give_what_numpy_gives(device, case):
    values, key = case
    chosen = upload(values, device)[key]
    for view in chosen, chosen.copy(), chosen.copy("cpu"), pickle.loads(pickle.dumps(chosen)):
        np.testing.assert_array_equal(np.asarray(view), np.asarray(values[key]), strict=True)


@needs_numpy_2
@given(indexed_arrays(), st.sampled_from([OnlyDLPack, OnlyLegacyDLPack]))
def test_dlpack_shares_any_strides_both_ways(case, protocol):
    values = np.asarray(case[0][case[1]])
    view = isthmus.view(protocol(values))
    back = np.from_dlpack(protocol(view))
    np.testing.assert_array_equal(back, values, strict=True)
    assert values.size == 0 or address_of(back) == view.address == address_of(values)


@pytest.mark.parametrize("key", [[0], np.arange(2), True, 1.5, (0, 0, 0), 3, -4])
def test_other_indices_are_refused(key):
    with pytest.raises(IndexError):
        isthmus.view(np.ones((3, 3)))[key]


@pytest.mark.parametrize("source", [bytearray(8), array.array("d", [0, 0]), (ctypes.c_int16 * 4)()])
def test_a_buffer_is_shared_both_ways(source):
    view = isthmus.view(source)
    memoryview(view).cast("B")[0] = 7
    assert bytes(source)[0] == 7 and view.nbytes == memoryview(source).nbytes


def test_what_has_no_memory_is_refused():
    with pytest.raises(TypeError, match="list, which has no memory"):
        isthmus.view([1, 2])
    with pytest.raises(TypeError, match="Python objects"):
        isthmus.view(np.array([None]))


@needs_numpy_2
def test_read_only_stays_so():
    view = isthmus.view(b"abcd")
    assert "read-only" in repr(view) and memoryview(view).readonly
    assert not np.from_dlpack(view).flags.writeable and not isthmus.view(OnlyDLPack(view)).writable
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.__array__().setflags(write=True)
    with pytest.raises(BufferError, match="read-only"):
        view.__dlpack__()
    assert np.from_dlpack(view, copy=True).flags.writeable


@needs_numpy_2
def test_dlpack_copies_only_when_it_may(gpu):
    view = upload(np.arange(4.0), gpu)
    assert np.from_dlpack(view, device="cpu").tolist() == [0, 1, 2, 3]
    assert isthmus.view(view.__dlpack__(copy=True)).address != view.address
    for options in {"dl_device": (1, 0), "copy": False}, {"dl_device": (7, 0)}:
        with pytest.raises(BufferError):
            view.__dlpack__(**options)
    with pytest.raises(ValueError, match="stream must be"):
        view.__dlpack__(stream=0)
    with pytest.raises(ValueError, match="only have a copy"):
        np.asarray(view, copy=False)
    with pytest.raises(BufferError, match="cannot reach"):
        memoryview(view)


@pytest.mark.parametrize("kind", [3, 11], ids=["cuda_host", "rocm_host"])
def test_dlpack_gives_no_other_kind_of_memory_than_was_asked_for(kind):
    for source in isthmus.view(np.ones(2)), isthmus.Array([1.0], preferred_device="cpu"):
        with pytest.raises(BufferError, match=f"device type {kind}"):
            source.__dlpack__(dl_device=(kind, 0), max_version=(1, 0))


@needs_numpy_2
def test_a_copy_that_a_producer_made_is_never_an_output():
    class Copying(OnlyDLPack):
        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options, copy=True)

    values = np.ones(3)
    assert np.asarray(isthmus.view(Copying(values))).tolist() == [1, 1, 1]
    with pytest.raises(isthmus.ArgumentError, match="read-only"):
        isthmus.operations.fill(2, out=Copying(values))
    assert isthmus.view(values.__dlpack__(max_version=(1, 0), copy=True)).writable


def test_an_import_follows_a_stream_of_another_device_than_its_memory():
    """DLPack numbers all managed memory 0, so its producer is given a stream of the first GPU."""
    source = late(isthmus.Device("emu:1"), isthmus.Stream("emu:1"))

    class OnTheFirst:
        def __dlpack_device__(self):
            return source.__dlpack_device__()[0], 0

        def __dlpack__(self, stream, max_version):
            isthmus.Stream.borrow(stream, "emu:0").wait_for(source.stream)
            return source.__dlpack__(stream=-1, max_version=max_version)

    assert not np.asarray(isthmus.view(OnTheFirst())).any()


def test_a_buffer_that_cannot_be_given_is_a_buffer_error(gpu):
    get_buffer = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p, ctypes.c_int)(
        ("PyObject_GetBuffer", ctypes.pythonapi)
    )
    simple, writable = 0, 1
    placed = isthmus.Array([1.0, 2.0])
    owner = placed.view(gpu, writable=True)
    for source, flags, cause in (
        (isthmus.view(np.ones(4))[::2], simple, "contiguous"),
        (isthmus.view(np.ones(2, "M8[s]")), 0x1C, "dtype"),  # with strides and a format
        (placed, writable, str(owner.device)),
    ):
        with pytest.raises(BufferError, match=cause):
            get_buffer(source, ctypes.create_string_buffer(256), flags)


def test_dlpack_refuses_what_it_cannot_say():
    packed = isthmus.view(np.zeros(3, [("a", "u1"), ("b", "f8")]))
    for view, cause in (
        (packed, "records"),
        (packed["b"], "strides"),
        (isthmus.view(np.ones(2, ">f8")), "order"),
    ):
        with pytest.raises(BufferError, match=cause):
            view.__dlpack__()


def test_a_capsule_is_used_once_or_frees_its_memory():
    resource = isthmus.Resource("stats(host)")
    used, unused = resource.empty(8).__dlpack__(), resource.empty(16).__dlpack__(max_version=(1, 1))
    view = isthmus.view(used)
    with pytest.raises(ValueError, match="used"):
        isthmus.view(used)
    del used, unused
    assert resource.stats().live_bytes == view.nbytes == 8
    del view
    assert resource.stats().live_bytes == 0


def test_a_deleter_needs_no_gil():
    values = np.ones(4)
    watch, capsule = weakref.ref(values), isthmus.view(values).__dlpack__(max_version=(1, 0))
    del values
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    tensor = get(capsule, b"dltensor_versioned")
    ctypes.pythonapi.PyCapsule_SetName(ctypes.py_object(capsule), None)
    deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p).from_address(tensor + 16)  # ctypes drops the GIL for it
    assert watch() is not None
    thread = threading.Thread(target=deleter, args=(tensor,))
    thread.start()
    thread.join()
    isthmus.view(b"")
    assert watch() is None


@pytest.mark.parametrize("protocol", [OnlyDLPack, OnlyLegacyDLPack, OnlyCudaArray])
@pytest.mark.parametrize("has_stream", [False, True])
def test_an_import_follows_the_producers_stream(gpu, protocol, has_stream):
    source = late(gpu, isthmus.Stream(gpu))
    view = isthmus.view(protocol(source), stream=isthmus.Stream(gpu) if has_stream else None)
    assert (view.address, view.device, view.memory) == (source.address, gpu, "device")
    assert not np.asarray(view).any()


def test_a_block_is_not_reused_before_its_consumer_has_finished(gpu):
    resource, home, guest = isthmus.Resource(f"pool({gpu})"), isthmus.Stream(gpu), isthmus.Stream(gpu)
    lent = isthmus.view(resource.empty(64, stream=home), stream=guest)
    address = lent.address
    isthmus._core.fill(9, 64, guest._handle, address)
    del lent
    again = resource.zeros(64, stream=home)
    home.wait()
    guest.wait()
    assert again.address == address and not np.asarray(again).any()


def test_the_cuda_array_interface_has_records_and_strided_fields(gpu):
    values = np.zeros(5, PADDED)
    values["b"], values["c"]["e"], values["f"] = np.arange(10).reshape(5, 2), 3, b"xyz"
    view = upload(values, gpu)
    ours, numpys = cuda_array_interface(view), values.__array_interface__
    assert all(ours[key] == numpys[key] for key in ("shape", "typestr", "descr", "version"))
    assert cuda_array_interface(view["f"].copy())["strides"] is None
    assert ours["data"] == (view.address, False) and ours["stream"] != 0
    assert cuda_array_interface(view["b"])["strides"] == values["b"].strides
    assert cuda_array_interface(view[:0])["data"][0] == 0
    np.testing.assert_array_equal(np.asarray(isthmus.view(OnlyCudaArray(view))), values, strict=True)
    np.testing.assert_array_equal(np.asarray(isthmus.view(OnlyCudaArray(view["c"]["e"]))), values["c"]["e"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"stream": 0}, "stream 0"),
        ({"mask": 1}, "mask"),
        ({"strides": (1, 2)}, "strides"),
        ({"typestr": "x"}, "faulty"),
        ({"typestr": "|O8"}, "Python objects"),
    ],
)
def test_a_faulty_cuda_array_is_refused(gpu, change, cause):
    with pytest.raises(ValueError, match=f"source: .*{cause}"):
        isthmus.view(OnlyCudaArray(upload(np.ones(3), gpu), **change))


def test_an_import_keeps_its_producer(gpu):
    producer = OnlyCudaArray(upload(np.arange(3), gpu))
    watch, view = weakref.ref(producer), isthmus.view(producer)
    del producer
    gc.collect()
    assert np.asarray(view).tolist() == [0, 1, 2]
    del view
    assert watch() is None


def test_a_refused_dlpack_export_leaves_no_cycle(gpu):
    class Both(OnlyCudaArray):
        def __dlpack_device__(self):
            raise BufferError

        __dlpack__ = __dlpack_device__

    producer = Both(upload(np.arange(3), gpu))
    watch = weakref.ref(producer)
    isthmus.view(producer)
    del producer
    assert watch() is None


@pytest.mark.parametrize("memory", ["pinned", "managed"])
def test_the_host_waits_before_it_reads_shared_memory(gpu, memory):
    resource, stream = isthmus.Resource.default(gpu, memory), isthmus.Stream(gpu)
    view = resource.array(np.ones(8), stream=stream)
    isthmus._core.fill(0, view.nbytes, stream._handle, view.address)
    seen = np.asarray(view)
    assert address_of(seen) == view.address and not seen.any()
    assert view.__dlpack_device__() == (
        (1, 0) if memory == "pinned" else upload([1], gpu).__dlpack_device__()
    )
    assert pickle.loads(pickle.dumps(view)).memory == memory


def test_an_arrays_own_dtype_gives_the_fields_that_its_interface_leaves_out(gpu):
    rows = np.array([(1, 2.5), (3, 4.5)], [("cell", "i4"), ("energy", "f4")])
    source = OnlyCudaArray(upload(rows, gpu), descr=None)
    source.dtype = rows.dtype
    assert np.asarray(isthmus.view(source)["energy"]).tolist() == [2.5, 4.5]


def test_records_that_end_in_padding_always_report_their_strides(gpu):
    rows = np.zeros(3, np.dtype([("time", "f8"), ("cell", "i4")], align=True))
    assert OnlyCudaArray(upload(rows, gpu)).__cuda_array_interface__["strides"] == (16,)


def test_numbas_faulty_interface_is_mended(gpu):
    kind = type("DeviceNDArray", (OnlyCudaArray,), {"__module__": "numba.cuda", "strides": (0, 8)})
    broadcast = kind(upload([1.0, 2.0], gpu), shape=(3, 2), stream=0)
    assert np.asarray(isthmus.view(broadcast)).tolist() == [[1, 2]] * 3


def test_a_raw_stream_follows_the_upload_that_its_view_needs(gpu):
    array, stream = isthmus.Array(np.arange(4.0)), isthmus.Stream(gpu)
    view, found = array.view(gpu, stream=stream.handle), np.zeros(4)
    isthmus._core.copy(view.address, found.nbytes, stream._handle, found.ctypes.data)
    stream.wait()
    assert found.tolist() == [0, 1, 2, 3]
