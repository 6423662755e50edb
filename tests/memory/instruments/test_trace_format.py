"""The trace files that write_trace.c leaves, through an independent reader."""

import signal
import subprocess
import time
from collections import Counter

import pytest
from trace_reader import ALLOCATE, FREE, REFUSAL, read_trace

INVALID_ARGUMENT, OUT_OF_MEMORY = 1, 2
MIB = 1 << 20


@pytest.fixture
def play(build, tmp_path):
    def run(scene, upstream="pool(host)", status=0):
        program = build / "tests/memory/instruments/write_trace"
        done = subprocess.run(
            [program, scene, f"trace({upstream}, file=calls)"], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return (tmp_path / "calls").read_bytes(), done.stdout

    return run


def test_every_field_is_recorded(play, device):
    wall_time, monotonic_time = time.time_ns(), time.monotonic_ns()
    content, printed = play("fields", f"fail(pool({device}), nth=3)")
    process, first, second, stream, reserved = map(int, printed.split())
    trace = read_trace(content)
    name, kind, alignment = ("cpu", 0, 64) if device == "cpu" else (trace.device, 1, 256)
    assert trace.device.startswith(device)
    assert trace.spec == f"fail(pool({'host' if name == 'cpu' else name}), nth=3)"
    assert (trace.process, trace.memory_kind, trace.system_ids) == (process, kind, {1: process})
    assert abs(trace.wall_time - wall_time) < 600e9
    assert monotonic_time < trace.monotonic_time + trace.calls[-1].time < time.monotonic_ns()
    default = trace.calls[0].stream
    stream = default if device == "cpu" else stream
    assert [(c.kind, c.stream, c.address, c.size, c.alignment, c.status, c.label) for c in trace.calls] == [
        (ALLOCATE, default, first, 100, alignment, 0, ""),
        (ALLOCATE, stream, second, 3 * MIB, 4096, 0, 'a\n"%s" é'),
        (ALLOCATE, stream, 0, 7, alignment, OUT_OF_MEMORY, ""),
        (FREE, default, first, 99, 0, 0, ""),
        (REFUSAL, default, first, 99, 0, INVALID_ARGUMENT, ""),
        (FREE, default, first, 100, 0, 0, ""),
        (FREE, stream, second, 3 * MIB, 0, 0, ""),
    ]
    assert reserved in trace.reserved
    assert trace.has_end


def test_a_trace_of_no_calls_has_its_header(play):
    trace = read_trace(play("nothing")[0])
    assert (trace.spec, trace.calls) == ("pool(host)", [])


def test_threads_never_seem_to_share_a_block(play):
    content, _ = play("threads", "host")
    trace, live = read_trace(content), set()
    for call in trace.calls:
        assert (call.address in live) == (call.kind == FREE)
        assert call.label == "churn"
        live ^= {call.address}
    assert list(Counter(call.thread for call in trace.calls).values()) == [1000] * 4
    assert len(set(trace.system_ids.values())) == 4
    assert len(content) < 20 * len(trace.calls)


def test_a_file_cut_anywhere_gives_the_calls_before_the_cut(play):
    content, _ = play("fields", "fail(host, nth=3)")
    calls = read_trace(content).calls
    counts = set()
    for length in range(len(content)):
        cut = read_trace(content[:length])
        assert cut.calls == calls[: len(cut.calls)]
        assert not cut.has_end
        counts.add(len(cut.calls))
    assert counts == set(range(len(calls) + 1))


def test_exit_without_release_loses_nothing_even_from_later_exit_handlers(play):
    assert [call.size for call in read_trace(play("unreleased")[0]).calls] == [1] * 20 + [2] * 2


def test_a_killed_process_loses_at_most_one_buffer(play):
    trace = read_trace(play("killed", status=-signal.SIGKILL)[0])
    assert len(trace.calls) >= 40000 - (64 << 10) // 7
    assert not trace.has_end


def test_a_forked_child_writes_nothing(play):
    trace = read_trace(play("forked")[0])
    assert [call.size for call in trace.calls] == [1] * 20
    assert trace.has_end


def test_a_file_that_ran_out_of_room_opens(play):
    content, _ = play("full")
    assert len(content) == 10000
    assert len(read_trace(content).calls) > 500
