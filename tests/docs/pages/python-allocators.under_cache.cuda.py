import torch

import isthmus

# page: PyTorch
assert weights.fill_(2)[-1].item() == 2 and torch.cuda.memory_allocated() >= 2**30
