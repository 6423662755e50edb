"""The allocators for CuPy, Numba and PyTorch, on emu, with doubles of those libraries."""

import ctypes
import gc
import logging
import shutil
import subprocess
import sys
import threading
import weakref
from collections import namedtuple
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest

import isthmus
from isthmus import _allocators, _core, _torch_allocator

MiB = 1 << 20
BLOCK = 2 * MiB


class Card:
    """A pool with room for one block, so that the next allocation must take the same memory."""

    def __init__(self):
        self.pool = isthmus.Resource("pool(emu, max=2MiB)")
        self.fills, self.waits = [], 0

    def fill(self, address, value, stream):
        """On emu, it runs only when something waits for it."""
        _core.fill(value, 64, stream._handle, address)
        self.fills.append(stream.record())

    def wait(self):
        self.waits += 1
        for event in self.fills:
            event.wait()

    def assert_is_not_overwritten(self, address, stream):
        """By a fill that the block's earlier user left queued."""
        self.fill(address, 7, stream)
        stream.wait()
        for event in self.fills:
            event.wait()
        found = np.zeros(64, np.uint8)
        _core.copy(address, found.size, stream._handle, found.ctypes.data)
        assert (found == 7).all()

    @property
    def live_bytes(self):
        return self.pool.stats().live_bytes


@pytest.fixture
def card(monkeypatch):
    monkeypatch.setattr(_allocators, "BACKEND", "emu")
    return Card()


def new_stream():
    return isthmus.Stream("emu")


@pytest.mark.parametrize(
    ("resource", "message"),
    [
        ("host", "which host has not"),
        ("pinned(emu)", "own or managed memory"),
        (["emu", "pool(emu)"], "names two for emu:0"),
        (3, "resource must be"),
    ],
)
def test_a_resource_that_cannot_serve_is_refused(card, cupy, resource, message):
    with pytest.raises(isthmus.ArgumentError, match=message):
        isthmus.set_cupy_allocator(resource)


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(isthmus.UnavailableError, match="cupy cannot be imported"):
        isthmus.set_cupy_allocator()


# CuPy


class CuPyStream:
    def __init__(self, stream):
        self.stream, self.ptr = stream, stream.handle

    def is_capturing(self):
        return False


class ExternalStream(CuPyStream):
    def __init__(self, stream):
        self.ptr = stream.handle


class CuPyOutOfMemory(MemoryError):
    pass


@pytest.fixture
def cupy(card, monkeypatch):
    cuda = SimpleNamespace(device=0, stream=CuPyStream(SimpleNamespace(handle=0)))
    vars(cuda).update(
        runtime=SimpleNamespace(getDevice=lambda: cuda.device, deviceSynchronize=card.wait, is_hip=False),
        memory=SimpleNamespace(OutOfMemoryError=CuPyOutOfMemory),
        get_current_stream=lambda: cuda.stream,
        set_allocator=lambda allocator: setattr(cuda, "alloc", allocator),
        UnownedMemory=namedtuple("UnownedMemory", "ptr size owner device_id"),
        MemoryPointer=lambda memory, offset: memory,
    )
    pool = SimpleNamespace(free_all_blocks=lambda: None)
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(cuda=cuda, get_default_memory_pool=lambda: pool))
    isthmus.set_cupy_allocator(card.pool)
    return cuda


def test_cupy_takes_a_named_resource_on_its_device_and_the_default_on_others(card, cupy):
    default = isthmus.Resource.default("emu:1")
    before = default.stats().live_bytes
    blocks = [cupy.alloc(1000), cupy.alloc(0), cupy.alloc(24)]
    cupy.device = 1
    blocks.append(cupy.alloc(500))
    assert [(block.ptr % 512, block.device_id) for block in blocks] == [(0, 0), (0, 0), (0, 0), (0, 1)]
    assert (card.live_bytes, default.stats().live_bytes) == (1024, before + 500)
    isthmus.set_cupy_allocator("pool(emu)")
    del blocks
    assert (card.live_bytes, default.stats().live_bytes) == (0, before)


@pytest.mark.parametrize("kind", [CuPyStream, ExternalStream])
def test_a_cupy_block_is_reused_only_after_the_work_of_a_stream_that_was_dropped(card, cupy, kind):
    first, second = new_stream(), new_stream()
    cupy.stream = kind(first)
    block = cupy.alloc(BLOCK)
    address = block.ptr
    card.fill(address, 1, first)
    cupy.stream = CuPyStream(second)
    del first, block
    block = cupy.alloc(BLOCK)
    assert (block.ptr, card.waits) == (address, kind is ExternalStream)
    card.assert_is_not_overwritten(address, second)


