/* Thrust's vectors and temporary storage in our resources. Each algorithm adds seconds to the build. */
#include "cuda_rig.hpp"

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

using allocator = isthmus::thrust_allocator<int>;
using vector = thrust::device_vector<int, allocator>;

static void a_vector_lives_in_the_resource_and_grows_there() {
    isthmus::resource pool = resource_from("pool(@)");
    {
        vector numbers(1000, 7, allocator(pool));
        CHECK_EQUAL(pool.measure().live_bytes, 1000 * sizeof(int));
        numbers.resize(5000, 8);
        CHECK_EQUAL(pool.measure().live_bytes, numbers.capacity() * sizeof(int));
        CHECK_EQUAL(static_cast<int>(numbers[999]), 7);
        CHECK_EQUAL(static_cast<int>(numbers[4999]), 8);
    }
    CHECK_EQUAL(pool.measure().live_bytes, 0);
}

static void vectors_of_two_resources_swap_and_move_with_their_allocators() {
    isthmus::resource first = resource_from("pool(@)"), second = resource_from("pool(@)");
    vector a(10, 1, allocator(first)), b(20, 2, allocator(second));
    a.swap(b);
    CHECK(a.get_allocator() == allocator(second) && b.get_allocator() != allocator(second));
    a = std::move(b);
    CHECK_EQUAL(first.measure().live_bytes, 10 * sizeof(int));
    CHECK_EQUAL(second.measure().live_bytes, 0);
}

/* The vector is filled on the default stream, which nothing orders after the allocator's. */
static void a_vector_is_not_overwritten_by_earlier_work_on_its_stream() {
    isthmus::stream stream(device);
    isthmus::resource pool = resource_from("pool(@, max=4MiB)");
    fill(isthmus::block<int>(pool, COUNT, stream).data(), COUNT, 1, stream.native_handle<cudaStream_t>(),
         LATE_CYCLES);
    vector numbers(COUNT, 2, allocator(pool, stream));
    stream.wait();
    CHECK_EQUAL(static_cast<int>(numbers[COUNT / 2]), 2);
}

template <class Allocator> static void check_temporary_storage() {
    isthmus::stream stream(device);
    auto native = stream.native_handle<cudaStream_t>();
    isthmus::resource scratch = resource_from("pool(@)");
    isthmus::block<int> numbers(resource_from("pool(@)"), COUNT, stream);
    fill(numbers.data(), COUNT, 3, native);
    Allocator temporaries(scratch, stream);
    int sum =
        thrust::reduce(thrust::cuda::par(temporaries).on(native), numbers.data(), numbers.data() + COUNT);
    CHECK_EQUAL(sum, 3 * COUNT);
    CHECK(scratch.measure().peak_reserved_bytes > 0);
    CHECK_EQUAL(scratch.measure().live_bytes, 0);
}

static void an_algorithm_takes_its_temporary_storage_from_the_resource() {
    check_temporary_storage<allocator>();
    check_temporary_storage<isthmus::thrust_temporary_allocator>();
}

static void failures_are_exceptions() {
    isthmus::resource host("host"), small = resource_from("pool(@, max=4MiB)");
    CHECK_THROWS(allocator{host}, IST_INVALID_ARGUMENT, "pageable");
    CHECK_THROWS(allocator{nullptr}, IST_INVALID_ARGUMENT, "null");
    CHECK_THROWS(vector(2000000, 0, allocator(small)), IST_OUT_OF_MEMORY, "8000000");
}

int main(int argc, char **argv) {
    start_tests(argc, argv);
    RUN(a_vector_lives_in_the_resource_and_grows_there);
    RUN(vectors_of_two_resources_swap_and_move_with_their_allocators);
    RUN(a_vector_is_not_overwritten_by_earlier_work_on_its_stream);
    RUN(an_algorithm_takes_its_temporary_storage_from_the_resource);
    RUN(failures_are_exceptions);
}
