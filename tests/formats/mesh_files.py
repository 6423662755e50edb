"""Writes meshes in every format, and loads files through the library."""

import struct
import subprocess
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import dxf_files as dxf
import numpy as np

Points = Sequence[Sequence[float]]
Faces = Sequence[Sequence[int]]


class Mesh(NamedTuple):
    vertices: np.ndarray
    triangles: np.ndarray
    surface_of: np.ndarray
    names: list[str]

    @property
    def corners(self) -> np.ndarray:
        return self.vertices[self.triangles]

    @property
    def labels(self) -> list[str]:
        """The name of each triangle's surface."""
        return [self.names[surface] for surface in self.surface_of]


def parse_mesh(line: str) -> Mesh | str:
    if line.startswith("error "):
        return line.removeprefix("error ")
    coordinates, indices, surfaces, names = line.split("/")
    return Mesh(
        np.array([float.fromhex(word) for word in coordinates.split()]).reshape(-1, 3),
        np.array(indices.split(), dtype=int).reshape(-1, 3),
        np.array(surfaces.split(), dtype=int),
        [bytes.fromhex(name).decode() for name in names.split()],
    )


def load_named(build: Path, folder: Path, names: Sequence[str], *options: str) -> list[Mesh | str]:
    """Gives the mesh, or the message, for each name, which may be several with '+' between them."""
    command = [build / "tests/formats/print_meshes", *options, *names]
    printed = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    results = [parse_mesh(line.decode(errors="replace")) for line in printed.splitlines()]
    assert len(results) == len(names)
    return results


def load_all(
    build: Path, folder: Path, extension: str, contents: Iterable[bytes], *options: str
) -> list[Mesh | str]:
    """Gives the mesh, or the message, for each of the contents. The files are 0.ext, 1.ext and so on."""
    names = []
    for number, content in enumerate(contents):
        names.append(f"{number}{extension}")
        (folder / names[-1]).write_bytes(content)
    return load_named(build, folder, names, *options)


def lines(rows: Iterable[Iterable[object]]) -> bytes:
    return "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()


def obj(points: Points, faces: Faces) -> bytes:
    return lines(["v", *point] for point in points) + lines(["f", *(i + 1 for i in face)] for face in faces)


def text_body(points: Points, faces: Faces) -> bytes:
    return lines(points) + lines([len(face), *face] for face in faces)


def text_off(points: Points, faces: Faces) -> bytes:
    return lines([["OFF"], [len(points), len(faces), 0]]) + text_body(points, faces)


def binary_off(points: Points, faces: Faces) -> bytes:
    parts = [b"OFF BINARY\n", struct.pack(">3i", len(points), len(faces), 0)]
    parts += [struct.pack(">3f", *point) for point in points]
    parts += [struct.pack(f">{len(face) + 2}i", len(face), *face, 0) for face in faces]
    return b"".join(parts)


def ply_header(encoding: str, points: Points, faces: Faces) -> bytes:
    return (
        f"ply\nformat {encoding} 1.0\nelement vertex {len(points)}\n"
        "property double x\nproperty double y\nproperty double z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    ).encode()


def text_ply(points: Points, faces: Faces) -> bytes:
    return ply_header("ascii", points, faces) + text_body(points, faces)


def binary_ply(order: str, points: Points, faces: Faces) -> bytes:
    parts = [ply_header("binary_big_endian" if order == ">" else "binary_little_endian", points, faces)]
    parts += [struct.pack(f"{order}3d", *point) for point in points]
    parts += [struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in faces]
    return b"".join(parts)


def text_stl(points: Points, faces: Faces) -> bytes:
    rows: list[list[object]] = [["solid part"]]
    for face in faces:
        rows += [["facet normal 0 0 0"], ["outer loop"], *(["vertex", *points[i]] for i in face)]
        rows += [["endloop"], ["endfacet"]]
    return lines([*rows, ["endsolid"]])


def binary_stl(points: Points, faces: Faces, order: str = "<") -> bytes:
    """Its header begins as a text file does."""
    parts = [b"solid part\nfacet normal 0 0 1\n".ljust(80), struct.pack(order + "I", len(faces))]
    parts += [
        struct.pack(order + "12fH", 0, 0, 0, *(x for i in face for x in points[i]), 0) for face in faces
    ]
    return b"".join(parts)


def tsurf(points: Points, faces: Faces) -> bytes:
    rows: list[list[object]] = [["GOCAD TSurf 1"], ["HEADER {"], ["name:part"], ["}"], ["TFACE"]]
    rows += [["VRTX", i + 1, *point] for i, point in enumerate(points)]
    return lines([*rows, *(["TRGL", *(i + 1 for i in face)] for face in faces), ["END"]])


def dxf_of_faces(points: Points, faces: Faces) -> bytes:
    return dxf.text(dxf.drawing([dxf.face([points[i] for i in face]) for face in faces]))


def binary_dxf_of_polyface(points: Points, faces: Faces) -> bytes:
    return dxf.binary(dxf.drawing([dxf.polyface(points, faces)] if points else []))


class Format(NamedTuple):
    extension: str
    write: Callable[[Points, Faces], bytes]
    is_text: bool
    precision: type = np.float64


FORMATS = {
    "obj": Format(".obj", obj, True),
    "text-off": Format(".off", text_off, True),
    "binary-off": Format(".off", binary_off, False, np.float32),
    "text-ply": Format(".ply", text_ply, True),
    "little-ply": Format(".ply", partial(binary_ply, "<"), False),
    "big-ply": Format(".ply", partial(binary_ply, ">"), False),
    "text-stl": Format(".stl", text_stl, True),
    "binary-stl": Format(".stl", binary_stl, False, np.float32),
    "tsurf": Format(".ts", tsurf, True),
    "text-dxf": Format(".dxf", dxf_of_faces, True),
    "binary-dxf": Format(".dxf", binary_dxf_of_polyface, False),
}
