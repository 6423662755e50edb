"""The tuples that the C module takes in place of the library's structs."""

from typing import TypeAlias

from ._core import Handle

# A container, or a type, an address and a count.
Ref: TypeAlias = Handle | tuple[Handle, int, int]

# A type, an address, a count, the components of each entry, and a stride.
Strided: TypeAlias = tuple[Handle, int, int, int, int]

Part: TypeAlias = tuple[Ref, str | None] | Strided

# The size, the spacing and the origin.
Grid: TypeAlias = tuple[tuple[int, int, int], tuple[float, float, float], tuple[float, float, float]]

# The preferred device, a label, the host's resource, the device's, and whether the items are left unset.
ArrayOptions: TypeAlias = tuple[str | None, str | None, Handle | None, Handle | None, bool]

# Starts, ends, a device, a stream and threads.
Tracing: TypeAlias = tuple[Part, Part, str | None, Handle | None, int]

# A name, the address of numbers, and no texts or one for each row.
HoleColumn: TypeAlias = tuple[str | None, int, list[bytes]]

# Columns, and the number of rows.
HoleFrame: TypeAlias = tuple[list[HoleColumn], int]

# A path or a frame, and a choice of columns.
HoleTable: TypeAlias = tuple[bytes | HoleFrame, str]

# A mesh, starts, ends, a stream, threads, whether the ends are open, and whether they are directions.
Query: TypeAlias = tuple[Handle, Strided, Strided, Handle | None, int, bool, bool, tuple[Handle, ...]]
