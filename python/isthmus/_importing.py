"""Taking other libraries' arrays with no copy."""

from typing import Any

import numpy as np

from . import _core
from ._arguments import as_shape, kind_of
from ._arrow_import import is_arrow, read_array
from ._devices import CPU, Device, device_of
from ._errors import ArgumentError, ArgumentTypeError, DataError, Error, UnavailableError
from ._layout import DType, Layout
from ._libraries import ANY, Library, library_of
from ._streams import PER_THREAD, Stream, StreamLike, borrow_handle, default_stream_number, stream_on
from ._types import BFLOAT16
from ._view import HOST, Space, View, of_numpy, on_stream

DLPACK_VERSION = (1, 0)


def dtype_of_descr(descr: list[tuple[Any, ...]]) -> DType:
    """A field with no name is padding."""
    layout: Any = {"names": [], "formats": [], "offsets": [], "itemsize": 0}
    for name, form, *shape in descr:
        base = (
            dtype_of_descr(form)
            if isinstance(form, list)
            else np.dtype(form[0] if isinstance(form, tuple) else form)
        )
        dtype = np.dtype((base, shape[0])) if shape else base
        if name:
            layout["names"].append(name[1] if isinstance(name, tuple) else name)
            layout["formats"].append(dtype)
            layout["offsets"].append(layout["itemsize"])
        layout["itemsize"] += dtype.itemsize
    found: DType = np.dtype(layout)
    return found


def dtype_of_interface(interface: dict[str, Any], declared: object) -> DType:
    """`declared` is the array's own dtype. The protocol has no bfloat16, and Numba leaves out the fields."""
    if isinstance(declared, np.dtype) and (declared.names or declared.type.__name__ == "bfloat16"):
        return declared if declared.names else BFLOAT16
    dtype: DType = np.dtype(interface["typestr"])
    if dtype.kind == "V" and any(field[0] for field in interface.get("descr") or ()):
        size, dtype = dtype.itemsize, dtype_of_descr(interface["descr"])
        if dtype.itemsize != size:
            raise ValueError(f"its fields take {dtype.itemsize} bytes, and its type {size}")
    return dtype


def layout_of_interface(interface: dict[str, Any], dtype: DType) -> Layout:
    shape, strides = as_shape(interface["shape"]), interface.get("strides")
    if strides is not None and len(strides) != len(shape):
        raise ValueError(f"it has the shape {shape} and the strides {strides}")
    if dtype.hasobject:
        raise ValueError("its items are Python objects")
    address = int(interface["data"][0] or 0)
    return Layout.of(address, shape, dtype, None if strides is None else tuple(map(int, strides)))


def space_of_cuda_array(layout: Layout, source: Any) -> Space:
    """The protocol names no device, so the driver is asked."""
    if 0 in layout.shape:
        index = getattr(getattr(source, "device", None), "id", 0)
        try:
            return Space.own(Device(f"cuda:{index}"))
        except UnavailableError:
            return HOST
    space = Space.of(*_core.space_of(layout.address))
    if space.memory == "host":
        Device("cuda")
        space = Space.of(*_core.space_of(layout.address))
    if space.memory == "host":
        raise DataError(
            f"its __cuda_array_interface__ gives {layout.address:#x}, which is no device's memory"
        )
    return space


def from_cuda_array(source: Any, interface: dict[str, Any], library: Library) -> View:
    if interface.get("mask") is not None:
        raise ArgumentError("it has a mask, which is not supported")
    if interface.get("stream") == 0:
        raise DataError("its __cuda_array_interface__ gives the stream 0, which the protocol forbids")
    try:
        layout = layout_of_interface(interface, dtype_of_interface(interface, getattr(source, "dtype", None)))
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise DataError(f"its __cuda_array_interface__ is faulty: {error}") from None
    space = space_of_cuda_array(layout, source)
    stream = library.current_stream(space.device)
    if space is not HOST and (handle := interface.get("stream")) and handle != stream.handle:
        stream = borrow_handle(handle, space.device, None)
    return View._of(layout, space, _core.keep(source), stream, not interface["data"][1])


