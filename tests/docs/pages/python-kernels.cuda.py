import numpy as np

import isthmus

n = 300
x, y = np.ones(n, "f4"), isthmus.Array(np.ones(n, "f4"))
# page: CUDA C++
assert y.tolist() == [3] * n
