from importlib.util import find_spec

import cupy
import torch

import isthmus

if not find_spec("numba"):  # the other two lines are still worth running
    isthmus.set_numba_allocator = lambda: None
# page: One pool per process
kept = torch.empty(1 << 20, dtype=torch.uint8, device="cuda"), cupy.empty(1 << 20, "u1")
assert isthmus.Resource.default("cuda").stats().live_bytes >= 2 << 20
