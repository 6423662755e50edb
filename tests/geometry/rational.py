"""The definition of a contact, in unbounded integers. It shares no formula with the library: it finds the
point where the line meets the plane, and then that point's weights."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np


class Contact(NamedTuple):
    t: Fraction
    triangle: int
    u: Fraction
    v: Fraction


def minus(a, b):
    return [x - y for x, y in zip(a, b, strict=True)]


def dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a, b):
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def meet(start, end, index, a, b, c):
    ab, ac = minus(b, a), minus(c, a)
    normal = cross(ab, ac)
    above, below = dot(normal, minus(start, a)), dot(normal, minus(end, a))
    if above == below or above * below > 0:
        return None
    t = Fraction(above, above - below)
    # The point less a, times t's denominator.
    offset = [(p - o) * t.denominator + (q - p) * t.numerator for p, q, o in zip(start, end, a, strict=True)]
    whole = dot(normal, normal) * t.denominator
    u, v = dot(cross(offset, ac), normal), dot(cross(ab, offset), normal)
    if u < 0 or v < 0 or u + v > whole:
        return None
    return Contact(t, index, Fraction(u, whole), Fraction(v, whole))


def as_integers(*arrays):
    """The rows of all the arrays, scaled by one number."""
    unit = max((x.as_integer_ratio()[1] for array in arrays for x in array.ravel().tolist()), default=1)
    return [[[int(Fraction(x) * unit) for x in row] for row in array.tolist()] for array in arrays]


def contacts(vertices, triangles, segments):
    """For each segment its distinct contacts, nearest first, each with its lowest triangle."""
    points, lines = as_integers(vertices, segments)
    low, high = vertices[triangles].min(1), vertices[triangles].max(1)
    result = []
    for line, ends in zip(lines, segments.reshape(-1, 2, 3), strict=True):
        by_fraction = {}
        for index in np.flatnonzero(((low <= ends.max(0)) & (high >= ends.min(0))).all(1)).tolist():
            if found := meet(line[:3], line[3:], index, *(points[k] for k in triangles[index])):
                by_fraction.setdefault(found.t, found)
        result.append(sorted(by_fraction.values()))
    return result
