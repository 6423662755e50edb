"""Devices, and where data is."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias, get_args

from . import _core
from ._arguments import as_count, as_text, kind_of
from ._caching import cached_property
from ._errors import ArgumentTypeError, UnavailableError

Memory: TypeAlias = Literal["host", "device", "pinned", "managed"]
MEMORY_KINDS: tuple[Memory, ...] = get_args(Memory)  # by ist_memory_kind


@dataclass(frozen=True)
class DeviceCounters:
    """The bytes that placed arrays now hold on a device, and its copies so far.

    Peer copies are those that the driver made from another device's memory to this one's.
    """

    held_bytes: int
    uploads: int
    uploaded_bytes: int
    downloads: int
    downloaded_bytes: int
    peer_copies: int
    peer_copied_bytes: int


class Device:
    """A device by its name: "cpu", "cuda", "cuda:1", "hip", "opencl", "emu" or "auto".

    An absent one raises UnavailableError.

    Each device has one object, and serves wherever its name does.
    """

    _handle: _core.Handle
    _name: str

    def __new__(cls, name: "DeviceLike" = "auto") -> "Device":
        if isinstance(name, Device):
            return name
        return device_of(_core.device_get(name_of(name)))

    @property
    def name(self) -> str:
        """The full name, such as "cuda:0"."""
        return self._name

    @cached_property
    def backend(self) -> str:
        """The name without its index, such as "cuda"."""
        return self._name.partition(":")[0]

    @cached_property
    def index(self) -> int:
        """Its number among its back end's devices."""
        return int(self._name.partition(":")[2] or 0)

    @property
    def model(self) -> str:
        return _core.device_describe(self._handle)[0]

    @property
    def memory_bytes(self) -> int:
        return _core.device_describe(self._handle)[1]

    @property
    def free_bytes(self) -> int:
        return _core.device_describe(self._handle)[2]

    @property
    def compute_units(self) -> int:
        """Multiprocessors, or the threads that the CPU uses by default."""
        return _core.device_describe(self._handle)[3]

    @property
    def architecture(self) -> int:
        """CUDA's compute capability times ten, as in 90; otherwise 0."""
        return _core.device_describe(self._handle)[4]

    def properties(self) -> dict[str, str | int | bool | tuple[int, int, int] | None]:
        """All else that the device tells of itself. What it does not have is None."""
        return dict(_core.device_read_properties(self._handle))

    def counters(self) -> DeviceCounters:
        return DeviceCounters(*_core.device_read_counters(self._handle))

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"<isthmus.Device {self._name}: {self.model}>"

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, str) and other == self._name)

    def __hash__(self) -> int:
        return hash(self._name)

    def __reduce__(self) -> tuple[type["Device"], tuple[str]]:
        return Device, (self._name,)


DeviceLike: TypeAlias = Device | str

known: dict[int, Device] = {}


def device_of(handle: _core.Handle) -> Device:
    if device := known.get(handle.address):
        return device
    device = object.__new__(Device)
    device._handle, device._name = handle, _core.device_name(handle)
    return known.setdefault(handle.address, device)


def name_of(device: DeviceLike, argument: str = "device") -> str:
    if not isinstance(device, Device | str):
        raise ArgumentTypeError(
            f"{argument} must be a Device or a name such as 'cuda:0', not {kind_of(device)}"
        )
    return device.name if isinstance(device, Device) else as_text(device, argument)


CPU = Device("cpu")


def device_or_cpu(name: str) -> Device:
    """For a pickle, which may name a device that this machine lacks."""
    try:
        return Device(name)
    except UnavailableError:
        return CPU


def devices() -> list[Device]:
    """The CPU, emu:0, and every GPU that can be used."""
    return [device_of(handle) for handle in _core.device_enumerate()]


def configure_emu(
    device: DeviceLike = "emu",
    *,
    capacity_bytes: int = 0,
    seed: int = 0,
    fail_allocation: int = 0,
    fail_copy: int = 0,
) -> None:
    """Replaces all settings of an emulated GPU.

    A `capacity_bytes` of 0 is 4 GiB. `seed` chooses the order of queued work. The last two make the Nth
    allocation or copy from now fail, once.
    """
    _core.emu_configure(
        Device(device)._handle,
        as_count(capacity_bytes, "capacity_bytes"),
        as_count(seed, "seed"),
        as_count(fail_allocation, "fail_allocation"),
        as_count(fail_copy, "fail_copy"),
    )


class Location(str):
    """Where data or an algorithm is, in words such as "cuda:0 (NVIDIA H200) and host".

    `device` is that Device, and `is_preferred` is false if the preferred one gave way.
    """

    device: Device
    is_preferred: bool

    def __new__(cls, words: str, device: Device = CPU, is_preferred: bool = True) -> Self:
        location = super().__new__(cls, words)
        location.device, location.is_preferred = device, is_preferred
        return location


def location_of(found: tuple[str, _core.Handle, bool]) -> Location:
    return Location(found[0], device_of(found[1]), found[2])
