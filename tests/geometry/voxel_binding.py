"""Just enough ctypes to trace segments from a test."""

import ctypes as c
from contextlib import contextmanager

import numpy as np
from binding import SCALARS, address

CROSSING = np.dtype([("voxel", "i8"), ("length", "f8")])


class Grid(c.Structure):
    _fields_ = (("size", c.c_uint64 * 3), ("spacing", c.c_double * 3), ("origin", c.c_double * 3))

    def planes(self, axis):
        return self.origin[axis] + np.arange(self.size[axis] + 1) * self.spacing[axis]


class Part(c.Structure):
    _fields_ = (("whole", c.c_uint64 * 6), ("path", c.c_char_p))


class Options(c.Structure):
    _fields_ = (("preferred_device", c.c_char_p), ("rest", c.c_uint64 * 15))


class Tracer:
    def __init__(self, library, device):
        self.call, self.functions, self.take_rows = library.call, library.functions, library.take_rows
        self.options = c.byref(Options(device.encode()))

    def get(self, result, name, *arguments):
        function = getattr(self.functions, name)
        function.restype = result
        return function(*arguments)

    def pointer(self, name, *arguments):
        return c.c_void_p(self.get(c.c_void_p, name, *arguments))

    def type_of(self, array):
        return self.pointer("ist_type_of_scalar", SCALARS[array.dtype.name])

    def part(self, rows):
        sizes = map(c.c_int64, (len(rows), rows.shape[1] if rows.ndim == 2 else 1, rows.strides[0]))
        return self.get(Part, "ist_strided_part", self.type_of(rows), address(rows), *sizes)

    def ends(self, segments):
        return self.part(segments[:, :3]), self.part(segments[:, 3:])

    @contextmanager
    def image(self, grid, voxels):
        """The part of an image that holds `voxels`, which afterwards get what it then holds."""
        image, item = c.c_void_p(), self.type_of(voxels)
        first, count = c.c_uint64(0), c.c_uint64(voxels.size)
        self.call("ist_image_create", item, c.byref(grid), None, None, c.byref(image))
        try:
            array = self.pointer("ist_image_array", image)
            self.call("ist_array_write", array, first, item, address(voxels), count, None)
            yield self.get(Part, "ist_image_part", image, None)
            self.call("ist_array_read", array, first, count, None, item, address(voxels))
        finally:
            self.functions.ist_image_release(image)

    def traverse(self, grid, segments):
        """An array of crossings for each segment."""
        offsets, crossings = self.traverse_flat(grid, segments)
        return np.split(crossings, offsets[1:-1])

    def traverse_flat(self, grid, segments):
        rows = c.c_void_p()
        ends = self.ends(segments)
        self.call("ist_voxels_traverse", c.byref(grid), *ends, None, self.options, c.byref(rows), None)
        return self.take_rows(rows, len(segments), CROSSING)

    def project(self, grid, voxels, segments):
        values = np.full(len(segments), np.nan)
        with self.image(grid, voxels) as image:
            self.call(
                "ist_voxels_project", image, *self.ends(segments), self.options, self.part(values), None
            )
        return values

    def back_project(self, grid, voxels, segments, values):
        voxels, part = voxels.copy(), self.part(values)
        with self.image(grid, voxels) as image:
            self.call("ist_voxels_back_project", part, *self.ends(segments), self.options, image, None)
        return voxels
