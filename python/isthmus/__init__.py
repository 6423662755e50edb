"""Data that lives on the CPU and on GPUs, shared with no copy, and exact queries against meshes.

    mesh = isthmus.Mesh.load("terrain.ply")
    hits = mesh.first_hit(start, end)  # NumPy in, NumPy out; CuPy or PyTorch arrays stay on their GPU
    hits.point[hits.hit]

Begin with the help of one of these:

- Mesh and Holes, for segments, rays, points and drill holes.
- Array, Table and Image, for data with a preferred device; then operations, save and load.
- Module, for kernels from source.
- Resource, and set_cupy_allocator and its like, for one pool of memory.
"""

from . import _core, compat, operations
from ._appenders import Appender, JaggedAppender, TableAppender
from ._arrays import Array, Table
from ._cupy_allocator import set_cupy_allocator
from ._devices import Device, DeviceCounters, Location, configure_emu, devices
from ._documents import Document, load, save
from ._errors import (
    ArgumentError,
    ArgumentTypeError,
    DataError,
    DataWarning,
    DeviceError,
    Error,
    FileError,
    LimitError,
    MissingFileError,
    MisuseWarning,
    OutOfMemoryError,
    UnavailableError,
)
from ._hits import AllHits, FirstHits, Intervals, Where
from ._holes import Holes
from ._image import Image, VoxelCrossings
from ._importing import view
from ._inspection import Comparison, compare, dump, profiler_range
from ._jagged import Jagged
from ._kernel import Kernel, Launch
from ._mesh import Mesh
from ._module import Module
from ._numba_allocator import set_numba_allocator
from ._occupancy import Occupancy, occupancy
from ._params import Params
from ._placed import Part
from ._resources import Resource, ResourceStats, label
from ._streams import Event, Stream
from ._torch_allocator import set_torch_allocator, torch_mem_pool
from ._types import record
from ._view import View

__version__ = _core.VERSION

__all__ = [
    "AllHits",
    "Appender",
    "ArgumentError",
    "ArgumentTypeError",
    "Array",
    "Comparison",
    "DataError",
    "DataWarning",
    "Device",
    "DeviceCounters",
    "DeviceError",
    "Document",
    "Error",
    "Event",
    "FileError",
    "FirstHits",
    "Holes",
    "Image",
    "Intervals",
    "Jagged",
    "JaggedAppender",
    "Kernel",
    "Launch",
    "LimitError",
    "Location",
    "Mesh",
    "MissingFileError",
    "MisuseWarning",
    "Module",
    "Occupancy",
    "OutOfMemoryError",
    "Params",
    "Part",
    "Resource",
    "ResourceStats",
    "Stream",
    "Table",
    "TableAppender",
    "UnavailableError",
    "View",
    "VoxelCrossings",
    "Where",
    "compare",
    "compat",
    "configure_emu",
    "devices",
    "dump",
    "label",
    "load",
    "occupancy",
    "operations",
    "profiler_range",
    "record",
    "save",
    "set_cupy_allocator",
    "set_numba_allocator",
    "set_torch_allocator",
    "torch_mem_pool",
    "view",
]

# Pickles and tracebacks then have the public names, which stay when the private modules change.
for _names in globals(), vars(compat), vars(operations):
    for _name in _names["__all__"]:
        if callable(_public := _names[_name]):
            _public.__module__ = _names["__name__"]
Stream.default.__module__ = Resource.default.__module__ = __name__
