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


def test_hip_is_dlpacks_rocm_whose_default_stream_is_zero(build):
    stand_in = build / "tests/device/libhip_over_cuda.so"
    if not stand_in.exists():
        pytest.skip("the stand-in for HIP was not built")
    settings = {
        "ISTHMUS_HIP": stand_in,
        "LD_LIBRARY_PATH": build / "tests/device/fake",
        "PYTHONPATH": build / "python",
    }
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=os.environ | settings, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
