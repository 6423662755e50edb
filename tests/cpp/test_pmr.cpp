/* The bridges to and from std::pmr. */
#include "device/features.h"
#include "rig.hpp"
#include "square_kernel.h"

#include <map>
#include <stdexcept>
#include <thread>
#include <vector>

IST_DECLARE_PROGRAM(square_program);

namespace {

/* Not thread-safe. Each block must come back with the size and alignment of its request. */
class strict_resource final : public std::pmr::memory_resource {
  public:
    size_t live_blocks() const {
        return live_.size();
    }

    void before_each_call(void (*action)()) {
        action_ = action;
    }

  private:
    void *do_allocate(size_t bytes, size_t alignment) override {
        action_();
        void *data = source_->allocate(bytes, alignment);
        live_[data] = {bytes, alignment};
        return data;
    }

    void do_deallocate(void *data, size_t bytes, size_t alignment) override {
        action_();
        CHECK(live_.at(data) == std::pair(bytes, alignment));
        live_.erase(data);
        source_->deallocate(data, bytes, alignment);
    }

    bool do_is_equal(const memory_resource &other) const noexcept override {
        return this == &other;
    }

    memory_resource *source_ = std::pmr::new_delete_resource();
    void (*action_)() = [] {};
    std::map<void *, std::pair<size_t, size_t>> live_;
};

} // namespace

static void queue_squares(const std::pmr::vector<int32_t> &values, std::pmr::vector<int32_t> &squares,
                          ist_stream *stream) {
    ist_module *module = nullptr;
    ist_kernel *kernel = nullptr;
    square_arguments arguments = {values.data(), squares.data()};
    CHECK_OK(ist_module_load(device, square_program(), &module));
    CHECK_OK(ist_module_find(module, "square", &kernel));
    CHECK_OK(ist_launch(kernel, values.size(), IST_TYPED(square_arguments, &arguments), nullptr, stream));
    ist_module_release(module);
}

/* The input goes, and another vector is filled, while the kernel is still queued. */
static void a_kernel_reads_a_vector_in_pooled_managed_or_pinned_memory() {
    constexpr int32_t count = 1000;
    for (const char *spec : {"pool(managed(@))", "pool(pinned(@))"}) {
        isthmus::stream stream(device);
        isthmus::pmr_resource memory(resource_from(spec), stream);
        std::pmr::vector<int32_t> squares(count, &memory);
        {
            std::pmr::vector<int32_t> values(&memory);
            for (int32_t i = 0; i < count; i++)
                values.push_back(i); // NOLINT(performance-inefficient-vector-operation): it is meant to grow
            CHECK_EQUAL(ist_space_of(values.data()).kind, memory.upstream().space().kind);
            CHECK_EQUAL(memory.upstream().measure().live_blocks, 2);
            queue_squares(values, squares, stream);
        }
        std::pmr::vector<int32_t> successor(count, -1, &memory);
        stream.wait();
        for (int32_t i = 0; i < count; i++)
            CHECK_EQUAL(squares[static_cast<size_t>(i)], i * i);
    }
}

static void memory_that_the_host_cannot_touch_is_refused() {
    CHECK_THROWS(isthmus::pmr_resource{isthmus::resource()}, IST_INVALID_ARGUMENT, "empty");
    if (device != ist_device_cpu())
        CHECK_THROWS(isthmus::pmr_resource{resource_from("pool(@)")}, IST_INVALID_ARGUMENT, "device memory");
}

static void requests_behave_as_the_standard_demands() {
    isthmus::pmr_resource memory(resource_from("pool(pinned(@), max=4MiB)"));
    void *first = memory.allocate(0), *second = memory.allocate(0, 4096);
    CHECK(first != second);
    CHECK_EQUAL(reinterpret_cast<uintptr_t>(second) % 4096, 0);
    memory.deallocate(first, 0);
    memory.deallocate(second, 0, 4096);
    CHECK_EQUAL(memory.upstream().measure().live_blocks, 0);
    CHECK_THROWS(std::pmr::vector<char>(5000000, &memory), IST_OUT_OF_MEMORY, "5000000");
}

