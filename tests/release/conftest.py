import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def repository(full_size, tmp_path_factory):
    """A git repository of its own with the checkout's files, committed or not."""
    if not full_size:
        pytest.skip("it builds the libraries again, and so needs --full-size")
    folder = tmp_path_factory.mktemp("repository")
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for words in ["init", "-q", "-b", "main"], ["add", "."], ["commit", "-q", "-m", "All files"]:
        subprocess.run([*git, *words], cwd=folder, check=True)
    return folder
