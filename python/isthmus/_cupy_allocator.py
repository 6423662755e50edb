"""CuPy's allocator."""

import gc
import threading
from collections import defaultdict, deque
from contextlib import suppress
from typing import Any

from . import _core
from ._allocators import Choice, Resources, require
from ._devices import Device
from ._errors import OutOfMemoryError, UnavailableError
from ._resources import Resource
from ._streams import PER_THREAD, Stream, borrow_handle

ALIGNMENT = 512  # as in CuPy's own pool, and what a texture needs

# A stream that CuPy does not own may be gone when its block is freed. So the block is parked until that
# stream allocates again, or the whole device has been waited for. The key is (device, stream).
parked: defaultdict[tuple[Device, object], deque[_core.Handle]] = defaultdict(deque)


class Loan:
    """A block that is parked, and not freed, when CuPy lets go."""

    def __init__(self, block: _core.Handle, place: deque[_core.Handle]) -> None:
        self.block, self.place, self.address = block, place, block.address

    def __del__(self) -> None:
        self.place.append(self.block)


def take_all(place: deque[_core.Handle]) -> list[_core.Handle]:
    """Other threads may add and take meanwhile."""
    blocks = []
    with suppress(IndexError):
        while place:
            blocks.append(place.popleft())
    return blocks


def allocate(resource: Resource, size: int, stream: Stream) -> _core.Handle | Loan:
    if stream._lasts:
        return _core.allocate(resource._handle, size, ALIGNMENT, stream._handle)
    place = parked[
        stream.device, threading.current_thread() if stream.handle == PER_THREAD else stream.handle
    ]
    blocks = take_all(place)
    while blocks:
        _core.block_set_stream(blocks.pop(), stream._handle)
    block = _core.allocate(resource._handle, size, ALIGNMENT, stream._handle)
    _core.block_set_stream(block, None)
    return Loan(block, place)


class CuPyAllocator:
    def __init__(self, cuda: Any, choice: Choice) -> None:
        self.cuda, self.choice = cuda, choice

    def __call__(self, size: int) -> Any:
        cuda = self.cuda
        index, current = cuda.runtime.getDevice(), cuda.get_current_stream()
        resource = self.choice[index]
        stream = borrow_handle(current.ptr, resource.device, current)
        try:
            owner = allocate(resource, size, stream)
        except OutOfMemoryError:
            self.make_room(resource.device, current)
            try:
                owner = allocate(resource, size, stream)
            except OutOfMemoryError as error:
                raise cuda.memory.OutOfMemoryError(size, resource.stats().live_bytes) from error
        return cuda.MemoryPointer(cuda.UnownedMemory(owner.address, size, owner, index), 0)

    def make_room(self, device: Device, current: Any) -> None:
        gc.collect()
        places = [place for key, place in parked.copy().items() if key[0] is device and place]
        if places and not current.is_capturing():
            blocks = [take_all(place) for place in places]
            self.cuda.runtime.deviceSynchronize()
            blocks.clear()


def set_cupy_allocator(resource: Resources = None) -> None:
    """Makes CuPy allocate from a resource, a spec, or a list with one for each of several GPUs.

    Any other GPU uses its default resource, as isthmus itself does. It may be called at any time, and again:
    arrays that exist keep their memory.
    """
    cupy = require("cupy")
    if cupy.cuda.runtime.is_hip:
        raise UnavailableError("this build of CuPy has no CUDA")
    cupy.cuda.set_allocator(CuPyAllocator(cupy.cuda, Choice(resource)))
    cupy.get_default_memory_pool().free_all_blocks()
