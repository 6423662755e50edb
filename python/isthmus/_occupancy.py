"""How many blocks of a kernel fit on one of a GPU's multiprocessors."""

from dataclasses import dataclass

from . import _core
from ._arguments import as_count
from ._devices import Device, DeviceLike
from ._errors import ArgumentTypeError

MAX_UINT32 = 2**32 - 1
SM_RESOURCES = ("warps", "registers", "shared_memory", "blocks")  # by ist_sm_resource


@dataclass(frozen=True)
class Occupancy:
    """The share of a multiprocessor's warps that blocks of one kind fill."""

    limited_by: tuple[str, ...]
    """Some of "warps", "registers", "shared_memory" and "blocks"."""
    reason: str | None
    """Why the block cannot launch, if it cannot."""
    occupancy: float
    blocks_per_sm: int
    warps_per_sm: int
    max_warps_per_sm: int
    best_block_size: int
    block_size: int
    registers: int
    shared_bytes: int
    architecture: int


def find_occupancy(
    kernel: _core.Handle | None,
    device: _core.Handle | None,
    architecture: str | None,
    block_size: int | None,
    registers: int,
    shared_bytes: int,
) -> Occupancy:
    allowed, reason, share, blocks, *rest = _core.occupancy(
        kernel,
        device,
        architecture,
        0 if block_size is None else as_count(block_size, "block_size", MAX_UINT32),
        as_count(registers, "registers", MAX_UINT32),
        as_count(shared_bytes, "shared_bytes"),
    )
    limits = tuple(name for name, room in zip(SM_RESOURCES, allowed, strict=True) if room == blocks)
    return Occupancy(limits, reason or None, share, blocks, *rest)


def occupancy(
    device: DeviceLike | None = None,
    *,
    architecture: int | float | str | None = None,
    block_size: int | None = None,
    registers: int = 0,
    shared_bytes: int = 0,
) -> Occupancy:
    """For a GPU, which is "auto" by default, or with no GPU for an `architecture` such as 90 or "sm_90".

    Without `block_size` it takes the best one. Kernel.occupancy fills in a kernel's own needs.
    """
    if architecture is None:
        return find_occupancy(
            None, Device(device or "auto")._handle, None, block_size, registers, shared_bytes
        )
    if device is not None:
        raise ArgumentTypeError("give either device or architecture")
    return find_occupancy(None, None, str(architecture), block_size, registers, shared_bytes)