def test_cupy_for_rocm_is_refused(card, cupy):
    cupy.runtime.is_hip, before = True, cupy.alloc
    with pytest.raises(isthmus.UnavailableError, match="CuPy has no CUDA"):
        isthmus.set_cupy_allocator(card.pool)
    assert cupy.alloc is before


def test_an_external_cupy_stream_reuses_its_blocks_with_no_wait(card, cupy):
    stream = new_stream()
    cupy.stream = ExternalStream(stream)
    assert len({cupy.alloc(BLOCK).ptr for _ in range(3)}) == 1
    assert card.waits == 0


def test_cupy_collects_garbage_before_it_raises_its_own_error(card, cupy):
    cycle = [cupy.alloc(BLOCK)]
    cycle.append(cycle)
    with pytest.raises(CuPyOutOfMemory) as caught:
        cupy.alloc(100)
    assert caught.value.args == (100, BLOCK)
    assert "maximum" in str(caught.value.__cause__)
    del cycle
    assert cupy.alloc(BLOCK).size == BLOCK


# Numba


class Deferred(list):
    def add_item(self, function, handle, size):
        self.append((function, handle))

    def clear(self):
        while self:
            function, handle = self.pop(0)
            function(handle)


class HostOnlyManager:
    def __init__(self, context):
        self.context, self.deallocations = context, Deferred()


class MemoryPointer:
    def __init__(self, context, pointer, size, finalizer):
        self.device_pointer_value = pointer.value
        weakref.finalize(self, finalizer)


class CudaAPIError(Exception):
    def __init__(self, code, message):
        self.code = code
        super().__init__(message)


class Context:
    """It can be waited for only by a thread that has pushed it."""

    def __init__(self, card):
        self.device, self.card, self.threads = SimpleNamespace(id=0), card, []

    def push(self):
        self.threads.append(threading.get_ident())

    def pop(self):
        self.threads.pop()

    def synchronize(self):
        assert self.threads == [threading.get_ident()]
        self.card.wait()


@pytest.fixture(params=["double", "installed"])
def numba(request, card, monkeypatch):
    """Numba's driver module, with a context that is on emu."""
    name = "numba.cuda.cudadrv.driver"
    if request.param == "installed":
        driver = pytest.importorskip(name)
        monkeypatch.setattr(driver, "_memory_manager", None)
        monkeypatch.setattr(driver, "_logger", logging.getLogger(name), raising=False)  # a GPU would make it
    else:
        driver = ModuleType(name)
        vars(driver).update(
            HostOnlyCUDAMemoryManager=HostOnlyManager,
            MemoryPointer=MemoryPointer,
            MemoryInfo=namedtuple("MemoryInfo", "free total"),
            CudaAPIError=CudaAPIError,
            set_memory_manager=lambda plugin: setattr(driver, "_memory_manager", plugin),
        )
        monkeypatch.setitem(sys.modules, name, driver)
    device = SimpleNamespace(primary_context=None)
    monkeypatch.setattr(driver, "driver", SimpleNamespace(devices={0: device}), raising=False)
    isthmus.set_numba_allocator(card.pool)
    context = device.primary_context = Context(card)
    context.memory_manager = driver._memory_manager(context=context)
    return SimpleNamespace(driver=driver, context=context, manager=context.memory_manager)


def test_a_numba_block_is_idle_when_it_is_new_and_when_it_is_freed(card, numba):
    earlier, its_own, later = new_stream(), new_stream(), new_stream()
    card.fill(card.pool.empty(BLOCK, stream=earlier).address, 1, earlier)
    block = numba.manager.memalloc(BLOCK)
    address = block.device_pointer_value
    card.assert_is_not_overwritten(address, its_own)
    card.fill(address, 2, its_own)
    del block
    assert card.live_bytes == BLOCK
    flusher = threading.Thread(target=numba.manager.deallocations.clear)
    flusher.start()
    flusher.join()
    view = card.pool.empty(BLOCK, stream=later)
    card.assert_is_not_overwritten(view.address, later)


def test_one_wait_serves_all_of_numbas_deferred_frees(card, numba):
    for round_ in (1, 2):
        for _ in range(5):
            numba.manager.memalloc(1000)
        numba.manager.deallocations.clear()
        assert (card.waits, card.live_bytes) == (round_, 0)


