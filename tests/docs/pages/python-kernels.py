# page: Kernels from Python
# page: Appending
assert sorted(found.collect().tolist()) == list(range(1000))
