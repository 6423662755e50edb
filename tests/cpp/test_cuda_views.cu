/* A CUDA program's own kernels and streams, on the library's memory and views. */
#define IST_NO_THRUST
#include "cuda_rig.hpp"
#include "scene.hpp"

#include <algorithm>

using isthmus::sealed;

static __global__ void add_up(sealed<lab::setup_view> setup, sealed<IST_CONST_JAGGED(int32_t)> pulses,
                              sealed<reading_columns> readings, sealed<lab::sums_view> sums) {
    lab::sensor_id sensor = {static_cast<int32_t>(threadIdx.x)};
    ist_at(sums.open().total, sensor) = total_of(setup.open(), pulses.open(), readings.open(), sensor);
}

static __global__ void keep_multiples(int32_t of, sealed<IST_APPENDER(int32_t)> kept) {
    auto value = static_cast<int32_t>(blockIdx.x * blockDim.x + threadIdx.x);
    if (value % of == 0)
        ist_append(kept.open(), value);
}

static __global__ void copy_late(sealed<IST_CONST_SPAN(int32_t)> from, sealed<IST_SPAN(int32_t)> to) {
    for (long long start = clock64(); clock64() - start < LATE_CYCLES;) {
    }
    for (uint64_t i = threadIdx.x; i < to.open().count; i += blockDim.x)
        ist_item(to.open(), i) = ist_load_item(from.open(), i);
}

/* Only the device's pass sees `hidden`. */
struct particle {
    float4 momentum;
    particle *mother;
    struct tag {
#ifdef __CUDA_ARCH__
        int16_t layer, hidden;
#else
        int16_t layer;
#endif
        int16_t cell;
    } mark;
};
using particle_tag = particle::tag;
IST_DESCRIBE(float4, (float, x), (float, y), (float, z), (float, w));
IST_DESCRIBE(particle_tag, (int16_t, layer), (int16_t, cell));
IST_DESCRIBE(particle, (float4, momentum), (ist_address, mother), (particle_tag, mark));
IST_LAYOUT_KERNEL(float4);
IST_LAYOUT_KERNEL(particle);

static cudaStream_t native;
static ist_stream *stream;

static void a_kernel_reads_every_view_as_the_host_does() {
    isthmus::resource pool = resource_from("pool(@)");
    scene data(pool, stream);
    add_up<<<1, 2, 0, native>>>({data.setup.ref(), stream}, {data.pulses.ref(), stream},
                                {data.readings.ref(), stream}, {data.sums.ref(), stream});
    CHECK_CUDA(cudaGetLastError());
    double totals[2] = {};
    CHECK_OK(ist_state_read_column(data.sums, "total", 0, 2, stream, IST_TYPED(double, totals)));
    CHECK(totals[0] == TOTALS[0] && totals[1] == TOTALS[1]);
    CHECK_THROWS(sealed<IST_CONST_JAGGED(int64_t)>(data.pulses.ref(), stream), IST_INVALID_ARGUMENT,
                 "not int64");
}

static void a_kernel_appends() {
    isthmus::resource pool = resource_from("pool(@)");
    isthmus::fixed_vector<int32_t> kept(1000, pool, stream);
    keep_multiples<<<30, 100, 0, native>>>(3, {kept.ref(), stream});
    uint64_t count = 0;
    CHECK_OK(ist_fixed_vector_count(kept, stream, &count));
    CHECK_EQUAL(count, 1000);
    std::vector<int32_t> found(count);
    CHECK_OK(ist_fixed_vector_read(kept, 0, count, stream, IST_TYPED(int32_t, found.data())));
    std::sort(found.begin(), found.end());
    for (size_t i = 0; i < count; i++)
        CHECK_EQUAL(found[i], 3 * i);
}

static void a_container_may_be_released_under_a_kernel() {
    isthmus::resource tight = resource_from("pool(@, max=4MiB)"), roomy = resource_from("pool(@)");
    isthmus::stream other(device);
    isthmus::vector<int32_t> from(tight), next(tight), to(roomy);
    from.resize(COUNT, other);
    from.fill(7, other);
    other.wait();
    to.resize(COUNT, stream);
    copy_late<<<1, 256, 0, native>>>({from.ref(), stream}, {to.ref(), stream});
    CHECK_OK(ist_ref_mark_in_use(from.ref(), stream));
    from.reset();
    next.resize(COUNT, other);
    CHECK(to.download(stream) == std::vector<int32_t>(COUNT, 7));
}

static void the_host_waits_for_a_kernel_on_placed_arrays() {
    const std::vector<int32_t> sevens(COUNT, 7);
    isthmus::array<int32_t> from(0), to(COUNT);
    from.append(sevens.data(), COUNT);
    {
        isthmus::device_lease<IST_CONST_SPAN(int32_t)> read(from.ref(), stream);
        isthmus::device_lease<IST_SPAN(int32_t)> written(ist_ref_overwritten(to.ref()), stream);
        copy_late<<<1, 256, 0, native>>>(read, written);
    }
    isthmus::host_lease<IST_CONST_SPAN(int32_t)> result(to.ref());
    CHECK(std::equal(sevens.begin(), sevens.end(), result.view().data));
}

static void a_struct_of_the_programs_own_is_measured_on_the_device() {
    CHECK_OK(ist_cuda_check_layout(float4, stream));
    CHECK_FAILS(ist_cuda_check_layout(particle, stream), IST_BAD_DATA,
                "particle.mark.cell is at byte 4 on cuda:0, and 2 on the host");
}

int main(int argc, char **argv) {
    start_tests(argc, argv);
    CHECK_CUDA(cudaStreamCreateWithFlags(&native, cudaStreamNonBlocking));
    isthmus::stream borrowed = isthmus::stream::borrow(device, native);
    stream = borrowed;
    RUN(a_kernel_reads_every_view_as_the_host_does);
    RUN(a_kernel_appends);
    RUN(a_container_may_be_released_under_a_kernel);
    RUN(the_host_waits_for_a_kernel_on_placed_arrays);
    RUN(a_struct_of_the_programs_own_is_measured_on_the_device);
}
