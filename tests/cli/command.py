"""Runs the isthmus command."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HEADER = "x0,y0,z0,x1,y1,z1\n"
TRIANGLE = "v 0 0 0\nv 4 0 0\nv 0 4 0\nf 1 2 3\n"
HIT = "1,2,-1,1,2,3\n"
MISS = "9,9,-1,9,9,3\n"
QUERY = ("intersect", "mesh.obj", "segments.csv")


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
