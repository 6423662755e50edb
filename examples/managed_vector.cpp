/* Runs a kernel over standard vectors in pooled managed memory.  Usage: managed_vector [DEVICE] */
#include <isthmus/isthmus.hpp>

#include "saxpy_kernel.h"

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

IST_DECLARE_PROGRAM(vector_program);

static bool saxpy_is_right(ist_device *device) {
    ist_kernel *saxpy = isthmus::load_kernel(device, vector_program(), "saxpy");
    isthmus::stream stream(device);
    isthmus::resource pool("pool(managed(" + std::string(ist_device_name(device)) + "))");
    isthmus::pmr_resource memory(pool, stream);
    std::pmr::vector<float> x(1000, 2, &memory), y(1000, 1, &memory);

    isthmus::launch(saxpy, y.size(), saxpy_arguments{3, isthmus::span_ref(x), isthmus::span_ref(y)}, stream);
    stream.wait();
    return std::all_of(y.begin(), y.end(), [](float value) { return value == 7; });
}

int main(int argc, char **argv) {
    try {
        ist_device *device = isthmus::get_device(argc > 1 ? argv[1] : "auto");
        bool is_right = saxpy_is_right(device);
        std::printf("%s: the results are %s\n", ist_device_name(device), is_right ? "right" : "wrong");
        return !is_right;
    } catch (const std::exception &failure) {
        std::fprintf(stderr, "managed_vector: %s\n", failure.what());
        return 1;
    }
}
