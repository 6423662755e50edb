/* Exceptions, the owners of handles, and typed blocks. */
#include "device/features.h"
#include "rig.hpp"

using isthmus::block;

static_assert(std::is_convertible_v<const isthmus::stream &, ist_stream *>);
static_assert(!std::is_convertible_v<isthmus::stream, ist_stream *>, "a temporary's handle would dangle");
static_assert(!std::is_copy_constructible_v<isthmus::stream> && !std::is_copy_constructible_v<block<int>>);
static_assert(std::is_nothrow_move_constructible_v<isthmus::resource>);
static_assert(std::is_nothrow_move_assignable_v<block<int>>);

template <class Caught> static bool is_caught_as(ist_status status) {
    try {
        isthmus::check(ist_fail(status, "the cause"));
    } catch (const Caught &failure) {
        ist_fail(status, "a later message");
        return strcmp(failure.what(), "the cause") == 0;
    } catch (...) {
    }
    return false;
}

static int32_t first_of(const block<int32_t> &numbers, ist_stream *stream) {
    int32_t first = 0;
    CHECK_OK(ist_copy(numbers.data(), sizeof first, stream, &first));
    return first;
}

static void an_error_keeps_its_status_and_message_and_is_a_standard_exception() {
    for (ist_status status : {IST_OUT_OF_MEMORY, IST_BAD_DATA}) {
        CHECK(is_caught_as<isthmus::error>(status));
        CHECK(is_caught_as<std::exception>(status));
        CHECK_EQUAL(is_caught_as<std::bad_alloc>(status), status == IST_OUT_OF_MEMORY);
    }
    CHECK_THROWS(isthmus::resource("puddle(host)"), IST_INVALID_ARGUMENT, "puddle");
    CHECK_THROWS(isthmus::get_device("abacus"), IST_INVALID_ARGUMENT, "abacus");
    CHECK_THROWS(isthmus::stream().wait(), IST_INVALID_ARGUMENT, "null");
}

static void copies_share_a_resource_and_moves_take_it() {
    isthmus::resource first = resource_from("pool(@)");
    ist_resource *handle = first;
    isthmus::resource copy = first, assigned = isthmus::resource::default_for(first.space());
    assigned = copy;
    isthmus::resource moved = std::move(first);
    CHECK(copy.get() == handle && assigned.get() == handle && moved.get() == handle);
    CHECK(!first.get()); // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
    copy.reset();
    assigned = isthmus::resource::retain(handle);
    ist_resource_release(moved.detach());
    CHECK(strncmp(assigned.spec(), "pool(", 5) == 0);
    CHECK(assigned.space().device == device);
}

static void a_block_is_freed_once_and_keeps_its_resource_alive() {
    isthmus::stream stream(device);
    isthmus::resource pool = resource_from("pool(@)");
    block<int32_t> first(pool, 100, stream), second(pool, 7, stream);
    CHECK_EQUAL(pool.measure().live_bytes, 428);
    first = std::move(second);
    CHECK_EQUAL(first.size(), 7);
    CHECK_EQUAL(pool.measure().live_bytes, first.size_bytes());
    first.reset();
    pool.trim();
    CHECK_EQUAL(pool.measure().reserved_bytes, 0);

    block<int32_t> survivor(resource_from("pool(@)"), 1, stream);
    CHECK_OK(ist_fill(1, survivor.size_bytes(), stream, survivor.data()));
    CHECK_EQUAL(first_of(survivor, stream), 0x01010101);
}

static void a_block_is_aligned_for_its_type_and_checks_its_size() {
    struct alignas(4096) page {
        char bytes[4096];
    };
    isthmus::resource pool = resource_from("pool(@, max=4MiB)");
    block<char> offset(pool, 1);
    CHECK_EQUAL(reinterpret_cast<uintptr_t>(block<page>(pool, 2).data()) % alignof(page), 0);
    CHECK(block<page>(pool, 0).data() == nullptr);
    CHECK_THROWS(block<page>(pool, 2000), IST_OUT_OF_MEMORY, "8192000");
    CHECK_THROWS(block<page>(pool, SIZE_MAX / 4096 + 2), IST_OUT_OF_MEMORY, "elements of 4096 bytes");
    CHECK_THROWS(block<page>({}, 1), IST_INVALID_ARGUMENT, "null");
}

