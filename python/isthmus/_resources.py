"""Memory resources."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any, TypeAlias

from numpy.typing import DTypeLike

from . import _core
from ._arguments import ShapeLike, as_count, as_shape, as_text, index_of_choice
from ._devices import CPU, MEMORY_KINDS, Device, DeviceLike, Memory
from ._errors import ArgumentTypeError
from ._layout import DType
from ._streams import StreamLike, lasting, stream_on
from ._types import as_dtype
from ._values import as_view
from ._view import HOST, Space, View, allocate, transfer


@dataclass(frozen=True)
class ResourceStats:
    """What a resource holds. Only `stats(...)` counts the figures from `peak_live_bytes` on."""

    live_blocks: int
    live_bytes: int  # as requested
    reserved_bytes: int  # held from the upstream, live or not
    peak_reserved_bytes: int
    largest_free_bytes: int
    peak_live_bytes: int
    allocations: int
    deallocations: int
    failures: int
    allocated_bytes: int
    allocate_seconds: float
    deallocate_seconds: float
    slowest_call_seconds: float


def words_for_bytes(size: int) -> str:
    for unit, power in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if size >> power:
            return f"{size / (1 << power):.1f} {unit}"
    return f"{size} B"


class Resource:
    """An allocator that is built from a spec, such as "stats(pool(cuda:0, max=8GiB))".

    It is thread-safe and stream-ordered, and lives as long as any of its blocks.
    """

    def __init__(self, spec: str) -> None:
        self._adopt(_core.resource_parse(as_text(spec, "spec")))

    def _adopt(self, handle: _core.Handle) -> Resource:
        self._handle = handle
        self._spec, device, kind = _core.resource_describe(handle)
        self._space = Space.of(device, kind)
        return self

    @staticmethod
    def _of(handle: _core.Handle) -> Resource:
        return Resource.__new__(Resource)._adopt(handle)

    @staticmethod
    def default(device: DeviceLike = "auto", memory: Memory = "device") -> Resource:
        """The resource that isthmus itself uses: a pool, unless ISTHMUS_RESOURCE gives another spec."""
        index_of_choice(memory, MEMORY_KINDS, "memory")
        device = Device(device)
        return Resource._of(
            (HOST if device is CPU or memory == "host" else Space(device, memory)).default_resource()
        )

    @property
    def spec(self) -> str:
        return self._spec

    @property
    def device(self) -> Device:
        return self._space.device

    @property
    def memory(self) -> Memory:
        """ "host", "device", "pinned" or "managed"."""
        return self._space.memory

    @property
    def upstreams(self) -> list[Resource]:
        """The resources that this one wraps, in the order of its spec."""
        handles = takewhile(bool, (_core.resource_upstream(self._handle, index) for index in count()))
        return [Resource._of(handle) for handle in handles if handle]

    def _allocate(self, shape: tuple[int, ...], dtype: DType, stream: StreamLike | None) -> View:
        if dtype.hasobject:
            raise ArgumentTypeError("dtype must not hold Python objects")
        return allocate(self._space, shape, dtype, lasting(stream_on(self.device, stream)), self._handle)

    def empty(
        self, shape: ShapeLike, dtype: DTypeLike = "uint8", *, stream: StreamLike | None = None
    ) -> View:
        """A new block, of bytes unless `dtype` is given.

        The view's stream may use it at once, and it is freed there with its last holder.
        """
        return self._allocate(as_shape(shape), as_dtype(dtype), stream)

    def zeros(
        self, shape: ShapeLike, dtype: DTypeLike = "uint8", *, stream: StreamLike | None = None
    ) -> View:
        """As `empty`, with a fill queued."""
        block = self.empty(shape, dtype, stream=stream)
        _core.fill(0, block.nbytes, block.stream._handle, block.address)
        return block

    def array(self, values: Any, *, stream: StreamLike | None = None) -> View:
        """A new block with a copy of any array. It blocks."""
        source = as_view(values, "values")
        return transfer(source, self._allocate(source.shape, source.dtype, stream))

    def stats(self) -> ResourceStats:
        return ResourceStats(*_core.resource_measure(self._handle))

    def trim(self, keep_bytes: int = 0) -> None:
        """Returns unused memory until at most `keep_bytes` stay cached. It waits for streams that use it."""
        _core.resource_trim(self._handle, as_count(keep_bytes, "keep_bytes"))

    def reset_peaks(self) -> None:
        """For a spec with `stats`: starts `peak_live_bytes` and `slowest_call_seconds` afresh."""
        _core.stats_reset_peaks(self._handle)

    def check_guards(self) -> None:
        """For a spec with `debug`: raises DataError if anything was written past a live block."""
        _core.debug_check_guards(self._handle)

    def flush_trace(self) -> None:
        """For a spec with `trace`: writes out what is buffered."""
        _core.trace_flush(self._handle)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Resource) and other._handle.address == self._handle.address

    def __hash__(self) -> int:
        return hash(self._handle.address)

    def __repr__(self) -> str:
        stats = self.stats()
        live, reserved = words_for_bytes(stats.live_bytes), words_for_bytes(stats.reserved_bytes)
        return f"<isthmus.Resource {self._spec}: {live} live, {reserved} reserved>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Blocks do not travel: the copy is a new resource of the same spec, or the default one."""
        if self == Resource.default(self.device, self.memory):
            return Resource.default, (self.device, self.memory)
        return Resource, (self._spec,)


ResourceLike: TypeAlias = Resource | str


def as_resource(resource: ResourceLike) -> Resource:
    return resource if isinstance(resource, Resource) else Resource(as_text(resource, "resource"))


@contextmanager
def label(text: str) -> Iterator[None]:
    """Labels this thread's allocations and transfers, for `log`, `debug` and traces."""
    earlier = _core.label_set(as_text(text, "text"))
    try:
        yield
    finally:
        _core.label_set(earlier)
