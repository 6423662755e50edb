"""Numba's allocator, as a plugin for its external memory management."""

import ctypes
import gc
import weakref
from functools import cache
from itertools import count
from typing import Any

from . import _core
from ._allocators import Choice, Resources, require
from ._caching import cached_property
from ._errors import OutOfMemoryError, UnavailableError
from ._resources import Resource
from ._streams import Stream

CUDA_ERROR_OUT_OF_MEMORY = 2
# Numba defers frees up to a share of this, by default a fifth. The card's size would starve other libraries.
DEFERRAL_CAPACITY = 1 << 30


class Manager:
    """One context's. It stands before Numba's base classes, which serve pinned and managed memory.

    Numba names no stream. So a new block is idle, and a freed one joins Numba's deferred frees, which wait
    for the whole context as those of cuMemFree do.
    """

    interface_version = 1
    choice: Choice
    driver: Any  # Numba's module
    context: Any
    deallocations: Any

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.deallocations.memory_capacity = DEFERRAL_CAPACITY
        self.clock = count(1)
        self.last_wait = 0  # when it began

    def initialize(self) -> None:
        """Numba calls it whenever it enters the context, and nothing is needed then."""

    @property
    def resource(self) -> Resource:
        return self.choice[int(self.context.device.id)]

    @cached_property
    def stream(self) -> Stream:
        """It has no work, so a wait for it is only for a block's earlier user."""
        return Stream(self.resource.device)

    def allocate(self, size: int) -> _core.Handle:
        block = _core.allocate(self.resource._handle, max(size, 1), 0, self.stream._handle)
        self.stream.wait()
        return block

    def memalloc(self, size: int) -> Any:
        try:
            held = [self.allocate(size)]
        except OutOfMemoryError:
            gc.collect()
            self.deallocations.clear()
            try:
                held = [self.allocate(size)]
            except OutOfMemoryError as error:
                raise self.out_of_memory(error) from error

        def defer() -> None:
            self.deallocations.add_item(self.free, (held, next(self.clock)), size)

        pointer = ctypes.c_void_p(held[0].address)
        return self.driver.MemoryPointer(weakref.proxy(self.context), pointer, size, finalizer=defer)

    def free(self, deferred: tuple[list[_core.Handle], int]) -> None:
        """One wait serves all blocks that were dropped before it. The thread may have no context."""
        held, dropped = deferred
        if dropped > self.last_wait:
            now = next(self.clock)
            self.context.push()
            try:
                self.context.synchronize()
            finally:
                self.context.pop()
            self.last_wait = now
        held.clear()

    def out_of_memory(self, cause: OutOfMemoryError) -> Any:
        binding = getattr(self.driver, "binding", None)
        code = binding.CUresult.CUDA_ERROR_OUT_OF_MEMORY if binding else CUDA_ERROR_OUT_OF_MEMORY
        return self.driver.CudaAPIError(code, f"CUDA_ERROR_OUT_OF_MEMORY: {cause}")

    def get_memory_info(self) -> Any:
        """What the resource caches counts as free."""
        device, stats = self.resource.device, self.resource.stats()
        cached = max(stats.reserved_bytes - stats.live_bytes, 0)
        return self.driver.MemoryInfo(free=device.free_bytes + cached, total=device.memory_bytes)

    def get_ipc_handle(self, memory: Any) -> Any:
        """The handle is that of the driver's whole block, with the array's offset in it."""
        try:
            return self.driver.GetIpcHandleMixin.get_ipc_handle(self, memory)
        except self.driver.CudaAPIError as error:
            raise UnavailableError(
                f"CUDA has no IPC handle for this memory ({error}); it has for that of a resource such as "
                f"pool({self.resource.device}, chunks)"
            ) from error


@cache
def plugin_for(driver: Any) -> type:
    return type("IsthmusMemoryManager", (Manager, driver.HostOnlyCUDAMemoryManager), {"driver": driver})


def set_numba_allocator(resource: Resources = None) -> None:
    """Makes Numba allocate from a resource, a spec, or a list with one for each of several GPUs.

    Any other GPU uses its default resource, as isthmus itself does. The first call must come before Numba
    uses a GPU. A later one changes the resources for new arrays.
    """
    driver = require("numba.cuda.cudadrv.driver")
    for device in driver.driver.devices.values():
        if device.primary_context and not isinstance(device.primary_context.memory_manager, Manager):
            raise UnavailableError("Numba has already used a GPU; call set_numba_allocator before it does")
    Manager.choice = Choice(resource)
    driver.set_memory_manager(plugin_for(driver))
