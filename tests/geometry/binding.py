"""Just enough ctypes to query a mesh from a test."""

import ctypes as c
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

SCALARS = {
    name: k + 1
    for k, name in enumerate(
        ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
    )
}
MODES = {"first": 0, "any": 1, "count": 2}
DEVICE_MEMORY = 1
BUILDERS = {"auto": 0, "sah": 1, "radix": 2}
OUTPUTS = {
    "hit": "u1",
    "count": "i8",
    "triangle": "i4",
    "t": "f8",
    "distance": "f8",
    "point": "3f8",
    "u": "f8",
    "v": "f8",
    "normal": "3f8",
    "surface": "i4",
}
PLACES = {"contains": "u1", "where": "u1", "surface": "i4"}
CONTACT = np.dtype(
    [(name, OUTPUTS[name]) for name in ("t", "distance", "point", "u", "v", "triangle", "surface")]
    + [("side", "i8")]
)
INTERVAL = np.dtype([("t", "2f8"), ("distance", "2f8"), ("triangle", "2i4"), ("surface", "i8")])
OUTPUTS_OF = {
    "any": ["hit"],
    "count": ["hit", "count"],
    "first": [name for name in OUTPUTS if name != "count"],
}


class Triples(c.Structure):
    _fields_ = (("data", c.c_void_p), ("type", c.c_int), ("count", c.c_uint64), ("stride", c.c_ssize_t))


class Space(c.Structure):
    _fields_ = (("device", c.c_void_p), ("kind", c.c_int))


class Strided(c.Structure):
    _fields_ = (("data", c.c_void_p), ("stride", c.c_ssize_t))


class Outputs(c.Structure):
    _fields_ = (*((name, Strided) for name in OUTPUTS), ("reserved", c.c_uint64 * 16))


class LocateOutputs(c.Structure):
    _fields_ = (*((name, Strided) for name in PLACES), ("reserved", c.c_uint64 * 16))


class Options(c.Structure):
    _fields_ = (
        ("mode", c.c_int),
        ("threads", c.c_uint32),
        ("device", c.c_void_p),
        ("unused", c.c_void_p * 3),
        ("has_open_ends", c.c_bool),
        ("are_rays", c.c_bool),
        ("reserved", c.c_uint64 * 10),
    )


class Surfaces(c.Structure):
    _fields_ = (("names", c.POINTER(c.c_char_p)), ("count", c.c_uint32), ("of_triangle", c.c_void_p))


class MeshOptions(c.Structure):
    _fields_ = (
        ("surfaces", c.POINTER(Surfaces)),
        ("stream", c.c_void_p),
        ("builder", c.c_int),
        ("threads", c.c_uint32),
        ("reserved", c.c_uint64 * 9),
    )


class Tree(NamedTuple):
    builder: str = "auto"
    is_held: bool = False  # the vertices are in the device's memory
    is_refitted: bool = False  # from links that were built for other vertices


def address(array):
    return c.c_void_p(array.ctypes.data)


def triples(rows):
    assert rows.strides[1] == rows.itemsize or len(rows) == 0
    return Triples(rows.ctypes.data, SCALARS[rows.dtype.name], len(rows), rows.strides[0])


