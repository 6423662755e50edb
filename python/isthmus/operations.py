"""Arithmetic on placed arrays, images and their parts, on the device where the data is.

Other libraries' arrays serve too. The arrays of one call have the same shape, and any number types. `out` may
be a source, and is returned. A call runs on `stream`, or else on the default stream of `out`'s device, and on
a GPU it returns once the work is queued. Integer results are rounded to nearest and held to their range.
"""

from ._operations import (
    add,
    add_weighted,
    clamp,
    copy,
    divide,
    divide_or_zero,
    fill,
    in_range,
    magnitude,
    mask,
    max,
    maximum,
    min,
    minimum,
    multiply,
    scale,
    subtract,
    sum,
    threshold,
)

__all__ = [
    "add",
    "add_weighted",
    "clamp",
    "copy",
    "divide",
    "divide_or_zero",
    "fill",
    "in_range",
    "magnitude",
    "mask",
    "max",
    "maximum",
    "min",
    "minimum",
    "multiply",
    "scale",
    "subtract",
    "sum",
    "threshold",
]
