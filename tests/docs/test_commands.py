"""Runs the manual's command lines, each page's in order in one folder. `emu` stands in for `cuda`.

Every command must succeed. In a block of `console` it begins `$ `, and must also print what follows it.
"""

import os
import re
import shutil
import subprocess

import local_mpi
import pytest
from manual import PAGES, pattern_of, steady


def commands_of(block):
    """Pairs of a command and its output, which is None if the page shows none."""
    if block.language == "sh":
        return [(block.text, None)]
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.text, re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if p.to_run("sh", "console")], ids=lambda page: page.name)
def test_a_page_s_commands_run_and_print_what_it_shows(page, build, prefix, folder):
    environment = local_mpi.environment() | {"PATH": f"{build}{os.pathsep}{os.environ['PATH']}"}
    environment["PKG_CONFIG_PATH"] = str(next(prefix.rglob("pkgconfig")))
    environment.pop("ISTHMUS_DEVICE", None)
    launcher = local_mpi.launcher(build) or "mpirun, with isthmus-mpi,"
    lacking = set()
    for block in page.to_run("sh", "console"):
        for command, shown in commands_of(block):
            needed = {
                *re.findall(r"(?:\| |\$\()(dot|jq|pkg-config) ", command),
                *([launcher] if "mpirun" in command else []),
            }
            if missing := {tool for tool in needed if not shutil.which(tool)}:
                lacking |= missing
                continue
            script = re.sub(r"\bcuda\b", "emu", command).replace("mpirun", launcher)
            result = subprocess.run(
                ["bash", "-e", "-o", "pipefail", "-c", script],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            report = f"{block}: {command}\n{result.stdout}"
            assert result.returncode == 0, report
            assert shown is None or re.fullmatch(pattern_of(shown), steady(result.stdout)), report
    if lacking:
        pytest.skip(f"the rest ran, but {' and '.join(sorted(lacking))} is not installed")
