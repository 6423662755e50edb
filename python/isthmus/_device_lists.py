"""Several devices that share a mesh's queries, by their names between commas."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TypeAlias

from . import _core
from ._devices import CPU, Device, DeviceLike, device_of, name_of
from ._errors import ArgumentError, UnavailableError

DevicesLike: TypeAlias = DeviceLike | Sequence[DeviceLike]


def names_of(devices: DevicesLike, argument: str = "device") -> str:
    if not isinstance(devices, list | tuple):
        return name_of(devices, argument)  # type: ignore[arg-type]
    if not devices:
        raise ArgumentError(f"{argument} is an empty list")
    return ",".join(name_of(each, f"each of {argument}") for each in devices)


def is_list(names: str) -> bool:
    return "," in names or names == "all"


def find_devices(names: str) -> tuple[Device, ...]:
    """Each must be present."""
    return tuple(map(device_of, _core.device_list_get(names)))


def present_devices(names: str) -> list[Device]:
    """For a wish, which may name devices that this machine lacks, or that are one and the same here."""
    found: list[Device] = []
    for name in map(str.strip, names.split(",")):
        with suppress(UnavailableError):
            found += (each for each in find_devices(name) if name != "all" or each is not CPU)
    return list(dict.fromkeys(found))
