"""What the protocols leave out about CuPy, PyTorch, JAX and Numba: their current streams, and how a result
becomes one of their arrays. None is imported unless the program has done so."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ._devices import CPU, Device
from ._layout import DType, Layout
from ._streams import Stream, backend_of, borrow_handle

if TYPE_CHECKING:
    from ._view import View

XLA_ALIGNMENT = 64  # of an array that its kernels take

# A GPU's index, and an array's address, shape, strides and dtype, which may be None unless it is a float.
Glance: TypeAlias = tuple[int, int, tuple[int, ...], tuple[int, ...], DType | None]


class Library:
    """Any other. Its results are NumPy arrays on the host, and views on a device."""

    def prefers_dlpack(self) -> bool:
        return True

    def current_stream(self, device: Device) -> Stream:
        return Stream.default(device)

    def glance(self, array: Any) -> Glance | None:
        """What an ordinary array on a GPU says of itself, without the cost of a protocol."""
        return None

    def exporting(self, array: Any) -> tuple[Any, AbstractContextManager[Any]]:
        """What to ask for an array's memory, and in which context."""
        return array, nullcontext()

    def cuda_array_interface(self, array: Any) -> dict[str, Any] | None:
        return getattr(array, "__cuda_array_interface__", None)

    def wrap(self, view: "View") -> Any:
        return view.__array__() if view.memory in ("host", "pinned") else view


class CuPy(Library):
    def prefers_dlpack(self) -> bool:
        """DLPack has no records, but is all that a build for ROCm speaks."""
        return backend_of("cupy") == "hip"

    def current_stream(self, device: Device) -> Stream:
        stream = sys.modules["cupy"].cuda.get_current_stream(device.index)
        return borrow_handle(stream.ptr, device, stream)

    def glance(self, array: Any) -> Glance | None:
        if type(array) is not sys.modules["cupy"].ndarray or backend_of("cupy") != "cuda":
            return None
        return array.data.device_id, array.data.ptr, array.shape, array.strides, array.dtype

    def cuda_array_interface(self, array: Any) -> dict[str, Any] | None:
        """It reports the current device's stream, even for an array of another."""
        interface = super().cuda_array_interface(array)
        return interface and interface | {"stream": None}

    def wrap(self, view: "View") -> Any:
        layout, device = view._layout, view._space.device
        if device.backend != backend_of("cupy") or layout.dtype.names:
            return super().wrap(view)
        cupy = sys.modules["cupy"]
        low, high = layout.reach()
        memory = cupy.cuda.UnownedMemory(low, high - low, view._owner, device.index)
        start = cupy.cuda.MemoryPointer(memory, layout.address - low)
        return cupy.ndarray(layout.shape, layout.dtype, start, None if layout.is_dense else layout.strides)


class PyTorch(Library):
    def current_stream(self, device: Device) -> Stream:
        cuda = sys.modules["torch"].cuda
        if device.backend != backend_of("torch") or not cuda.is_initialized():
            return Stream.default(device)
        stream = cuda.current_stream(device.index)
        return borrow_handle(stream.cuda_stream, device, stream)

    def glance(self, array: Any) -> Glance | None:
        torch = sys.modules["torch"]
        if type(array) is not torch.Tensor or not array.is_cuda or array.layout is not torch.strided:
            return None
        if (
            backend_of("torch") != "cuda"
            or array.is_nested
            or array.is_neg()
            or not torch._C._has_storage(array)
        ):
            return None
        size = array.element_size()
        dtype = np.dtype(f"f{size}") if array.dtype in (torch.float32, torch.float64) else None
        strides = tuple(size * step for step in array.stride())
        return array.get_device(), array.data_ptr(), tuple(array.shape), strides, dtype

    def exporting(self, array: Any) -> tuple[Any, AbstractContextManager[Any]]:
        """It exports no tensor that needs a gradient, has a sign pending, or is not on the current device."""
        plain = array.detach().resolve_conj().resolve_neg()
        return plain, sys.modules["torch"].cuda.device(plain.device) if plain.is_cuda else nullcontext()

    def cuda_array_interface(self, array: Any) -> dict[str, Any] | None:
        """It adds nothing to DLPack, and drops a pending sign."""
        return None

    def wrap(self, view: "View") -> Any:
        if view.dtype.names or view.device.backend not in ("cpu", backend_of("torch")):
            return super().wrap(view)
        return sys.modules["torch"].from_dlpack(view)


class Jax(Library):
    def cuda_array_interface(self, array: Any) -> dict[str, Any] | None:
        """It adds nothing to DLPack."""
        return None

    def wrap(self, view: "View") -> Any:
        """JAX would narrow 64-bit types. It gets a copy, since it may let go of memory that it still uses."""
        if view.dtype.names or view.device.backend not in ("cpu", "cuda"):
            return super().wrap(view)
        jax = sys.modules["jax"]
        with (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True):
            if view.size == 0:  # it has no address to share
                devices = jax.local_devices(backend=view.device.backend)
                place = next(each for each in devices if each.local_hardware_id == view.device.index)
                return jax.device_put(np.empty(view.shape, view.dtype), place)
            dense = view if view._layout.is_dense and view.address % XLA_ALIGNMENT == 0 else view.copy()
            shared = jax.numpy.from_dlpack(dense._with(Layout.of(dense.address, view.shape, view.dtype)))
            return shared if view.device is CPU else shared.copy().block_until_ready()


class Numba(Library):
    def prefers_dlpack(self) -> bool:
        return False

    def cuda_array_interface(self, array: Any) -> dict[str, Any] | None:
        """It gives no strides for a broadcast array, and the forbidden 0 for its default stream's object."""
        interface = super().cuda_array_interface(array)
        return interface and interface | {"strides": array.strides, "stream": interface.get("stream") or None}

    def wrap(self, view: "View") -> Any:
        if view.device.backend != "cuda" or view.dtype.names:
            return super().wrap(view)
        return sys.modules["numba.cuda"].as_cuda_array(view)


ANY = Library()
BY_PACKAGE = {"cupy": CuPy(), "torch": PyTorch(), "jax": Jax(), "jaxlib": Jax(), "numba": Numba()}


by_class: dict[type, Library] = {}


def library_of(array: object) -> Library:
    kind = type(array)
    if kind not in by_class:
        packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
        by_class[kind] = next((BY_PACKAGE[package] for package in packages if package in BY_PACKAGE), ANY)
    return by_class[kind]


def stream_of_handle(handle: int, device: Device) -> Stream:
    """A protocol's bare handle. If it is a library's current stream, that says how to keep it alive."""
    stream = borrow_handle(handle, device, None)
    for package in ("torch", "cupy") if not stream._lasts else ():
        if (
            package in sys.modules
            and device.backend == backend_of(package)
            and (current := BY_PACKAGE[package].current_stream(device)).handle == handle
        ):
            return current
    return stream
