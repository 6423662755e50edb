import cupy
import numpy
import torch

import isthmus

values, mesh = numpy.ones((2, 3, 4), "f4"), isthmus.Mesh.load("terrain.ply")
cupy_starts, cupy_ends = cupy.array([[1.0, 2, 3]]), cupy.array([[1.0, 2, -5]])
# page: Sharing memory in Python
assert isinstance(tensor, torch.Tensor) and tensor.is_cuda and numpy.asarray(image).sum() == 48
assert isinstance(hit, cupy.ndarray) and hit.tolist() == [True]
