"""Runs the isthmus command."""

import csv
import io
import itertools
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HEADER = "x0,y0,z0,x1,y1,z1\n"
TRIANGLE = "v 0 0 0\nv 4 0 0\nv 0 4 0\nf 1 2 3\n"
HIT = "1,2,-1,1,2,3\n"
MISS = "9,9,-1,9,9,3\n"
QUERY = ("intersect", "mesh.obj", "segments.csv")


def box(low: tuple[float, ...], high: tuple[float, ...], faces: int = 6) -> str:
    """As OBJ, wound outwards. The top is the last face."""
    corners = itertools.product(*zip(low, high, strict=True))
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return "".join(f"v {x} {y} {z}\n" for x, y, z in corners) + "".join(
        "f " + " ".join(str(corner - 8) for corner in quad) + "\n" for quad in quads[:faces]
    )


@dataclass
class Command:
    """Works in a folder that starts with a triangle in mesh.obj, and a hit and a miss in segments.csv."""

    build: Path
    folder: Path

    def __post_init__(self) -> None:
        (self.folder / "mesh.obj").write_text(TRIANGLE)
        (self.folder / "segments.csv").write_text(HEADER + HIT + MISS)

    def settings(self, changes: dict[str, Any]) -> dict[str, Any]:
        return {
            "cwd": self.folder,
            "text": True,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        } | changes

    def start(self, *arguments: str | Path, **changes: Any) -> subprocess.Popen[str]:
        return subprocess.Popen([self.build / "isthmus", *arguments], **self.settings(changes))

    def run(
        self, *arguments: str | Path, status: int = 0, **changes: Any
    ) -> subprocess.CompletedProcess[str]:
        result = subprocess.run([self.build / "isthmus", *arguments], **self.settings(changes))
        assert result.returncode == status, result.stderr
        return result

    def table(self, *arguments: str | Path, **changes: Any) -> dict[str, list[str]]:
        """The columns of the CSV on standard output."""
        output = self.run(*arguments, **changes | {"text": False}).stdout
        header, *rows = csv.reader(io.StringIO(output.decode(errors="surrogateescape"), newline=""))
        assert all(len(row) == len(header) for row in rows)
        return {name: [row[k] for row in rows] for k, name in enumerate(header)}

    def write(self, name: str, content: str | bytes) -> None:
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def refusal(self, *arguments: str | Path, status: int = 1, **changes: Any) -> str:
        """The one line of a failure, which must print nothing else and leave the folder as it was."""
        before = self.files()
        result = self.run(*arguments, status=status, **changes)
        assert not result.stdout
        assert self.files() == before
        [line] = result.stderr.splitlines()
        return line

    def files(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}
