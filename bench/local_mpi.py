"""Starts MPI ranks on this machine, for the tests and the benchmark."""

import os
import re
from pathlib import Path

SETTINGS = Path(__file__).parent.parent / "cmake" / "local_mpi.env"

# For a shell that runs as a rank, under MPICH or Open MPI.
RANK = "${PMI_RANK:-$OMPI_COMM_WORLD_RANK}"


def launcher(build: Path) -> str | None:
    """The mpiexec of the MPI that isthmus-mpi was built with; None if it was not built."""
    found = re.search(r"^MPIEXEC_EXECUTABLE:\w+=(.+)", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    return found[1] if found and (build / "isthmus-mpi").exists() else None


def environment() -> dict[str, str]:
    return os.environ | dict(re.findall(r"^(\w+)=(.*)", SETTINGS.read_text(), re.MULTILINE))
