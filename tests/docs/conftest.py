import shutil

import pytest
import samples


@pytest.fixture(scope="session")
def sample_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    samples.write(folder)
    return folder


@pytest.fixture
def folder(sample_files, build, tmp_path):
    """Where a reader would try an example: beside the files that it names, and the build."""
    shutil.copytree(sample_files, tmp_path, dirs_exist_ok=True)
    (tmp_path / "build").symlink_to(build)
    return tmp_path
