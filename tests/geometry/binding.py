"""Just enough ctypes to query a mesh from a test."""

import ctypes as c

import numpy as np

SCALARS = {"int64": 7, "float32": 9, "float64": 10}
MODES = {"first": 0, "any": 1, "count": 2}
OUTPUTS = {
    "hit": "u1",
    "count": "i8",
    "triangle": "i4",
    "t": "f8",
    "distance": "f8",
    "point": "3f8",
    "u": "f8",
    "v": "f8",
}
OUTPUTS_OF = {
    "any": ["hit"],
    "count": ["hit", "count"],
    "first": [name for name in OUTPUTS if name != "count"],
}


class Triples(c.Structure):
    _fields_ = (("data", c.c_void_p), ("type", c.c_int), ("count", c.c_uint64), ("stride", c.c_ssize_t))


class Strided(c.Structure):
    _fields_ = (("data", c.c_void_p), ("stride", c.c_ssize_t))


class Outputs(c.Structure):
    _fields_ = (*((name, Strided) for name in OUTPUTS), ("reserved", c.c_uint64 * 16))


class Options(c.Structure):
    _fields_ = (("mode", c.c_int), ("threads", c.c_uint32), ("device", c.c_void_p), ("rest", c.c_uint64 * 14))


def triples(rows):
    assert rows.strides[1] == rows.itemsize or len(rows) == 0
    return Triples(rows.ctypes.data, SCALARS[rows.dtype.name], len(rows), rows.strides[0])


class Library:
    def __init__(self, build):
        self.functions = c.CDLL(str(build / "libisthmus_for_ctypes.so"))
        self.functions.ist_last_error.restype = c.c_char_p

    def call(self, name, *arguments):
        assert getattr(self.functions, name)(*arguments) == 0, self.functions.ist_last_error().decode()

    def answers(self, device, vertices, triangles, segments):
        """Every output of every mode, as answers[mode][name]."""
        mesh, handle = c.c_void_p(), c.c_void_p()
        self.call("ist_device_get", device.encode(), c.byref(handle))
        triangles = np.ascontiguousarray(triangles, np.int64)
        self.call("ist_mesh_create", triples(vertices), triples(triangles), c.byref(mesh))
        try:
            return {mode: self.query(mesh, handle, mode, segments) for mode in MODES}
        finally:
            self.functions.ist_mesh_release(mesh)

    def query(self, mesh, device, mode, segments):
        arrays = {name: np.full(len(segments), 99, OUTPUTS[name]) for name in OUTPUTS_OF[mode]}
        outputs = Outputs(**{name: Strided(array.ctypes.data) for name, array in arrays.items()})
        options = Options(MODES[mode], 0, device)
        starts, ends = triples(segments[:, :3]), triples(segments[:, 3:])
        self.call("ist_mesh_intersect", mesh, starts, ends, c.byref(options), c.byref(outputs), None)
        return arrays


def assert_same_bits(answers, expected):
    for mode, arrays in expected.items():
        for name, array in arrays.items():
            bits = f"u{array.itemsize}"
            np.testing.assert_array_equal(answers[mode][name].view(bits), array.view(bits), f"{mode}: {name}")