def test_numba_flushes_its_frees_before_it_raises_its_own_error(card, numba):
    numba.manager.memalloc(BLOCK)
    block = numba.manager.memalloc(BLOCK)
    with pytest.raises(numba.driver.CudaAPIError, match=r"CUDA_ERROR_OUT_OF_MEMORY.*maximum") as caught:
        numba.manager.memalloc(1)
    assert caught.value.code == 2
    del block
    numba.manager.deallocations.clear()
    device = isthmus.Device("emu")
    assert numba.manager.get_memory_info() == (device.free_bytes + BLOCK, device.memory_bytes)


def test_numba_may_change_its_resource_but_not_start_late(card, numba):
    other = isthmus.Resource("pool(emu)")
    isthmus.set_numba_allocator(other)
    numba.manager.memalloc(300)
    assert (card.live_bytes, other.stats().live_bytes) == (0, 300)
    numba.manager.deallocations.clear()
    numba.context.memory_manager = object()
    with pytest.raises(isthmus.UnavailableError, match="before it does"):
        isthmus.set_numba_allocator()


# PyTorch


@pytest.fixture(scope="module")
def c10(tmp_path_factory):
    compiler = shutil.which("g++") or pytest.skip("there is no g++ for the double of c10")
    path = tmp_path_factory.mktemp("torch") / "lib" / "libc10_cuda.so"
    path.parent.mkdir()
    source = Path(__file__).with_name("c10_double.cpp")
    subprocess.run([compiler, "-shared", "-fPIC", "-Wl,-Bsymbolic", source, "-o", path], check=True)
    library = ctypes.CDLL(str(path))
    library.allocate.argtypes = c_void_p, c_size_t, c_int, c_void_p, c_bool, c_void_p
    library.allocate.restype = c_char_p
    return library


class Pluggable:
    """Calls the hooks as PyTorch does."""

    c10 = None

    def __init__(self, path, allocate, free):
        library = ctypes.CDLL(path)
        self.hook, self.free_hook = library[allocate], library[free]
        self.free_hook.argtypes, self.free_hook.restype = (c_void_p, c_size_t, c_int, c_void_p), None

    def allocator(self):
        return self

    def set_record_stream_fn(self, address):
        self.record_stream = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)(address)

    def set_reset_fn(self, address):
        self.empty_cache = ctypes.CFUNCTYPE(None)(address)

    def allocate(self, size, stream=None, is_own=True, device=0):
        handle, block = stream and stream.handle, c_void_p()
        if thrown := self.c10.allocate(self.hook, size, device, handle, is_own, ctypes.byref(block)):
            raise RuntimeError(thrown.decode())
        return SimpleNamespace(address=block.value, free=lambda: self.free_hook(block, size, device, handle))


# The hooks take it that PyTorch's own streams last for good.
OWN_STREAMS = []


def own_stream():
    OWN_STREAMS.append(new_stream())
    return OWN_STREAMS[-1]


@pytest.fixture
def torch(card, c10, monkeypatch):
    def change_current_allocator(allocator):
        if torch.current:
            raise RuntimeError("Can't swap an already initialized allocator")
        torch.current = allocator

    torch = ModuleType("torch")
    torch.__file__ = str(Path(c10._name).parent.with_name("__init__.py"))
    torch.version, torch.current = SimpleNamespace(cuda="13.0"), None
    torch.cuda = SimpleNamespace(init=lambda: None, MemPool=lambda hooks: SimpleNamespace(hooks=hooks))
    torch.cuda.memory = SimpleNamespace(
        CUDAPluggableAllocator=Pluggable, change_current_allocator=change_current_allocator
    )
    torch.on_wait = ctypes.CFUNCTYPE(None)(card.wait)
    c10.set_wait(torch.on_wait)
    monkeypatch.setattr(Pluggable, "c10", c10)
    monkeypatch.setattr(_torch_allocator, "installed", None)
    monkeypatch.setitem(sys.modules, "torch", torch)
    return torch


@pytest.fixture
def hooks(card, torch):
    isthmus.set_torch_allocator(card.pool)
    yield torch.current
    torch.current.empty_cache()
    stats = card.pool.stats()
    assert (stats.live_blocks, stats.live_bytes, stats.reserved_bytes) == (0, 0, 0)


