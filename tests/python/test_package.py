"""The package as a whole: its names, its manual and its version."""

import inspect
import re
import subprocess
from pathlib import Path

import isthmus
from isthmus import _core

from .doubles import run_script

ROOT = Path(__file__).parent.parent.parent


def test_the_stub_declares_just_what_the_module_has():
    declared = re.findall(r"^def (\w+)", (ROOT / "python/isthmus/_core.pyi").read_text(), re.MULTILINE)
    assert sorted(declared) == [name for name, _ in inspect.getmembers(_core, inspect.isbuiltin)]


def test_every_public_name_is_documented():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert [name for name in isthmus.__all__ if not getattr(isthmus, name).__doc__] == []
    assert [name for name in isthmus.__all__ if not re.search(rf"[`.]{name}\b", manual)] == []


def test_every_form_of_the_version_agrees(build):
    header = (ROOT / "include/isthmus/status.h").read_text()
    assert isthmus.__version__ == ".".join(re.findall(r"IST_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)", header))
    said = subprocess.check_output([build / "isthmus", "--version"], text=True)
    assert said == f"isthmus {isthmus.__version__}\n"
    assert (build / f"libisthmus.so.{isthmus.__version__}").exists()


def test_importing_it_imports_no_other_library():
    script = "import sys, isthmus; print(*sys.modules)"
    assert not {"cupy", "torch", "jax", "numba", "pandas", "pyarrow", "dask"} & set(
        run_script(script).split()
    )
