"""Kernels, and their launches."""

import operator
from typing import TYPE_CHECKING, Any

from . import _core
from ._arguments import ShapeLike, as_count, as_shape, as_threads
from ._devices import CPU, Device
from ._errors import ArgumentError, ArgumentTypeError, Error
from ._marshalling import Marshaller
from ._occupancy import MAX_UINT32, Occupancy, find_occupancy
from ._ordering import ordered
from ._signature import Signature
from ._streams import Stream, StreamLike, stream_on

if TYPE_CHECKING:
    from ._module import Module


def as_xyz(sizes: ShapeLike, name: str) -> tuple[int, ...]:
    given = as_shape(sizes, name)
    if not 1 <= len(given) <= 3:
        raise ArgumentError(f"{name} must be x, (x, y) or (x, y, z), not {given}")
    return (*given, 1, 1)[:3]


class Kernel:
    """One of a module's kernels. A call takes only the kernel's own arguments, by name or in order.

    It runs an item for each of its arrays' items, if they all have as many. `over` and `over_grid` choose
    otherwise. On a GPU it returns once the work is queued, unless it writes an array of the host.
    """

    _module: "Module"
    _handle: _core.Handle
    _signature: Signature

    name: str
    takes_grid: bool
    """Whether it is cooperative or in CUDA C++, and so needs over_grid."""
    default_block_size: int
    max_block_size: int
    registers: int
    """Of a thread on a GPU; otherwise 0."""
    local_bytes: int
    """A thread's stack and spilled registers on a GPU; otherwise 0."""
    static_shared_bytes: int
    max_shared_bytes: int
    """The most that a grid may add."""

    def __init__(self) -> None:
        raise ArgumentTypeError("a Kernel comes from a Module, as with module['saxpy']")

    @staticmethod
    def _of(module: "Module", handle: _core.Handle) -> "Kernel":
        kernel = Kernel.__new__(Kernel)
        kernel._module, kernel._handle = module, handle
        kernel.name, kernel.takes_grid, *needs, arguments, parameters = _core.kernel_describe(handle)
        kernel.default_block_size, kernel.max_block_size, kernel.registers, kernel.local_bytes = needs[:4]
        kernel.static_shared_bytes, kernel.max_shared_bytes = needs[4:]
        kernel._signature = Signature(arguments) if arguments else Signature.of_cuda(parameters)
        return kernel

    @property
    def device(self) -> Device:
        return self._module.device

    @property
    def arguments(self) -> dict[str, str]:
        """Each argument's name and type, in order."""
        return {parameter.name: parameter.words for parameter in self._signature.parameters}

    def occupancy(self, block_size: int | None = None, *, shared_bytes: int = 0) -> Occupancy:
        """On its GPU, for blocks of this size or of the best one."""
        return find_occupancy(self._handle, None, None, block_size, 0, shared_bytes)

    def over(
        self,
        count: int | None = None,
        *,
        block_size: int | None = None,
        stream: StreamLike | None = None,
        threads: int | None = None,
    ) -> "Launch":
        """For items 0 to `count` - 1: `kernel.over(1000, stream=stream)(a=2, x=x, y=y)`.

        `stream` is by default its arrays' current one. `threads` is the most host threads to use.
        """
        if self.takes_grid:
            raise ArgumentError(
                f"kernel {self.name!r} takes a grid: call kernel.over_grid(blocks, block_size)(...)"
            )
        size = 0 if block_size is None else as_count(block_size, "block_size", MAX_UINT32)
        return Launch._of(
            self, None if count is None else as_count(count, "count"), size, None, stream, as_threads(threads)
        )

    def over_grid(
        self,
        blocks: ShapeLike,
        block_size: ShapeLike,
        *,
        shared_bytes: int = 0,
        stream: StreamLike | None = None,
        threads: int | None = None,
    ) -> "Launch":
        """For a cooperative kernel or one in CUDA C++. Each size is x, (x, y) or (x, y, z)."""
        if not self.takes_grid:
            raise ArgumentError(f"kernel {self.name!r} has independent items: call kernel.over(count)(...)")
        grid = (
            *as_xyz(blocks, "blocks"),
            *as_xyz(block_size, "block_size"),
            as_count(shared_bytes, "shared_bytes"),
        )
        return Launch._of(self, 0, 0, grid, stream, as_threads(threads))

    def __call__(self, /, *values: Any, **named: Any) -> None:
        self.over()(*values, **named)

    def _bind(self, values: tuple[Any, ...], named: dict[str, Any]) -> list[Any]:
        names = self._signature.names
        rest = names[len(values) :]
        if len(values) <= len(names) and named.keys() == set(rest):
            return [*values, *(named[name] for name in rest)]
        if len(values) > len(names):
            cause = f"{len(values)} arguments are given"
        elif extra := next((name for name in named if name not in rest), None):
            cause = f"{extra} is given twice" if extra in names else f"it has no argument {extra!r}"
            if extra not in names and extra in ("count", "stream", "block_size", "threads"):
                cause += f", which is an option of kernel.over({extra}=...)(...)"
        else:
            cause = f"it lacks {', '.join(name for name in rest if name not in named)}"
        raise ArgumentTypeError(f"{cause}; it takes {', '.join(names)}")

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}: {words}" for name, words in self.arguments.items())
        return f"<isthmus.Kernel {self.name}({listed}) on {self.device}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self._module, self.name)


class Launch:
    """A kernel with its count or grid and its options, from Kernel.over. Call it any number of times."""

    _kernel: Kernel
    _count: int | None
    _block_size: int
    _grid: tuple[int, ...] | None
    _stream: StreamLike | None
    _threads: int

    def __init__(self) -> None:
        raise ArgumentTypeError("a Launch comes from a Kernel, as with kernel.over(1000)")

    @staticmethod
    def _of(
        kernel: Kernel,
        count: int | None,
        block_size: int,
        grid: tuple[int, ...] | None,
        stream: StreamLike | None,
        threads: int,
    ) -> "Launch":
        launch = Launch.__new__(Launch)
        launch._kernel, launch._count, launch._block_size, launch._grid = kernel, count, block_size, grid
        launch._stream, launch._threads = stream, threads
        return launch

    def _choose_stream(self, arguments: Marshaller) -> Stream:
        device = arguments.device
        if self._stream is not None or device is CPU:
            return stream_on(device, self._stream)
        default = Stream.default(device)
        streams = (use.view.stream for use in arguments.uses if use.view.device is device)
        return next((stream for stream in streams if stream is not default), default)

    def __call__(self, /, *values: Any, **named: Any) -> None:
        kernel = self._kernel
        try:
            arguments = Marshaller(kernel._signature, kernel.device, kernel._bind(values, named))
            count = arguments.common_count() if self._count is None else self._count
        except Error as error:
            raise type(error)(f"kernel {kernel.name!r}: {error}") from error.__cause__
        stream = self._choose_stream(arguments)
        with ordered(arguments.uses, stream):
            _core.kernel_launch(
                kernel._handle,
                kernel._signature.type,
                bytes(arguments.sent),
                arguments.views,
                count,
                self._block_size,
                self._grid,
                self._threads,
                stream._handle,
            )
        arguments.download()

    def __repr__(self) -> str:
        extent = "its arrays' items" if self._count is None else f"{self._count} items"
        if self._grid:
            extent = f"{self._grid[:3]} blocks of {self._grid[3:6]}"
        return f"<isthmus.Launch of {self._kernel.name} over {extent}, on {self._kernel.device}>"
