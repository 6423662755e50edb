"""Loads image files through the library."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass
class Image:
    origin: list[float]
    spacing: list[float]
    channels: dict[str, np.ndarray]  # by z, y, x and component; a voxel that is a number has the name ""
    left_out: str
    saved: Path  # the .vti that the library wrote of it


@dataclass
class Loader:
    build: Path
    folder: Path

    def run(self, *words):
        program = self.build / "tests/io/images"
        return subprocess.check_output([program, *map(str, words)], cwd=self.folder, text=True)

    def each(self, contents, *choice):
        """An image or a message for each content. The files' names do not tell their format."""
        names = []
        for number, content in enumerate(contents):
            names.append(f"{number}.data")
            (self.folder / names[-1]).write_bytes(content.encode() if isinstance(content, str) else content)
        lines = filter(None, self.run(*choice, *names).split("\n"))
        return [self.result(name, json.loads(line)) for name, line in zip(names, lines, strict=True)]

    def __call__(self, content, *choice):
        return self.each([content], *choice)[0]

    def result(self, name, printed):
        if "error" in printed:
            assert printed["error"].startswith(f"{name}: ")
            return printed["error"].removeprefix(f"{name}: ")
        channels = {}
        with open(self.folder / f"{name}.raw", "rb") as raw:
            for key, channel in printed["channels"].items():
                shape = [*map(int, channel["size"][::-1]), channel["components"]]
                channels[key] = np.fromfile(raw, channel["type"], np.prod(shape)).reshape(shape)
        saved = self.folder / f"{name}.vti"
        return Image(printed["origin"], printed["spacing"], channels, printed["left_out"], saved)


def legacy(body, form="ASCII"):
    start = f"# vtk DataFile Version 3.0\ntitle\n{form}\nDATASET STRUCTURED_POINTS\n"
    return start.encode() + (body.encode() if isinstance(body, str) else body)


def vti(arrays, root="", image="", end=""):
    """An image of two cells."""
    return (
        f'<?xml version="1.0"?>\n<VTKFile type="ImageData" {root}>\n'
        f'<ImageData WholeExtent="0 2 0 1 0 1" {image}>\n<Piece Extent="0 2 0 1 0 1">\n'
        f"<CellData>\n{arrays}\n</CellData></Piece></ImageData>{end}</VTKFile>"
    )
