import os
import shutil
import subprocess

import pytest
import samples


@pytest.fixture(scope="session")
def sample_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    samples.write(folder)
    return folder


@pytest.fixture(scope="session")
def prefix(build, tmp_path_factory):
    """The build, installed. Naming the component leaves the manifest of a real installation alone."""
    folder = tmp_path_factory.mktemp("prefix")
    command = ["cmake", "--install", build, "--prefix", folder, "--component", "Unspecified"]
    subprocess.run(command, env=os.environ | {"DESTDIR": ""}, check=True)
    return folder


@pytest.fixture
def folder(sample_files, build, tmp_path):
    """Where a reader would try an example: beside the files that it names, and the build."""
    shutil.copytree(sample_files, tmp_path, dirs_exist_ok=True)
    (tmp_path / "build").symlink_to(build)
    return tmp_path