static void equivalent_resources_are_equal() {
    isthmus::resource pool("pool(host)");
    isthmus::pmr_resource one(pool), same(pool), another(isthmus::resource("pool(host)"));
    CHECK(one == same);
    CHECK(one != another);
    CHECK(one != *std::pmr::new_delete_resource());
    CHECK(isthmus::pmr_resource(isthmus::resource("host")) ==
          isthmus::pmr_resource(isthmus::resource("host")));
}

/* If the move took the block itself, that would be freed on a stream that knows nothing of the kernel. */
static void a_vector_may_be_moved_to_another_streams_while_a_kernel_reads_it() {
    constexpr size_t count = 1000;
    isthmus::resource pool = resource_from("pool(pinned(@))");
    isthmus::stream busy(device), idle(device);
    isthmus::pmr_resource on_busy(pool, busy), on_idle(pool, idle);
    std::pmr::vector<int32_t> squares(count, &on_busy), values(count, 3, &on_busy);
    queue_squares(values, squares, busy);
    {
        std::pmr::vector<int32_t> heir(&on_idle);
        heir = std::move(values);
    }
    idle.wait();
    std::pmr::vector<int32_t> successor(count, -1, &on_idle);
    busy.wait();
    CHECK_EQUAL(std::count(squares.begin(), squares.end(), 9), count);
    CHECK_EQUAL(on_busy == on_idle, device == ist_device_cpu());
    CHECK(on_busy == isthmus::pmr_resource(pool, busy));
    CHECK(isthmus::pmr_resource(pool) == isthmus::pmr_resource(pool, ist_stream_default(device)));
}

static void a_pool_grows_from_a_pmr_resource_and_returns_it_all() {
    strict_resource source;
    ist_resource *made = nullptr;
    CHECK_OK(ist_pool_create(isthmus::from_pmr(source).get(), nullptr, &made));
    isthmus::resource pool = isthmus::resource::adopt(made);
    CHECK(strcmp(pool.spec(), "pool(pmr)") == 0);
    memset(isthmus::block<char>(pool, 1000).data(), 1, 1000);
    CHECK_EQUAL(source.live_blocks(), 1);
    pool.reset();
    CHECK_EQUAL(source.live_blocks(), 0);
}

static void threads_share_a_pmr_resource_that_has_no_lock() {
    strict_resource source;
    isthmus::resource shared = isthmus::from_pmr(source);
    auto churn = [&] {
        for (size_t i = 0; i < 2000; i++) {
            size_t alignment = size_t{1} << i % 13;
            void *data = nullptr;
            CHECK_OK(ist_allocate(shared, i + 1, alignment, nullptr, &data));
            CHECK_EQUAL(reinterpret_cast<uintptr_t>(data) % alignment, 0);
            ist_deallocate(shared, data, i + 1, nullptr);
        }
    };
    std::thread threads[] = {std::thread(churn), std::thread(churn), std::thread(churn)};
    for (std::thread &thread : threads)
        thread.join();
    CHECK_EQUAL(source.live_blocks(), 0);
    CHECK_EQUAL(shared.measure().live_bytes, 0);
    CHECK(shared.measure().peak_reserved_bytes >= 2000);
}

/* As a std::new_handler, or the hook of a `retry` below, does to make room. */
static void a_pmr_resource_may_free_into_the_resource_that_is_asking_it() {
    static isthmus::block<char> spare;
    strict_resource source;
    isthmus::resource wrapped = isthmus::from_pmr(source);
    spare = isthmus::block<char>(wrapped, 100);
    source.before_each_call([] { spare.reset(); });
    isthmus::block<char> wanted(wrapped, 200);
    CHECK_EQUAL(wrapped.measure().live_bytes, 200);
    CHECK_EQUAL(source.live_blocks(), 1);
}

