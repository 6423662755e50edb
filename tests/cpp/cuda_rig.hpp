/* What the tests that nvcc compiles share. */
#ifndef TESTS_CPP_CUDA_RIG_HPP
#define TESTS_CPP_CUDA_RIG_HPP

#include "rig.hpp"

#include <cuda_runtime.h>

#define CHECK_CUDA(call) check_cuda(__FILE__, __LINE__, #call, call)

inline void check_cuda(const char *file, int line, const char *text, cudaError_t result) {
    if (result == cudaSuccess)
        return;
    fprintf(stderr, "got %s\n", cudaGetErrorName(result));
    check_failed(file, line, text);
}

/* Some 50 ms: long enough for the host to queue work that would overtake the kernel. */
constexpr long long LATE_CYCLES = 100000000;

/* A pool of at most 4 MiB has room for one block of this many ints, so each must reuse the one before. */
constexpr size_t COUNT = 3 << 18;

static __global__ void fill_kernel(int *numbers, size_t count, int value, long long idle_cycles) {
    for (long long start = clock64(); clock64() - start < idle_cycles;) {
    }
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        numbers[i] = value;
}

/* The grid is small, so that other kernels can run beside it. */
[[maybe_unused]] static void fill(int *numbers, size_t count, int value, cudaStream_t stream,
                                  long long idle_cycles = 0) {
    fill_kernel<<<4, 256, 0, stream>>>(numbers, count, value, idle_cycles);
    CHECK_CUDA(cudaGetLastError());
}

#endif
