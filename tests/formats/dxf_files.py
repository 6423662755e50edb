"""Writes DXF files. An entity, a block or a drawing is a list of groups: pairs of a code and a value."""

import struct
from itertools import chain


def point(xyz, first_code=10):
    return [(first_code + 10 * axis, float(x)) for axis, x in enumerate(xyz)]


def entity(kind, *groups, layer="0"):
    return [(0, kind), (8, layer), *groups]


def face(corners, layer="0", kind="3DFACE"):
    return entity(kind, *chain(*(point(xyz, 10 + k) for k, xyz in enumerate(corners))), layer=layer)


def polyface(points, faces, layer="0"):
    """Every other edge is hidden."""
    groups = entity("POLYLINE", (66, 1), (70, 64), (71, len(points)), (72, len(faces)), layer=layer)
    for xyz in points:
        groups += entity("VERTEX", *point(xyz), (70, 192))
    for corners in faces:
        indices = [(71 + k, (i + 1) * (-1) ** k) for k, i in enumerate(corners)]
        groups += entity("VERTEX", *point([0, 0, 0]), (70, 128), *indices)
    return groups + entity("SEQEND")


def grid(rows, flags=0):
    groups = entity("POLYLINE", (70, 16 | flags), (71, len(rows)), (72, len(rows[0])))
    for xyz in chain(*rows):
        groups += entity("VERTEX", *point(xyz), (70, 64))
    return groups + entity("SEQEND")


def mesh(points, faces, smoothing=0):
    """Its preview before, and its edges and overrides after, use the codes of its counts and lists again."""
    items = [item for corners in faces for item in [len(corners), *corners]]
    groups = entity("MESH", (92, 2), (310, b"\0\xff"), (100, "AcDbSubDMesh"), (71, 2), (91, smoothing))
    groups += [(92, len(points)), *chain(*map(point, points)), (93, len(items)), *((90, i) for i in items)]
    return [*groups, (94, 1), (90, 0), (90, 1), (95, 0), (90, 1), (91, 7), (92, 1)]


def block(name, entities, base=(0, 0, 0), flags=0):
    return [*entity("BLOCK", (2, name), (70, flags), *point(base)), *chain(*entities), (0, "ENDBLK")]


def insert(name, *groups, at=(0, 0, 0), layer="0"):
    return entity("INSERT", (2, name), *point(at), *groups, layer=layer)


def section(name, groups):
    return [(0, "SECTION"), (2, name), *groups, (0, "ENDSEC")]


def drawing(entities, blocks=(), code_page=None):
    groups = section("HEADER", [(9, "$DWGCODEPAGE"), (3, code_page)]) if code_page else []
    groups += section("BLOCKS", chain(*blocks)) if blocks else []
    return [*groups, *section("ENTITIES", chain(*entities)), (0, "EOF")]


def text(groups, encoding="utf-8"):
    spelled = (f"{code:3}\n{value.hex() if isinstance(value, bytes) else value}\n" for code, value in groups)
    return "".join(spelled).encode(encoding)


def binary_value(code, value):
    if isinstance(value, bytes):
        return bytes([len(value)]) + value
    if isinstance(value, str):
        return value.encode() + b"\0"
    if code in range(10, 60) or code in range(210, 240):
        return struct.pack("<d", value)
    return struct.pack("<i" if code in range(90, 100) else "<h", value)


def binary(groups, has_wide_codes=True):
    parts = [b"AutoCAD Binary DXF\r\n\x1a\0"]
    for code, value in groups:
        wide = struct.pack("<H", code)
        parts += [wide if has_wide_codes else wide[:1] if code < 255 else b"\xff" + wide]
        parts += [binary_value(code, value)]
    return b"".join(parts)