def test_torch_takes_a_named_resource_on_its_device_and_the_default_on_others(card, hooks):
    default = isthmus.Resource.default("emu:1")
    before = default.stats().live_bytes
    blocks = [hooks.allocate(1000), hooks.allocate(0), hooks.allocate(500, device=1)]
    assert (card.live_bytes, blocks[1].address, default.stats().live_bytes) == (1000, None, before + 500)
    for block in blocks:
        block.free()
    assert (card.live_bytes, default.stats().live_bytes) == (0, before)


def test_a_failure_is_thrown_as_torchs_own_error(card, hooks):
    with pytest.raises(RuntimeError, match=r"^OutOfMemoryError: CUDA out of memory\..* 4194304 .*maximum"):
        hooks.allocate(2 * BLOCK)
    with pytest.raises(RuntimeError, match=r"^Error: CUDA allocation failed\..*emu:127"):
        hooks.allocate(1, device=127)
    hooks.allocate(BLOCK).free()


@pytest.mark.parametrize("use", ["own stream", "recorded stream", "external stream that dies"])
def test_a_torch_block_is_reused_only_after_its_work(card, hooks, use):
    is_external = use == "external stream that dies"
    user, later = new_stream() if is_external else own_stream(), own_stream()
    block = hooks.allocate(BLOCK, later if use == "recorded stream" else user, is_own=not is_external)
    if use == "recorded stream":
        hooks.record_stream(block.address, user.handle)
    card.fill(block.address, 1, user)
    del user
    block.free()
    again = hooks.allocate(BLOCK, later)
    assert (again.address, card.waits) == (block.address, is_external)
    card.assert_is_not_overwritten(again.address, later)
    again.free()


def test_an_external_torch_stream_reuses_its_blocks_with_no_wait(card, hooks):
    stream = new_stream()
    for _ in range(3):
        hooks.allocate(BLOCK, stream, is_own=False).free()
    assert (card.waits, card.live_bytes) == (0, BLOCK)


def test_record_stream_ignores_the_memory_of_others(card, hooks):
    block, stream = hooks.allocate(1024), own_stream()
    foreign = isthmus.Resource("emu").empty(64)
    for address in (None, foreign.address, block.address + 256, np.zeros(8).ctypes.data):
        hooks.record_stream(address, stream.handle)
    block.free()
    assert card.live_bytes == 0


def test_threads_share_torchs_hooks(card, hooks):
    streams = [new_stream() for _ in range(4)]

    def work():
        for stream in streams * 50:
            hooks.free_hook(allocate(64, 0, stream.handle), 64, 0, stream.handle)

    allocate = ctypes.CFUNCTYPE(c_void_p, c_size_t, c_int, c_void_p)(ctypes.cast(hooks.hook, c_void_p).value)
    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    hooks.empty_cache()
    assert card.live_bytes == 0


def test_torchs_allocator_is_set_once(card, torch):
    isthmus.set_torch_allocator("pool(emu)")
    isthmus.set_torch_allocator("pool(emu:0)")
    for resource in (None, card.pool, isthmus.Resource("pool(emu)")):
        with pytest.raises(isthmus.UnavailableError, match="cannot change again"):
            isthmus.set_torch_allocator(resource)
    with pytest.raises(isthmus.UnavailableError, match="no MemPool"):
        isthmus.torch_mem_pool()


def test_too_late_a_call_points_to_mem_pools(torch):
    torch.current = "its own"
    with pytest.raises(isthmus.UnavailableError, match="use torch_mem_pool"):
        isthmus.set_torch_allocator()


def test_each_mem_pool_has_its_resource_until_its_last_segment_is_freed(card, torch):
    other = isthmus.Resource("pool(emu)")
    pools = [isthmus.torch_mem_pool(card.pool), *(isthmus.torch_mem_pool(other) for _ in range(7))]
    stream = new_stream()
    first, last = pools[0].hooks.allocate(BLOCK, stream, is_own=False), pools[7].hooks.allocate(512)
    assert (card.live_bytes, other.stats().live_bytes) == (BLOCK, 512)
    assert pools[0].hooks.allocate(BLOCK).address is None
    del pools[0]
    gc.collect()
    with pytest.raises(isthmus.LimitError, match="8 MemPools"):
        isthmus.torch_mem_pool()
    first.free()
    last.free()
    assert (card.live_bytes, card.waits, other.stats().live_bytes) == (0, 1, 0)
    assert isthmus.torch_mem_pool().hooks.allocate(0).address is None