static void exceptions_become_statuses() {
    strict_resource source;
    isthmus::resource wrapped = isthmus::from_pmr(source);
    auto allocate_with = [&](void (*action)()) {
        void *data = nullptr;
        source.before_each_call(action);
        return ist_allocate(wrapped, 123, 0, nullptr, &data);
    };
    CHECK_FAILS(allocate_with([] { throw std::bad_alloc(); }), IST_OUT_OF_MEMORY, "123 bytes");
    CHECK_FAILS(allocate_with([] { throw std::runtime_error("jammed"); }), IST_DEVICE_ERROR, "jammed");
    CHECK_FAILS(allocate_with([] { throw 7; }), IST_DEVICE_ERROR, "no std::exception");
    CHECK_FAILS(allocate_with([] { isthmus::check(ist_fail(IST_CANCELLED, "enough")); }), IST_CANCELLED,
                "enough");
    CHECK_EQUAL(wrapped.measure().live_blocks, 0);
}

static void misuse_is_reported_and_never_reaches_the_pmr_resource() {
    static std::string heard;
    auto was_told = [](const char *words) {
        return std::exchange(heard, "").find(words) != std::string::npos;
    };
    ist_misuse_set_handler([](void *, const char *message) { heard = message; }, nullptr);
    strict_resource source;
    isthmus::resource wrapped = isthmus::from_pmr(source);
    void *data = nullptr;
    size_t bytes = 0;
    CHECK_OK(ist_allocate(wrapped, 100, 0, nullptr, &data));
    ist_deallocate(wrapped, data, 99, nullptr);
    CHECK(was_told("100 bytes but freed with 99"));
    ist_resource_release(wrapped);
    CHECK(was_told("1 of its blocks are live"));
    source.before_each_call([] { throw std::runtime_error("jammed"); });
    ist_deallocate(wrapped, data, 100, nullptr);
    CHECK(was_told("jammed"));
    source.before_each_call([] {});
    CHECK_OK(ist_resource_block_bytes(wrapped, data, &bytes));
    ist_deallocate(wrapped, data, bytes, nullptr);
    CHECK(heard.empty());
    ist_deallocate(wrapped, data, bytes, nullptr);
    CHECK(was_told("not a live block"));
    CHECK_FAILS(ist_resource_block_bytes(wrapped, data, &bytes), IST_INVALID_ARGUMENT, "not a live block");
    forbid_misuse();
}

/* A monotonic resource leaves freed memory as it is, so the test can see what had been written by then. */
static void a_free_of_pinned_memory_waits_for_its_stream() {
    isthmus::stream stream(device);
    isthmus::block<char> buffer(resource_from("pinned(@)"), 4096);
    memset(buffer.data(), 0, buffer.size());
    std::pmr::monotonic_buffer_resource source(buffer.data(), buffer.size(),
                                               std::pmr::null_memory_resource());
    isthmus::block<char> part(isthmus::from_pmr(source, {device, IST_MEMORY_PINNED}), 100, stream);
    const char *bytes = part.data();
    CHECK_OK(ist_fill(9, part.size(), stream, part.data()));
    part.reset();
    CHECK_EQUAL(bytes[99], 9);
}

int main(int argc, char **argv) { // NOLINT(bugprone-exception-escape): that fails the test
    start_tests(argc, argv);
    RUN_IF(has_kind(device, IST_MEMORY_MANAGED), a_kernel_reads_a_vector_in_pooled_managed_or_pinned_memory);
    RUN(memory_that_the_host_cannot_touch_is_refused);
    RUN(requests_behave_as_the_standard_demands);
    RUN(equivalent_resources_are_equal);
    RUN(a_vector_may_be_moved_to_another_streams_while_a_kernel_reads_it);
    RUN(a_pool_grows_from_a_pmr_resource_and_returns_it_all);
    RUN(threads_share_a_pmr_resource_that_has_no_lock);
    RUN(a_pmr_resource_may_free_into_the_resource_that_is_asking_it);
    RUN(exceptions_become_statuses);
    RUN(misuse_is_reported_and_never_reaches_the_pmr_resource);
    RUN(a_free_of_pinned_memory_waits_for_its_stream);
}
