/* A SYCL program takes its memory from an isthmus pool, and the two libraries work on it in turn through one
 * queue. `make example-sycl` builds it with DPC++ and runs it. */
#include <isthmus/isthmus.hpp>
#include <sycl/backend/opencl.hpp>
#include <sycl/sycl.hpp>

#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

constexpr size_t count = 1 << 20;

/* On Intel's GPUs SYCL would choose Level Zero, where OpenCL's pointers are foreign. */
static int prefer_opencl_gpu(const sycl::device &device) {
    return device.get_backend() == sycl::backend::opencl ? 1 + device.is_gpu() : -1;
}

static ist_device *adopt(const sycl::queue &queue) {
    constexpr sycl::backend opencl = sycl::backend::opencl;
    ist_device *device = nullptr;
    isthmus::check(ist_opencl_adopt(sycl::get_native<opencl>(queue.get_context()),
                                    sycl::get_native<opencl>(queue.get_device()),
                                    sycl::get_native<opencl>(queue), &device));
    return device;
}

int main() try {
    sycl::queue queue(prefer_opencl_gpu, sycl::property::queue::in_order());
    ist_device *device = adopt(queue);
    isthmus::resource pool("pool(" + std::string(ist_device_name(device)) + ")");
    isthmus::block<int64_t> block(pool, count);
    int64_t *ours = block.data(), *theirs = sycl::malloc_device<int64_t>(count, queue);

    std::vector<int64_t> values(count);
    std::iota(values.begin(), values.end(), 0);
    isthmus::check(ist_copy(values.data(), count * sizeof *ours, nullptr, ours));
    queue.parallel_for(count, [=](sycl::id<1> i) { theirs[i] = ours[i] *= ours[i]; });
    isthmus::check(ist_copy(theirs, count * sizeof *theirs, nullptr, values.data()));

    bool is_right = sycl::get_pointer_type(ours, queue.get_context()) == sycl::usm::alloc::device &&
                    ist_space_of(theirs).device == device;
    for (size_t i = 0; i < count; i++)
        is_right = is_right && values[i] == static_cast<int64_t>(i * i);
    sycl::free(theirs, queue);
    std::printf("SYCL squared %zu numbers in a pool of %s (%s): %s\n", count, ist_device_name(device),
                queue.get_device().get_info<sycl::info::device::name>().c_str(),
                is_right ? "right" : "WRONG");
    return !is_right;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