def from_capsule(capsule: Any, stream: Stream | None, stands_for_array: bool = False) -> View:
    """The producer was given `stream`. A copy of an array is read-only, since writes would be lost."""
    owner, address, axes, type_string, device, kind, is_writable, is_copy = _core.dlpack_import(capsule)
    dtype = BFLOAT16 if type_string == "bfloat16" else np.dtype(type_string)
    layout = Layout.of(address, tuple(axis[0] for axis in axes), dtype, tuple(axis[1] for axis in axes))
    space = Space.of(device, kind)
    own = stream if stream is not None and stream.device is space.device else Stream.default(space.device)
    if stream is not None:  # DLPack numbers all managed memory 0, whichever GPU it belongs to
        own.wait_for(stream)
    return View._of(layout, space, owner, own, is_writable and not (is_copy and stands_for_array))


def from_dlpack(source: Any, library: Library, given: StreamLike | None) -> View:
    source, context = library.exporting(source)
    kind, index = source.__dlpack_device__()
    device = device_of(_core.dlpack_find_device(int(kind), index or 0))
    stream = None
    if device is not CPU:
        stream = library.current_stream(device) if given is None else stream_on(device, given)
        if stream.handle == PER_THREAD:  # PyTorch refuses it, and the caller orders what it is given
            stream = Stream.default(device)
    handle = None if stream is None else stream.handle or default_stream_number(device)
    with context:
        try:
            capsule = source.__dlpack__(stream=handle, max_version=DLPACK_VERSION)
        except TypeError:
            capsule = source.__dlpack__(stream=handle)
    return from_capsule(capsule, stream, stands_for_array=True)


def from_protocols(source: Any, stream: StreamLike | None) -> View | None:
    library = library_of(source)
    has_dlpack = hasattr(source, "__dlpack__") and hasattr(source, "__dlpack_device__")
    refusal = None  # the exception itself would make a cycle, which keeps every caller's arrays
    if has_dlpack and library.prefers_dlpack():
        try:
            return from_dlpack(source, library, stream)
        except (BufferError, TypeError) as error:  # another way may serve, as for records
            refusal = f"its DLPack export failed: {error}"
    if (interface := library.cuda_array_interface(source)) is not None:
        return from_cuda_array(source, interface, library)
    if refusal and (library is not ANY or not hasattr(source, "__array__")):
        raise ArgumentError(refusal)
    return from_capsule(source, None) if type(source).__name__ == "PyCapsule" else None


def shared_view(source: Any, name: str, stream: StreamLike | None = None) -> View | None:
    """A view of an array that may be on a device, or None for what is left to NumPy. It is not yet ordered
    before `stream`, which is only a suggestion."""
    if isinstance(source, View):
        return source
    if isinstance(source, np.ndarray | list | tuple):
        return None
    if is_arrow(source):
        return of_numpy(read_array(source, name))
    try:
        if isinstance(source, _core.Exporter):
            return source._as_view(stream)
        return from_protocols(source, stream)
    except Error as error:
        raise type(error)(f"{name}: {error}") from error.__cause__


def view(source: Any, *, stream: StreamLike | None = None) -> View:
    """Another library's array as a View of the same memory, which keeps it alive.

    It takes DLPack, the CUDA array interface, the buffer protocol and Arrow. The view's stream follows the
    producer's work. It is `stream`, or else the producer's current one.
    """
    if isinstance(source, _core.Exporter) and getattr(source, "_is_split", False):
        raise ArgumentError("source has its fields in columns of their own; choose one by its name")
    found = shared_view(source, "source", stream)
    if found is not None and found.writable and found.size and is_arrow(source):
        raise ArgumentError(
            "source could only be copied: a view needs one chunk of numbers or even lists, with no nulls"
        )
    if found is not None:
        return on_stream(found, stream)
    if not isinstance(source, np.ndarray) and not hasattr(source, "__array_interface__"):
        try:
            source = memoryview(source)
        except TypeError:
            raise ArgumentTypeError(f"source is {kind_of(source)}, which has no memory to share") from None
    array = np.asarray(source)
    if array.dtype.hasobject:
        raise ArgumentTypeError("source holds Python objects, which cannot be shared")
    return of_numpy(array)