class Library:
    def __init__(self, build):
        self.functions = c.CDLL(str(build / "geometry/libisthmus_geometry.so"))
        self.functions.ist_last_error.restype = c.c_char_p

    def call(self, name, *arguments):
        assert getattr(self.functions, name)(*arguments) == 0, self.functions.ist_last_error().decode()

    def take_rows(self, rows, count, dtype):
        """The offsets and the items of a jagged vector, which it releases."""
        first, offsets = c.c_uint64(0), np.empty(count + 1, "i8")
        self.call("ist_jagged_read_offsets", rows, first, c.c_uint64(count + 1), None, address(offsets))
        self.functions.ist_jagged_type.restype = c.c_void_p
        items, item = np.empty(offsets[-1], dtype), c.c_void_p(self.functions.ist_jagged_type(rows))
        self.call("ist_jagged_read", rows, first, c.c_uint64(len(items)), None, item, address(items))
        self.functions.ist_jagged_release(rows)
        return offsets, items

    def lay(self, stack, vertices, device):
        """The vertices in a device's memory, until the stack closes."""
        rows, resource, block = np.ascontiguousarray(vertices), c.c_void_p(), c.c_void_p()
        size = c.c_size_t(rows.nbytes)
        self.call("ist_resource_default", Space(device, DEVICE_MEMORY), c.byref(resource))
        stack.callback(self.functions.ist_resource_release, resource)
        self.call("ist_allocate", resource, size, c.c_size_t(0), None, c.byref(block))
        stack.callback(self.functions.ist_deallocate, resource, block, size, None)
        self.call("ist_copy", address(rows), size, None, block)
        return Triples(block, SCALARS[rows.dtype.name], len(rows))

    def mesh(self, stack, device, vertices, triangles, surfaces, tree):
        triangles = np.ascontiguousarray(triangles, np.int64)
        surfaces = np.zeros(len(triangles), "u4") if surfaces is None else np.array(surfaces, "u4")
        count = int(surfaces.max(initial=0)) + 1
        named = Surfaces((c.c_char_p * count)(*count * [b"name"]), count, surfaces.ctypes.data)
        options = c.byref(MeshOptions(c.pointer(named), builder=BUILDERS[tree.builder]))
        points = self.lay(stack, vertices, device) if tree.is_held else triples(vertices)
        mesh, moved, earlier = c.c_void_p(), c.c_void_p(), np.roll(vertices, (len(vertices) // 3, 1), (0, 1))
        first = triples(earlier) if tree.is_refitted else points
        self.call("ist_mesh_create", first, triples(triangles), options, c.byref(mesh))
        stack.callback(self.functions.ist_mesh_release, mesh)
        if not tree.is_refitted:
            return mesh
        self.call("ist_mesh_prepare", mesh, device, None)
        self.call("ist_mesh_create_refitted", mesh, points, None, c.byref(moved))
        stack.callback(self.functions.ist_mesh_release, moved)
        return moved

    def answers(
        self, device, vertices, triangles, segments, modes=MODES, surfaces=None, tree=None, **options
    ):
        """Every output of each mode, as answers[mode][name]. `locate` is for the segments' starts."""
        handle = c.c_void_p()
        self.call("ist_device_get", device.encode(), c.byref(handle))
        with ExitStack() as stack:
            mesh = self.mesh(stack, handle, vertices, triangles, surfaces, tree or Tree())
            return {
                mode: self.query(mesh, mode, segments, Options(MODES.get(mode, 0), 0, handle, **options))
                for mode in modes
            }

    def query(self, mesh, mode, segments, options):
        ends, options = (triples(segments[:, :3]), triples(segments[:, 3:])), c.byref(options)
        if mode in ("all", "intervals"):
            rows = c.c_void_p()
            call = (
                ("ist_mesh_intersect_all", mesh, *ends, None)
                if mode == "all"
                else ("ist_mesh_intervals", mesh, *ends)
            )
            self.call(*call, None, options, c.byref(rows), None)
            offsets, items = self.take_rows(rows, len(segments), CONTACT if mode == "all" else INTERVAL)
            return {"offsets": offsets} | {name: items[name].copy() for name in items.dtype.names}
        types = PLACES if mode == "locate" else {name: OUTPUTS[name] for name in OUTPUTS_OF[mode]}
        arrays = {name: np.full(len(segments), 99, dtype) for name, dtype in types.items()}
        strided = {name: Strided(array.ctypes.data) for name, array in arrays.items()}
        if mode == "locate":
            self.call("ist_mesh_locate", mesh, ends[0], options, c.byref(LocateOutputs(**strided)), None)
        else:
            self.call("ist_mesh_intersect", mesh, *ends, options, c.byref(Outputs(**strided)), None)
        return arrays


def assert_same_bits(answers, expected):
    for mode, arrays in expected.items():
        for name, array in arrays.items():
            bits = f"u{array.itemsize}"
            np.testing.assert_array_equal(answers[mode][name].view(bits), array.view(bits), f"{mode}: {name}")
