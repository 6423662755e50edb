/* A CUDA program's own streams and captures, borrowed, under real kernels. */
#define IST_NO_THRUST
#include "cuda_rig.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

using numbers = isthmus::block<int>;

static __global__ void add_kernel(const int *a, const int *b, size_t count, int *sums) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        sums[i] += a[i] + b[i];
}

static cudaStream_t new_stream(unsigned flags) {
    cudaStream_t stream = nullptr;
    CHECK_CUDA(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

static isthmus::stream borrow(cudaStream_t stream, bool with_promise = false) {
    ist_stream_borrow_options options{};
    options.outlives_wrapper = with_promise;
    return isthmus::stream::borrow(device, stream, options);
}

static bool ends_up_as(const int *data, int value) {
    std::vector<int> copy(COUNT);
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK_CUDA(cudaMemcpy(copy.data(), data, COUNT * sizeof(int), cudaMemcpyDeviceToHost));
    return std::all_of(copy.begin(), copy.end(), [=](int found) { return found == value; });
}

static bool overlap(const int *a, const int *b) {
    auto x = reinterpret_cast<uintptr_t>(a), y = reinterpret_cast<uintptr_t>(b);
    return std::max(x, y) - std::min(x, y) < COUNT * sizeof(int);
}

/* Gives the address of a block that a kernel will overwrite with ones long after its free. */
static const int *free_under_a_late_kernel(const isthmus::resource &pool, const isthmus::stream &stream) {
    numbers block(pool, COUNT, stream);
    fill(block.data(), COUNT, 1, stream.native_handle<cudaStream_t>(), LATE_CYCLES);
    return block.data();
}

static void check_reuse_is_ordered(const isthmus::resource &pool, const isthmus::stream &stream,
                                   const int *freed) {
    numbers block(pool, COUNT, stream);
    fill(block.data(), COUNT, 2, stream.native_handle<cudaStream_t>());
    CHECK(overlap(block.data(), freed));
    CHECK(ends_up_as(block.data(), 2));
}

static void a_borrowed_stream_may_be_destroyed_right_after_a_free() {
    for (bool with_promise : {false, true}) {
        isthmus::stream successor(device);
        isthmus::resource pool = resource_from("pool(@, max=4MiB)");
        cudaStream_t native = new_stream(cudaStreamNonBlocking);
        isthmus::stream doomed = borrow(native, with_promise);
        const int *freed = free_under_a_late_kernel(pool, doomed);
        if (with_promise)
            doomed.reset();
        CHECK_CUDA(cudaStreamDestroy(native));
        check_reuse_is_ordered(pool, successor, freed);
    }
}

/* The driver tends to give a new stream the handle of the one just destroyed. */
static void a_new_stream_is_not_mistaken_for_a_destroyed_one() {
    isthmus::resource pool = resource_from("pool(@, max=4MiB)");
    cudaStream_t native = new_stream(cudaStreamNonBlocking);
    const int *freed = free_under_a_late_kernel(pool, borrow(native));
    CHECK_CUDA(cudaStreamDestroy(native));
    native = new_stream(cudaStreamNonBlocking);
    check_reuse_is_ordered(pool, borrow(native), freed);
    CHECK_CUDA(cudaStreamDestroy(native));
}

static void the_per_thread_stream_is_a_different_stream_on_each_thread() {
    isthmus::stream shared = borrow(cudaStreamPerThread);
    isthmus::resource pool = resource_from("pool(@, max=4MiB)");
    const int *freed = free_under_a_late_kernel(pool, shared);
    std::thread([&] { check_reuse_is_ordered(pool, shared, freed); }).join();

    std::thread([&] { freed = free_under_a_late_kernel(pool, shared); }).join();
    check_reuse_is_ordered(pool, shared, freed);
}

static void order(cudaStream_t earlier, cudaStream_t later, cudaEvent_t event) {
    CHECK_CUDA(cudaEventRecord(event, earlier));
    CHECK_CUDA(cudaStreamWaitEvent(later, event));
}

struct captured {
    cudaGraphExec_t executable;
    const int *scratch[2];
};

/* The graph adds 3 + 4 to `sums`, by way of a block on each stream. Only the executable is kept. */
static captured capture_sum(const isthmus::resource &pool, const isthmus::stream &origin,
                            const isthmus::stream &side, int *sums) {
    auto native = origin.native_handle<cudaStream_t>(), native_side = side.native_handle<cudaStream_t>();
    cudaEvent_t event = nullptr;
    cudaGraph_t graph = nullptr;
    captured made{};
    CHECK_CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK_CUDA(cudaStreamBeginCapture(native, cudaStreamCaptureModeGlobal));
    {
        numbers threes(pool, COUNT, origin);
        order(native, native_side, event);
        numbers fours(pool, COUNT, side);
        fill(threes.data(), COUNT, 3, native);
        fill(fours.data(), COUNT, 4, native_side);
        order(native_side, native, event);
        fours.free_on(origin);
        add_kernel<<<4, 256, 0, native>>>(threes.data(), fours.data(), COUNT, sums);
        CHECK_CUDA(cudaGetLastError());
        made.scratch[0] = threes.data();
        made.scratch[1] = fours.data();
    }
    CHECK_CUDA(cudaStreamEndCapture(native, &graph));
    CHECK_CUDA(cudaGraphInstantiateWithFlags(&made.executable, graph, 0));
    CHECK_CUDA(cudaGraphDestroy(graph));
    CHECK_CUDA(cudaEventDestroy(event));
    return made;
}

static void check_replays(const captured &graph, const isthmus::resource &pool, const isthmus::stream &origin,
                          const isthmus::stream &side, int *sums) {
    fill(sums, COUNT, 0, origin.native_handle<cudaStream_t>());
    for (int replay = 1; replay <= 3; replay++) {
        std::vector<numbers> others;
        for (const isthmus::stream *stream : {&origin, &side, &origin, &side}) {
            int *other = others.emplace_back(pool, COUNT, *stream).data();
            CHECK(!overlap(other, graph.scratch[0]) && !overlap(other, graph.scratch[1]));
            fill(other, COUNT, -1, stream->native_handle<cudaStream_t>());
        }
        CHECK_CUDA(cudaGraphLaunch(graph.executable, origin.native_handle<cudaStream_t>()));
        CHECK(ends_up_as(sums, 7 * replay));
        for (const numbers &other : others)
            CHECK(ends_up_as(other.data(), -1));
        others.clear();
        pool.trim();
    }
}

/* The driver tells of a graph's end from a thread of its own, some time later. */
static bool becomes_empty(const isthmus::resource &pool) {
    for (int attempt = 0; attempt < 30000 && pool.measure().live_bytes != 0; attempt++)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return pool.measure().live_bytes == 0;
}

static void check_capture(const char *spec, bool with_promise) {
    cudaStream_t native = new_stream(cudaStreamDefault), native_side = new_stream(cudaStreamDefault);
    int *sums = nullptr;
    CHECK_CUDA(cudaMalloc(&sums, COUNT * sizeof(int)));
    {
        isthmus::stream origin = borrow(native, with_promise), side = borrow(native_side, with_promise);
        isthmus::resource pool = resource_from(spec);
        numbers(pool, 1, origin).reset();
        uint64_t reserved_before = pool.measure().reserved_bytes;
        captured graph = capture_sum(pool, origin, side, sums);
        CHECK(pool.measure().reserved_bytes > reserved_before);
        check_replays(graph, pool, origin, side, sums);
        CHECK_EQUAL(pool.measure().live_bytes, 2 * COUNT * sizeof(int));
        CHECK_CUDA(cudaGraphExecDestroy(graph.executable));
        CHECK(becomes_empty(pool));
    }
    CHECK_CUDA(cudaFree(sums));
    CHECK_CUDA(cudaStreamDestroy(native));
    CHECK_CUDA(cudaStreamDestroy(native_side));
}

static void a_pool_grows_in_a_global_capture_and_the_graph_holds_its_blocks() {
    for (const char *spec : {"pool(@)", "pool(@, chunks)"})
        for (bool with_promise : {false, true})
            check_capture(spec, with_promise);
}

int main(int argc, char **argv) {
    start_tests(argc, argv);
    /* Loading a kernel at its first launch may wait for the device, which would hide a race. */
    fill(nullptr, 0, 0, nullptr);
    CHECK_CUDA(cudaDeviceSynchronize());
    RUN(a_borrowed_stream_may_be_destroyed_right_after_a_free);
    RUN(a_new_stream_is_not_mistaken_for_a_destroyed_one);
    RUN(the_per_thread_stream_is_a_different_stream_on_each_thread);
    RUN(a_pool_grows_in_a_global_capture_and_the_graph_holds_its_blocks);
}
