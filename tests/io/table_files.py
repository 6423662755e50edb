"""Passes a table's bytes through the library's reader and writer."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

NAMES = ("x0", "y0", "z0", "x1", "y1", "z1")


def random_rows(count: int) -> np.ndarray:
    """Doubles of every size."""
    rows = np.frombuffer(np.random.default_rng(count).bytes(count * 48)).reshape(count, 6)
    return np.where(np.isfinite(rows), rows, 1.0)


@dataclass
class Copier:
    build: Path
    folder: Path
    name: str
    through_pipe: bool = False

    def run(self, content: bytes, output: str = "out.npy") -> subprocess.CompletedProcess[bytes]:
        (self.folder / self.name).write_bytes(content)
        arguments = [output] if self.through_pipe else [self.name, output]
        return subprocess.run(
            [self.build / "tests/io/copy_table", *arguments],
            input=content if self.through_pipe else b"",
            cwd=self.folder,
            capture_output=True,
        )

    def read(self, content: bytes, given_as: str = "float64") -> np.ndarray:
        result = self.run(content)
        assert (result.stderr.decode(), result.stdout.decode().split()[:1]) == ("", [given_as])
        table = np.load(self.folder / "out.npy")
        assert table.dtype.names == NAMES
        return table.view(np.float64).reshape(-1, 6)

    def refusal(self, content: bytes) -> str:
        result = self.run(content)
        assert result.returncode == 1
        [message] = result.stderr.decode(errors="replace").splitlines()
        assert message.startswith("standard input: " if self.through_pipe else f"{self.name}: ")
        return message
