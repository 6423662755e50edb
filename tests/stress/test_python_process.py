"""Python through forks, exits and exhausted memory. Each case is a program in python_process.py."""

import json
import subprocess
from pathlib import Path

import pytest
from python.doubles import run_python

OWN_STATUS = 7


def check_program(name, device, **environment):
    result = run_python(Path(__file__).with_name("python_process.py"), name, device, env=environment)
    assert (result.returncode, result.stderr) == (OWN_STATUS, "")


def test_forked_workers_answer_on_the_cpu_while_the_parents_threads_go_on(accelerator):
    check_program("fork", accelerator)


def test_a_child_is_not_held_by_a_property_that_another_thread_was_computing():
    check_program("fork_beside_a_first_use", "emu")


@pytest.mark.parametrize("name", ["exit_with_work_queued", "exit_beside_daemons"])
def test_the_interpreter_ends_with_its_own_status_and_a_whole_trace(build, accelerator, name, tmp_path):
    check_program(name, accelerator, ISTHMUS_TRACE=str(tmp_path / "run.trace"))
    report = [build / "isthmus", "trace", "report", tmp_path / "run.trace", "--json"]
    summary = json.loads(subprocess.run(report, capture_output=True, check=True).stdout)
    assert summary["events"] > 0
    assert not summary["cut_off"]


def test_exhausted_memory_raises_and_leaks_nothing(accelerator):
    check_program("exhaust", accelerator, ISTHMUS_RESOURCE="limit(pool(device), max=1MiB)")
