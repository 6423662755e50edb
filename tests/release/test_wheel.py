"""What `make wheel` built, and pip's install from a git URL. Each goes into a fresh environment."""

import re
import sys
import tarfile
import zipfile

import pytest
from user_project import ROOT, VERSION, run


@pytest.fixture(scope="module")
def wheel(build, full_size):
    found = list(build.glob("dist/*.whl"))
    if not (found and full_size):
        pytest.skip("`make test-wheel` builds the wheel and runs this")
    return found[0]


def install_and_query(requirement, folder):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--quiet", "--no-compile", requirement)
    script = ROOT / "tests/release/built_in_kernels.py"
    assert str(folder) in run(folder / "bin/python", "-I", script, "emu", cwd=folder)
    assert run(folder / "bin/isthmus", "--version") == f"isthmus {VERSION}\n"
    assert (folder / "share/man/man1/isthmus.1").exists()
    installed = {path.name for path in folder.glob("lib/*/site-packages/isthmus/*")}
    assert {"py.typed", "_core.pyi", "_core.abi3.so"} <= installed


def test_the_wheel_serves_every_python_and_has_nothing_but_its_own(wheel):
    assert wheel.name.startswith(f"isthmus-{VERSION}-cp311-abi3-manylinux_")
    names = [name for name in zipfile.ZipFile(wheel).namelist() if not name.endswith("/")]
    assert f"isthmus-{VERSION}.dist-info/licenses/LICENSE" in names
    assert [name for name in names if re.search(r"\.(so|a|h|c|pyc|cmake)\b", name)] == [
        "isthmus/_core.abi3.so"
    ]


def test_the_wheel_has_clangs_kernels_and_no_path_of_the_build(wheel):
    archive = zipfile.ZipFile(wheel)
    files = [archive.read(name) for name in archive.namelist()]
    binaries = [data for data in files if data.startswith(b"\x7fELF")]
    assert len(binaries) == 2
    for data in binaries:
        assert b".entry ist_entry_find_first" in data
        assert set(re.findall(rb"\n\.version (\S+)\n\.target (\w+)", data)) == {(b"6.3", b"sm_60")}
        assert f"{ROOT}/".encode() not in data and f"/isthmus-{VERSION}/".encode() not in data


def test_the_sdist_has_the_source_and_nothing_built(wheel):
    with tarfile.open(wheel.with_name(f"isthmus-{VERSION}.tar.gz")) as archive:
        tops = {name.split("/")[1] for name in archive.getnames()}
    assert {"LICENSE", "CMakeLists.txt", "docs", "tests"} <= tops
    assert not tops & {"build", ".venv", ".git"}


def test_the_wheel_answers_queries(wheel, tmp_path):
    install_and_query(wheel, tmp_path)


def test_pip_installs_from_a_git_url(repository, tmp_path):
    install_and_query(f"git+{repository.as_uri()}", tmp_path)