/* The pool has room for one block, so the second is the first again. */
static void a_block_is_not_reused_before_its_streams_are_done_with_it() {
    enum class way {
        allocated_on,
        freed_on,
        marked_on
    };
    constexpr size_t count = 3 << 18;
    for (way told : {way::allocated_on, way::freed_on, way::marked_on}) {
        isthmus::stream user(device), other(device);
        isthmus::resource pool = resource_from("pool(@, max=4MiB)");
        block<int32_t> early(pool, count, told == way::allocated_on ? user : other);
        CHECK_OK(ist_fill(1, early.size_bytes(), user, early.data()));
        if (told == way::freed_on)
            early.free_on(user);
        if (told == way::marked_on)
            early.mark_in_use(user);
        early.reset();
        block<int32_t> late(pool, count, other);
        CHECK_OK(ist_fill(2, late.size_bytes(), other, late.data()));
        other.wait();
        user.wait();
        CHECK_EQUAL(first_of(late, other), 0x02020202);
    }
}

static void an_event_orders_an_owned_stream_and_a_borrowed_one() {
    isthmus::stream producer(device), lender(device);
    isthmus::stream consumer = isthmus::stream::borrow(device, lender.native_handle());
    CHECK(consumer.device() == device && consumer.native_handle() == lender.native_handle());
    ist_event_options timed{};
    timed.is_timed = true;
    isthmus::event start(device, timed), filled(device, timed);
    block<int32_t> number(resource_from("pool(@)"), 1, producer);
    start.record(producer);
    CHECK_OK(ist_fill(3, number.size_bytes(), producer, number.data()));
    filled.record(producer);
    consumer.wait_event(filled);
    CHECK_EQUAL(first_of(number, consumer), 0x03030303);
    filled.wait();
    CHECK(filled.has_finished());
    CHECK(filled.seconds_since(start) >= 0);
}

static void a_capture_gives_a_graph_and_ends_if_its_work_throws() {
    isthmus::stream stream(device);
    if (!has_graphs(device)) {
        CHECK(status_of([&] { stream.capture([] {}); }) != IST_OK);
        return;
    }
    isthmus::resource pool = resource_from("pool(@)");
    block<int32_t> result(pool, 1, stream);
    CHECK_THROWS(stream.capture([&] { stream.wait(); }), IST_INVALID_ARGUMENT, "capturing");
    CHECK(!ist_stream_is_capturing(stream));
    isthmus::graph graph = stream.capture([&] {
        block<int32_t> scratch(pool, 1, stream);
        CHECK_OK(ist_fill(5, scratch.size_bytes(), stream, scratch.data()));
        CHECK_OK(ist_copy(scratch.data(), scratch.size_bytes(), stream, result.data()));
    });
    for (int launch = 0; launch < 2; launch++) {
        CHECK_OK(ist_fill(0, result.size_bytes(), stream, result.data()));
        graph.launch(stream);
        CHECK_EQUAL(first_of(result, stream), 0x05050505);
    }
}

static void an_aux_entry_carries_cpp_objects() {
    using numbers = isthmus::vector<int32_t>;
    ist_aux_entry entry = {};
    entry.label = "numbers";
    entry.make = [](const ist_aux_entry *, uint64_t, ist_resource *memory, ist_stream *, ist_aux_parts *out) {
        out->object = {"numbers", new numbers(memory),
                       [](void *made) { delete static_cast<numbers *>(made); }};
        return IST_OK;
    };
    auto registry = isthmus::aux_registry::create();
    ist_aux_id id = {};
    CHECK_OK(ist_aux_attach(registry, &entry, &id));
    isthmus::resource pool = resource_from("pool(@)");
    isthmus::aux_states states(registry, 1, pool);
    void *found = nullptr;
    CHECK_OK(ist_aux_state_object(states, id, "numbers", &found));
    CHECK(ist_vector_resource(*static_cast<numbers *>(found)) == pool.get());
}

int main(int argc, char **argv) { // NOLINT(bugprone-exception-escape): that fails the test
    start_tests(argc, argv);
    RUN(an_error_keeps_its_status_and_message_and_is_a_standard_exception);
    RUN(copies_share_a_resource_and_moves_take_it);
    RUN(a_block_is_freed_once_and_keeps_its_resource_alive);
    RUN(a_block_is_aligned_for_its_type_and_checks_its_size);
    RUN(a_block_is_not_reused_before_its_streams_are_done_with_it);
    RUN(an_event_orders_an_owned_stream_and_a_borrowed_one);
    RUN(a_capture_gives_a_graph_and_ends_if_its_work_throws);
    RUN(an_aux_entry_carries_cpp_objects);
}
