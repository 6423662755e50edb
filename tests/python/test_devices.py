"""Devices, streams, events, resources and errors."""

import json
import pickle
import subprocess

import numpy as np
import pytest

import isthmus

from .doubles import late, run_script


def test_a_device_says_what_the_command_says(build, device):
    listed = json.loads(subprocess.check_output([build / "isthmus", "devices", "--json"]))
    found = isthmus.Device(device)
    assert found in isthmus.devices() and found.model in json.dumps(listed) and found.model in repr(found)
    assert found.memory_bytes >= found.free_bytes > 0
    assert found is isthmus.Device(found.name) is isthmus.Device(found) is pickle.loads(pickle.dumps(found))
    assert found.properties()["unified_addressing"] in (True, False, None)


def test_errors_are_also_the_built_in_ones(tmp_path):
    with pytest.raises(RuntimeError, match="cuda:77"):
        isthmus.Device("cuda:77")
    with pytest.raises(ValueError, match="abacus"):
        isthmus.Device("abacus")
    with pytest.raises(TypeError, match="device must be a Device or a name such as 'cuda:0', not int"):
        isthmus.Device(0)
    with pytest.raises(FileNotFoundError, match=r"absent\.obj"):
        isthmus.Mesh.load(tmp_path / "absent.obj", "cpu")
    with pytest.raises(MemoryError, match="limit") as caught:
        isthmus.Resource("limit(host, max=1KiB)").empty(1025)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(copy, isthmus.Error) and str(copy) == str(caught.value)


@pytest.mark.parametrize("shape", [2**62, (2**40, 2**40)])
def test_an_absurd_size_is_out_of_memory(shape):
    with pytest.raises(MemoryError):
        isthmus.Resource("emu").empty(shape, "f8")


def test_a_block_lives_as_long_as_its_last_holder(device):
    resource = isthmus.Resource(f"stats(pool({device}))")
    row = resource.zeros((10, 4), "f4")[3]
    assert (resource.stats().live_blocks, resource.stats().live_bytes) == (1, 160)
    assert "160 B live" in repr(resource)
    assert np.asarray(row).tolist() == [0] * 4
    del row
    stats = resource.stats()
    assert (stats.live_bytes, stats.peak_live_bytes, stats.allocations, stats.deallocations) == (0, 160, 1, 1)
    resource.reset_peaks()
    resource.trim()
    assert resource.stats().peak_live_bytes == resource.stats().reserved_bytes == 0


def test_a_block_keeps_its_resource_and_its_stream(device):
    block = isthmus.Resource(f"debug(pool({device}))").array([1, 2, 3], stream=isthmus.Stream(device))
    assert np.asarray(block).tolist() == [1, 2, 3]


def test_resources_pickle_by_spec(device):
    resource = isthmus.Resource(f"limit(pool({device}), max=1MiB)")
    copy = pickle.loads(pickle.dumps(resource))
    assert copy.spec == resource.spec and copy != resource
    assert [each.spec for each in resource.upstreams] == [isthmus.Resource(f"pool({device})").spec]
    default = isthmus.Resource.default(device)
    assert pickle.loads(pickle.dumps(default)) == default


def test_a_write_past_a_block_is_found():
    resource = isthmus.Resource("debug(host)")
    with isthmus.label("culprit"):
        block = resource.empty(16)
    np.lib.stride_tricks.as_strided(np.asarray(block), (17,))[16] = 0
    with pytest.raises(isthmus.DataError, match="culprit"):
        resource.check_guards()
    with pytest.warns(isthmus.MisuseWarning, match="culprit"):
        del block
        resource.stats()


@pytest.mark.parametrize("how", ["stream", "event"])
def test_a_stream_waits_for_another(gpu, how):
    first, second = isthmus.Stream(gpu), isthmus.Stream(gpu)
    view = late(gpu, first)
    second.wait_for(first if how == "stream" else first.record())
    seen = np.ones((8, 3))
    isthmus._core.copy(view.address, view.nbytes, second._handle, seen.ctypes.data)
    assert not seen.any()


def test_events_tell_the_time(device):
    stream = isthmus.Stream(device)
    start, end = stream.record(timed=True), stream.record(timed=True)
    assert end.seconds_since(start) >= 0 and start.is_finished
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(start)


def test_streams_pickle_as_idle_ones(device):
    default, own = isthmus.Stream.default(device), isthmus.Stream(device)
    assert pickle.loads(pickle.dumps(default)) is default and "default" in repr(default)
    assert pickle.loads(pickle.dumps(own)).device is own.device


def test_a_borrowed_stream_keeps_its_owner(gpu):
    class Foreign:
        def __init__(self):
            self.stream = isthmus.Stream(gpu)

        def __cuda_stream__(self):
            return 0, self.stream.handle

    block = isthmus.Resource.default(gpu).zeros(4, stream=Foreign())
    assert block.stream is not isthmus.Stream.default(gpu) and not np.asarray(block).any()
    with pytest.raises(TypeError, match="stream must be a Stream"):
        isthmus.Resource.default(gpu).empty(4, stream="fast")
    with pytest.raises(ValueError, match="stream belongs to cpu"):
        isthmus.Resource.default(gpu).empty(4, stream=isthmus.Stream("cpu"))


def test_emu_fails_on_request():
    isthmus.configure_emu("emu:1", fail_allocation=2)
    resource = isthmus.Resource("emu:1")
    resource.empty(1)
    with pytest.raises(MemoryError):
        resource.empty(1)


def test_exports_may_outlive_the_interpreter_and_a_fork(device):
    script = """
import ctypes, os, sys, numpy, isthmus
image = isthmus.Image(numpy.ones((2, 2, 2)), preferred_device=sys.argv[1])
kept = [image.view(writable=True), numpy.asarray(image), image.__dlpack__()]
kept.append(isthmus.view(numpy.ones(3)).__dlpack__())
if os.fork() == 0:
    del image, kept
    os._exit(0)
print(os.wait()[1])
"""
    assert run_script(script, device) == "0\n"


def test_an_event_names_a_wrong_argument():
    with pytest.raises(isthmus.ArgumentTypeError, match="stream must be a Stream"):
        isthmus.Event("emu")
    with pytest.raises(isthmus.ArgumentTypeError, match="earlier must be an Event"):
        isthmus.Stream("emu").record(timed=True).seconds_since(0.5)
