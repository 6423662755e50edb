"""DLPack on hip, over the stand-ins for HIP and for the CUDA driver. A process chooses its runtime once."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import numpy as np
import pytest
import isthmus

values = np.arange(6.0)
ours = isthmus.Resource("hip").array(values)
assert ours.__dlpack_device__() == (10, 0)
with pytest.raises(isthmus.ArgumentError, match="None, -1, 0"):
    ours.__dlpack__(stream=1)

class Producer:
    def __dlpack_device__(self):
        return ours.__dlpack_device__()

    def __dlpack__(self, stream, max_version):
        assert stream == 0
        return ours.__dlpack__(stream=stream, max_version=max_version)

taken = isthmus.view(Producer())
assert (taken.device.name, taken.address) == ("hip:0", ours.address)
assert (np.asarray(taken) == values).all()
"""

# CuPy's builds for ROCm have no __cuda_array_interface__.
CUPY_SCRIPT = """
import sys
from types import SimpleNamespace
import numpy as np
import isthmus
from isthmus._libraries import library_of

ours = isthmus.Resource("hip").array(np.arange(6.0))

class ndarray:
    __module__ = "cupy"

    def __init__(self, shape=None, dtype=None, data=None, strides=None):
        self.data = data

    def __dlpack_device__(self):
        return ours.__dlpack_device__()

    def __dlpack__(self, **options):
        return ours.__dlpack__(**options)

cuda = SimpleNamespace(
    runtime=SimpleNamespace(is_hip=True),
    get_current_stream=lambda index: SimpleNamespace(ptr=0),
    UnownedMemory=lambda address, size, owner, index: address,
    MemoryPointer=lambda memory, offset: memory + offset,
)
sys.modules["cupy"] = SimpleNamespace(cuda=cuda, ndarray=ndarray)
taken = isthmus.view(ndarray())
assert (taken.device.name, taken.address) == ("hip:0", ours.address)
result = library_of(ndarray()).wrap(taken)
assert isinstance(result, ndarray) and result.data == ours.address
"""


@pytest.mark.parametrize("script", [SCRIPT, CUPY_SCRIPT], ids=["any_library", "cupy"])
def test_hip_is_dlpacks_rocm_whose_default_stream_is_zero(build, script):
    stand_in = build / "tests/device/libhip_over_cuda.so"
    if not stand_in.exists():
        pytest.skip("the stand-in for HIP was not built")
    settings = {
        "ISTHMUS_HIP": stand_in,
        "LD_LIBRARY_PATH": build / "tests/device/fake",
        "PYTHONPATH": build / "python",
    }
    result = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | settings, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
