"""Streams, our own and other libraries', and events."""

import os
import sys
import threading
from typing import Any, NoReturn, Protocol, TypeAlias

from . import _core
from ._arguments import as_count, kind_of
from ._devices import CPU, Device, DeviceLike
from ._errors import ArgumentError, ArgumentTypeError
from ._keeping import drop_all_finished

# CUDA's special handles. 0 and 1 are the default stream, and this one is another stream on each thread.
PER_THREAD = 2
MAX_KEPT_BORROWINGS = 64


class HasCudaStream(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


class Event:
    """A mark in a stream, which Stream.record makes."""

    def __init__(self, stream: "Stream", *, timed: bool = False) -> None:
        if not isinstance(stream, Stream):
            raise ArgumentTypeError(f"stream must be a Stream, not {kind_of(stream)}")
        self._handle = _core.event_record(stream._handle, timed)
        self._device = stream.device

    @property
    def is_finished(self) -> bool:
        """Whether the work before the mark has finished. It does not block."""
        return _core.event_query(self._handle)

    def wait(self) -> None:
        _core.event_wait(self._handle)
        drop_all_finished()

    def seconds_since(self, earlier: "Event") -> float:
        """Waits for two timed events of one device, and gives the time between them."""
        if not isinstance(earlier, Event):
            raise ArgumentTypeError(f"earlier must be an Event, not {kind_of(earlier)}")
        return _core.event_elapsed(earlier._handle, self._handle)

    def __repr__(self) -> str:
        return f"<isthmus.Event on {self._device}>"

    def __reduce__(self) -> NoReturn:
        raise ArgumentTypeError("an Event marks work of this process, and cannot be pickled")


class Stream:
    """A new queue of work on a device. Two streams are unordered until one waits for the other."""

    _handle: _core.Handle
    _device: Device
    _lasts: bool  # the back end's handle stays valid, and means one stream, while this object lives
    _source: object  # of a handle that may not last all the same

    def __init__(self, device: DeviceLike = "auto") -> None:
        device = Device(device)
        self._adopt(_core.stream_create(device._handle), device, lasts=True)

    def _adopt(self, handle: _core.Handle, device: Device, lasts: bool) -> "Stream":
        self._handle, self._device, self._lasts = handle, device, lasts
        return self

    @staticmethod
    def default(device: DeviceLike = "auto") -> "Stream":
        """The device's default stream: on CUDA, the legacy one."""
        device = device if isinstance(device, Device) else Device(device)
        return defaults.get(device) or defaults.setdefault(device, wrap(0, device, device))

    @staticmethod
    def borrow(stream: HasCudaStream | int, device: DeviceLike | None = None) -> "Stream":
        """Wraps a stream of CuPy, PyTorch or Numba, which it keeps alive, or a raw handle, which you must.

        Every argument named `stream` does this by itself.
        """
        if isinstance(stream, int):
            return borrow_handle(as_count(stream, "stream", 2**64 - 1), Device(device or "cuda"), None)
        if not hasattr(stream, "__cuda_stream__"):
            raise ArgumentTypeError(
                f"stream must be a Stream, a handle or an object with __cuda_stream__, not {kind_of(stream)}"
            )
        found = stream.__cuda_stream__
        version, handle = found() if callable(found) else found
        if version != 0:
            raise ArgumentError(f"stream: version {version} of __cuda_stream__ is not supported")
        return borrow_handle(int(handle), device_of_foreign(stream) or Device(device or "cuda"), stream)

    @property
    def device(self) -> Device:
        return self._device

    @property
    def handle(self) -> int:
        """The back end's own: a cudaStream_t on CUDA, and 0 on the CPU."""
        return _core.stream_handle(self._handle)

    def wait(self) -> None:
        """Blocks until the work that is queued has finished, and raises if it failed."""
        _core.stream_wait(self._handle)
        if self._device is not CPU:
            drop_all_finished()

    def wait_for(self, earlier: "StreamLike | Event") -> None:
        """Holds back this stream's later work until an event, or what another stream has queued, is done."""
        if isinstance(earlier, Event):
            _core.stream_wait_event(self._handle, earlier._handle)
        elif earlier is not self and (other := as_stream(earlier, self._device))._device is not CPU:
            _core.stream_wait_stream(self._handle, other._handle)

    def record(self, *, timed: bool = False) -> Event:
        """Marks the work that is queued."""
        return Event(self, timed=timed)

    def __cuda_stream__(self) -> tuple[int, int]:
        if self._device.backend != "cuda":
            raise ArgumentError(f"a stream of {self._device} is no CUDA stream")
        return 0, self.handle

    def __repr__(self) -> str:
        name = "default" if self is Stream.default(self._device) else hex(self.handle)
        return f"<isthmus.Stream {name} on {self._device}>"

    def __reduce__(self) -> tuple[Any, tuple[Device]]:
        """Queued work does not travel."""
        return Stream.default if self is Stream.default(self._device) else Stream, (self._device,)


StreamLike: TypeAlias = Stream | HasCudaStream | int

defaults: dict[Device, Stream] = {}

# A pool caches blocks for each wrapper, so the latest are used again. Each keeps its stream's object, and so
# no other stream can come to have that handle.
borrowings: dict[tuple[Device, int], Stream] = {}
borrowings_lock = threading.RLock()


def renew_lock() -> None:
    """A forked child lacks the thread that may have held it."""
    global borrowings_lock
    borrowings_lock = threading.RLock()


os.register_at_fork(after_in_child=renew_lock)


def wrap(handle: int, device: Device, keeper: object) -> Stream:
    borrowed = _core.stream_borrow(device._handle, handle, keeper)
    return Stream.__new__(Stream)._adopt(borrowed, device, lasts=keeper is not None)


def owns_its_handle(stream: object, handle: int) -> bool:
    """CuPy and PyTorch also wrap streams that they do not keep alive. Numba destroys its own at exit, while
    their objects still live."""
    if (foreign := getattr(stream, "_foreign_stream_ref", None)) is not None:  # CuPy's Stream.from_external
        return owns_its_handle(foreign, handle)
    is_external = (
        type(stream).__name__ == "ExternalStream"
        or getattr(stream, "stream_id", None) == handle
        or type(stream).__module__.startswith("numba.")
    )
    return not is_external


def borrow_handle(handle: int, device: Device, keeper: object) -> Stream:
    """`keeper` is the object that the handle came from, or None."""
    if handle < PER_THREAD or handle == Stream.default(device).handle:
        return Stream.default(device)
    if known := borrowings.get((device, handle)):
        return known
    if handle == PER_THREAD or keeper is None or not owns_its_handle(keeper, handle):
        fleeting = wrap(handle, device, None)
        fleeting._source = keeper
        return fleeting
    with borrowings_lock:
        if len(borrowings) >= MAX_KEPT_BORROWINGS:
            del borrowings[next(iter(borrowings))]
        return borrowings.setdefault((device, handle), wrap(handle, device, keeper))


def default_stream_number(device: Device) -> int:
    """What DLPack calls the default stream. It forbids the other of 0 and 1."""
    return 0 if device.backend == "hip" else 1


def backend_of(package: str) -> str:
    """Builds of PyTorch and CuPy for ROCm call their GPUs cuda too."""
    if package == "torch":
        return "hip" if sys.modules["torch"].version.hip else "cuda"
    return "hip" if package == "cupy" and sys.modules["cupy"].cuda.runtime.is_hip else "cuda"


def device_of_foreign(stream: object) -> Device | None:
    """Where CuPy and PyTorch say it. The protocol does not."""
    for attribute in ("device_id", "device_index"):
        if isinstance(index := getattr(stream, attribute, None), int) and index >= 0:
            return Device(f"{backend_of(type(stream).__module__.partition('.')[0])}:{index}")
    return None


def as_stream(stream: StreamLike, device: Device | None) -> Stream:
    """`device` is that of a stream that does not know its own."""
    if isinstance(stream, Stream):
        return stream
    return Stream.borrow(stream, None if device is CPU else device)


def stream_on(device: Device, stream: StreamLike | None) -> Stream:
    """The stream for work on a device. For the host, that is done once `stream` has finished."""
    if stream is None:
        return Stream.default(device)
    given = as_stream(stream, device)
    if device is CPU:
        given.wait()
        return Stream.default(CPU)
    if given.device is not device:
        raise ArgumentError(f"stream belongs to {given.device}, but the work is for {device}")
    return given


def lasting(stream: Stream) -> Stream:
    """A stream that follows this one, and is sure to be there when a block is freed on it."""
    if stream._lasts:
        return stream
    default = Stream.default(stream.device)
    default.wait_for(stream)
    return default
