/* Usage: test_append DEVICE */
#include "append_kernels.h"
#include "data/rig.h"

#define MOST_ORDERS 1500

IST_DECLARE_PROGRAM(append_test_program);

static ist_resource *on_device;

static void launch(const char *name, uint64_t count, const ist_type *type, const void *arguments) {
    static const uint32_t block_sizes[] = {0, 0, 7, 48};
    ist_kernel *kernel = NULL;
    CHECK_OK(ist_kernel_load(device, append_test_program(), name, &kernel));
    ist_launch_options options = {.block_size = block_sizes[below(ist_length(block_sizes))]};
    CHECK_OK(ist_launch(kernel, count, type, arguments, &options, stream));
}

static ist_fixed_vector *new_fixed(const ist_type *item, uint64_t capacity, ist_resource *resource) {
    ist_fixed_vector *vector = NULL;
    CHECK_OK(ist_fixed_vector_create(item, capacity, resource, stream, &vector));
    return vector;
}

static ist_vector *upload(const ist_type *item, const void *items, uint64_t count) {
    ist_vector *vector = NULL;
    CHECK_OK(ist_vector_upload(device, item, items, count, stream, &vector));
    return vector;
}

static ist_tally tally_of(const ist_fixed_vector *vector) {
    ist_tally tally;
    CHECK_OK(ist_fixed_vector_read_tally(vector, stream, &tally));
    return tally;
}

typedef struct trial {
    order orders[MOST_ORDERS];
    uint8_t granted[MOST_ORDERS];
    uint64_t count, needed[TARGETS];
} trial;

static void make_orders(trial *t, uint64_t targets) {
    uint64_t singles = below(3), longest = below(2) ? 4 : 70;
    *t = (trial){.count = 1 + below(MOST_ORDERS)};
    for (order *o = t->orders; o < t->orders + t->count; o++) {
        bool is_single = below(2) < singles;
        *o = (order){is_single ? 1 : below(longest), (uint32_t)below(targets), is_single};
        t->needed[o->target] += o->length;
    }
}

static void follow_orders(trial *t, ist_fixed_vector *const targets[TARGETS]) {
    ist_vector *orders = upload(IST_TYPED(order, t->orders), t->count);
    ist_vector *granted = upload(IST_TYPED(uint8_t, t->granted), t->count);
    append_arguments a = {.orders = ist_vector_ref(orders), .granted = ist_vector_ref(granted)};
    for (int k = 0; k < TARGETS; k++)
        a.targets[k] = ist_fixed_vector_ref(targets[k]);
    launch("follow_orders", t->count, IST_TYPED(append_arguments, &a));
    CHECK_OK(ist_vector_read(granted, 0, t->count, stream, IST_TYPED(uint8_t, t->granted)));
    ist_vector_release(orders);
    ist_vector_release(granted);
}

/* The items are the granted orders, each whole and once. */
static void check_holds_granted(const trial *t, uint32_t target, const ist_fixed_vector *vector) {
    uint64_t count = ist_tally_count(tally_of(vector));
    piece *pieces = malloc(count * sizeof(piece) + 1);
    bool is_seen[MOST_ORDERS] = {0};
    CHECK_OK(ist_fixed_vector_read(vector, 0, count, stream, IST_TYPED(piece, pieces)));
    for (uint64_t at = 0; at < count;) {
        uint32_t maker = pieces[at].maker;
        CHECK(maker < t->count && !is_seen[maker] && t->orders[maker].length > 0);
        is_seen[maker] = true;
        for (uint32_t place = 0; place < t->orders[maker].length; place++, at++)
            CHECK(at < count && pieces[at].maker == maker && pieces[at].place == place);
    }
    for (uint64_t i = 0; i < t->count; i++) {
        const order *o = &t->orders[i];
        CHECK_EQUAL(is_seen[i], o->target == target && o->length > 0 && t->granted[i]);
        CHECK(o->length > 0 || t->granted[i]);
    }
    free(pieces);
}

/* The debug resource reports a write past the end of a block. */
static void every_append_is_whole_or_refused_and_counted(void) {
    static trial t;
    char spec[64];
    ist_resource *guarded = NULL;
    snprintf(spec, sizeof spec, "debug(%s)", device == ist_device_cpu() ? "host" : ist_device_name(device));
    CHECK_OK(ist_resource_parse(spec, &guarded));
    for (int round = 0; round < 60; round++) {
        make_orders(&t, 1 + below(TARGETS));
        ist_fixed_vector *targets[TARGETS];
        for (int k = 0; k < TARGETS; k++) {
            uint64_t capacities[] = {0, below(t.needed[k] + 1), t.needed[k] - (t.needed[k] > 0), t.needed[k]};
            targets[k] = new_fixed(IST_TYPE(piece), capacities[below(4)], guarded);
        }
        follow_orders(&t, targets);
        for (uint32_t k = 0; k < TARGETS; k++) {
            ist_tally tally = tally_of(targets[k]);
            uint64_t capacity = ist_fixed_vector_capacity(targets[k]);
            CHECK_EQUAL(tally.needed, t.needed[k]);
            CHECK_EQUAL(ist_tally_overflowed(tally), t.needed[k] > capacity);
            CHECK(t.needed[k] <= capacity || capacity - ist_tally_count(tally) < 70);
            check_holds_granted(&t, k, targets[k]);
            ist_fixed_vector_release(targets[k]);
        }
    }
    ist_resource_release(guarded);
}

static void requests_beyond_32_bits_are_counted_exactly(void) {
    static trial t = {.count = 100};
    for (uint64_t i = 0; i < t.count; i++) {
        t.orders[i] = (order){below(UINT64_C(1) << 56) | 1024, (uint32_t)below(2), false};
        t.needed[t.orders[i].target] += t.orders[i].length;
    }
    ist_fixed_vector *targets[TARGETS];
    for (int k = 0; k < TARGETS; k++)
        targets[k] = new_fixed(IST_TYPE(piece), 1000, on_device);
    follow_orders(&t, targets);
    for (int k = 0; k < TARGETS; k++) {
        CHECK_EQUAL(tally_of(targets[k]).needed, t.needed[k]);
        CHECK_EQUAL(ist_tally_count(tally_of(targets[k])), 0);
        ist_fixed_vector_release(targets[k]);
    }
}

static void a_counter_that_wraps_leaves_no_hole(void) {
    ist_fixed_vector *vector = new_fixed(IST_TYPE(int16_t), 10, pools[IST_MEMORY_HOST]);
    IST_APPENDER(int16_t) out;
    CHECK_OK(ist_view_on_host(ist_fixed_vector_ref(vector), IST_TYPED(IST_APPENDER(int16_t), &out)));
    int16_t next = 5;
    CHECK(ist_append(out, next++) && next == 6);
    CHECK_EQUAL(ist_append_run(out, 20).count, 0);
    CHECK(!ist_append(out, 6));
    CHECK_EQUAL(ist_append_run(out, INT64_MAX).count, 0);
    CHECK_EQUAL(ist_append_run(out, INT64_MAX - 13).count, 0);
    CHECK_EQUAL(ist_append_run(out, 20).count, 0);
    CHECK(ist_tally_overflowed(*out.tally) && ist_appended(out).count == 1 && out.data[0] == 5);
    ist_fixed_vector_release(vector);
}

static void a_negative_length_gives_no_place_away_twice(void) {
    ist_fixed_vector *vector = new_fixed(IST_TYPE(int16_t), 10, pools[IST_MEMORY_HOST]);
    IST_APPENDER(int16_t) out;
    CHECK_OK(ist_view_on_host(ist_fixed_vector_ref(vector), IST_TYPED(IST_APPENDER(int16_t), &out)));
    CHECK(ist_append(out, 5) && ist_append_run(out, -1).count == 0);
    CHECK(!ist_append(out, 6) && ist_appended(out).count == 1 && out.data[0] == 5);
    ist_fixed_vector_release(vector);
}

static void check_histogram(const ist_fixed_vector *vector, const uint64_t expected[8]) {
    uint64_t count = 0, found[8] = {0};
    CHECK_OK(ist_fixed_vector_count(vector, stream, &count));
    uint32_t *values = malloc(count * sizeof *values + 1);
    CHECK_OK(ist_fixed_vector_read(vector, 0, count, stream, IST_TYPED(uint32_t, values)));
    for (uint64_t i = 0; i < count; i++) {
        CHECK(values[i] < 8);
        found[values[i]]++;
    }
    CHECK(memcmp(found, expected, sizeof found) == 0);
    free(values);
}

/* Of 8 n items, n (8 - v) append each value v from 1 to 7: 28 n in all. */
static void count_down(uint64_t n, ist_fixed_vector *to) {
    select_arguments a = {ist_fixed_vector_ref(to), ist_fixed_vector_ref(to), 7};
    launch("count_down", 8 * n, IST_TYPED(select_arguments, &a));
}

static void a_later_kernel_reads_the_items_and_their_count(void) {
    const uint64_t n = 1001;
    for (int k = device == ist_device_cpu() ? 0 : 1; k < SPACES; k++) {
        ist_fixed_vector *all = new_fixed(IST_TYPE(uint32_t), 30 * n, pools[k]);
        ist_fixed_vector *odd = new_fixed(IST_TYPE(uint32_t), 16 * n, on_device);
        count_down(n, all);
        select_arguments a = {ist_fixed_vector_ref(all), ist_fixed_vector_ref(odd), 1};
        launch("keep_matching", 30 * n, IST_TYPED(select_arguments, &a));
        ist_fixed_vector_release(all);
        check_histogram(odd, (uint64_t[8]){0, 7 * n, 0, 5 * n, 0, 3 * n, 0, n});
        ist_fixed_vector_release(odd);
    }
}

static void an_overflow_lasts_until_a_clear_or_a_reserve(void) {
    uint64_t count = 0;
    ist_fixed_vector *vector = new_fixed(IST_TYPE(uint32_t), 30, on_device);
    CHECK_OK(ist_fixed_vector_assign(vector, IST_TYPE(uint32_t), (uint32_t[30]){0}, 30, stream));
    count_down(1, vector);
    CHECK_OK(ist_fixed_vector_reserve(vector, 30, stream));
    CHECK_FAILS(ist_fixed_vector_count(vector, stream, &count), IST_OVER_LIMIT,
                "the fixed vector of uint32 overflowed: it has room for 30 items, and needed 58");
    CHECK_OK(ist_fixed_vector_reserve(vector, 58, stream));
    count_down(1, vector);
    check_histogram(vector, (uint64_t[8]){30, 7, 6, 5, 4, 3, 2, 1});
    count_down(1, vector);
    CHECK_OK(ist_fixed_vector_clear(vector, stream));
    count_down(2, vector);
    check_histogram(vector, (uint64_t[8]){0, 14, 12, 10, 8, 6, 4, 2});
    ist_fixed_vector_release(vector);
}

static void a_copy_between_any_two_spaces_has_the_same_items_and_tally(void) {
    ist_fixed_vector *made = new_fixed(IST_TYPE(uint32_t), 40, on_device);
    count_down(1, made);
    for (uint64_t k = 0; k < (uint64_t)SPACES * SPACES; k++) {
        ist_fixed_vector *from = new_fixed(IST_TYPE(uint32_t), 0, pools[k / SPACES]);
        ist_fixed_vector *to = new_fixed(IST_TYPE(uint32_t), below(80), pools[k % SPACES]);
        CHECK_OK(ist_fixed_vector_copy(made, stream, from));
        CHECK_OK(ist_fixed_vector_copy(from, stream, to));
        ist_fixed_vector_release(from);
        CHECK_EQUAL(ist_fixed_vector_capacity(to), 40);
        check_histogram(to, (uint64_t[8]){0, 7, 6, 5, 4, 3, 2, 1});
        ist_fixed_vector_release(to);
    }
    ist_fixed_vector_release(made);
}

static void a_tally_is_read_on_another_stream_after_an_event(void) {
    ist_stream *other = new_stream(device);
    ist_event *appended = NULL, *read = NULL;
    void *pinned = NULL;
    CHECK_OK(ist_event_create(device, NULL, &appended));
    CHECK_OK(ist_event_create(device, NULL, &read));
    CHECK_OK(ist_allocate(pools[IST_MEMORY_PINNED], sizeof(ist_tally), 0, other, &pinned));
    ist_tally *tally = pinned;
    *tally = (ist_tally){0};
    ist_fixed_vector *vector = new_fixed(IST_TYPE(uint32_t), 50, on_device);
    count_down(2, vector);
    CHECK_OK(ist_event_record(appended, stream));
    CHECK_OK(ist_stream_wait_event(other, appended));
    CHECK_OK(ist_fixed_vector_read_tally(vector, other, tally));
    CHECK_OK(ist_event_record(read, other));
    ist_fixed_vector_release(vector);
    CHECK(strcmp(ist_device_name(device), "emu:0") != 0 || tally->needed == 0);
    CHECK_OK(ist_event_wait(read));
    CHECK(tally->needed == 56 && ist_tally_count(*tally) == 50);
    ist_deallocate(pools[IST_MEMORY_PINNED], tally, sizeof *tally, other);
    ist_event_release(appended);
    ist_event_release(read);
    ist_stream_release(other);
}

static void ranges_from_a_stack_stay_valid_as_it_grows_and_travels(void) {
    static trial t;
    static piece_range ranges[MOST_ORDERS];
    for (int round = 0; round < 12; round++) {
        make_orders(&t, 1);
        uint64_t capacity = round % 2 ? t.needed[0] : below(t.needed[0] + 1), count = 0, taken = 0;
        uint32_t fault_count = 0;
        ist_stack *stack = NULL, *copy = NULL;
        CHECK_OK(ist_stack_create(IST_TYPE(piece), capacity, on_device, stream, &stack));
        CHECK_OK(ist_stack_create(IST_TYPE(piece), 0, on_device, stream, &copy));
        ist_vector *orders = upload(IST_TYPED(order, t.orders), t.count);
        ist_vector *kept = upload(IST_TYPED(piece_range, ranges), t.count);
        ist_vector *faults = upload(IST_TYPED(uint32_t, &fault_count), 1);
        take_arguments a = {ist_vector_ref(orders), ist_stack_ref(stack), ist_vector_ref(kept),
                            ist_vector_ref(faults)};
        launch("take_runs", t.count, IST_TYPED(take_arguments, &a));
        ist_tally tally;
        CHECK_OK(ist_stack_read_tally(stack, stream, &tally));
        CHECK(tally.needed == t.needed[0] && ist_tally_overflowed(tally) == (capacity < tally.needed));
        CHECK_OK(ist_stack_reserve(stack, tally.needed, stream));
        CHECK_OK(ist_stack_copy(stack, stream, copy));
        CHECK_OK(ist_stack_clear(stack, stream));
        a.stack = ist_stack_ref(copy);
        launch("check_runs", t.count, IST_TYPED(take_arguments, &a));
        CHECK_OK(ist_vector_read(faults, 0, 1, stream, IST_TYPED(uint32_t, &fault_count)));
        CHECK_OK(ist_vector_read(kept, 0, t.count, stream, IST_TYPED(piece_range, ranges)));
        for (uint64_t i = 0; i < t.count; i++) {
            CHECK(!ist_is_null(ranges[i].begin) || (t.orders[i].length > 0 && ist_tally_overflowed(tally)));
            taken += (uint64_t)ist_range_count(ranges[i]);
        }
        CHECK_OK(ist_stack_count(copy, stream, &count));
        CHECK(fault_count == 0 && count == taken);
        CHECK_OK(ist_stack_count(stack, stream, &count));
        CHECK_EQUAL(count, 0);
        ist_stack_release(stack);
        ist_stack_release(copy);
        ist_vector_release(orders);
        ist_vector_release(kept);
        ist_vector_release(faults);
    }
}

static void a_fill_and_a_write_set_places_and_leave_the_count_alone(void) {
    const int32_t filler = 7, written[] = {1, 2}, expected[] = {7, 1, 2, 7};
    int32_t of_vector[4], of_stack[4];
    uint64_t count = 1;
    ist_fixed_vector *vector = new_fixed(IST_TYPE(int32_t), 4, on_device);
    CHECK(ist_fixed_vector_resource(vector) == on_device);
    CHECK_OK(ist_fixed_vector_fill(vector, IST_TYPED(int32_t, &filler), stream));
    CHECK_OK(ist_fixed_vector_write(vector, 1, IST_TYPED(int32_t, written), 2, stream));
    CHECK_FAILS(ist_fixed_vector_write(vector, 3, IST_TYPED(int32_t, written), 2, stream),
                IST_INVALID_ARGUMENT, "has 4 places");
    CHECK_OK(ist_copy(ist_fixed_vector_data(vector), sizeof of_vector, stream, of_vector));
    CHECK(memcmp(of_vector, expected, sizeof expected) == 0 && tally_of(vector).needed == 0);
    ist_fixed_vector_release(vector);

    ist_stack *stack = NULL;
    CHECK_OK(ist_stack_create(IST_TYPE(int32_t), 4, on_device, stream, &stack));
    CHECK(ist_stack_resource(stack) == on_device && ist_stack_capacity(stack) == 4);
    CHECK_OK(ist_type_check_equal(IST_TYPE(int32_t), ist_stack_type(stack)));
    CHECK_OK(ist_stack_fill(stack, IST_TYPED(int32_t, &filler), stream));
    CHECK_OK(ist_stack_write(stack, 1, IST_TYPED(int32_t, written), 2, stream));
    CHECK_OK(ist_stack_read(stack, 0, 4, stream, IST_TYPED(int32_t, of_stack)));
    CHECK_OK(ist_stack_count(stack, stream, &count));
    CHECK(memcmp(of_stack, expected, sizeof expected) == 0 && count == 0);
    ist_stack_release(stack);
}

static void a_slice_serves_as_a_span(void) {
    const int32_t values[] = {1, 2, 3};
    int32_t last = 0;
    ist_stack *stack = NULL;
    IST_CONST_SPAN(int32_t) span;
    CHECK_OK(ist_stack_create(IST_TYPE(int32_t), 4, pools[IST_MEMORY_HOST], NULL, &stack));
    CHECK_OK(ist_stack_assign(stack, IST_TYPED(int32_t, values), 3, NULL));
    CHECK_OK(ist_view_on_host(ist_stack_slice_ref(stack, 1, 2), IST_TYPED(IST_CONST_SPAN(int32_t), &span)));
    CHECK(span.count == 2 && span.data[0] == 2 && span.data == (int32_t *)ist_stack_data(stack) + 1);
    CHECK_OK(ist_stack_read(stack, 2, 1, NULL, IST_TYPED(int32_t, &last)));
    CHECK_EQUAL(last, 3);
    CHECK_FAILS(ist_view_on_host(ist_stack_slice_ref(stack, 1, 4), IST_TYPED(IST_CONST_SPAN(int32_t), &span)),
                IST_INVALID_ARGUMENT, "the stack has 4 places, so not 4 from index 1");
    ist_stack_release(stack);
}

static void a_wrong_call_is_refused(void) {
    float values[3] = {0};
    ist_fixed_vector *vector = new_fixed(IST_TYPE(float), 2, on_device), *refused = NULL;
    ist_fixed_vector *doubles = new_fixed(IST_TYPE(double), 2, on_device);
    ist_ref ref = ist_fixed_vector_ref(vector);
    ist_stack *stack = NULL;
    IST_APPENDER(double) appender;
    IST_STACK(float) stack_view;
    CHECK_FAILS(ist_view_on_device(ref, stream, IST_TYPED(IST_APPENDER(double), &appender)),
                IST_INVALID_ARGUMENT, "the fixed vector holds float32, not float64");
    CHECK_FAILS(ist_view_on_device(ref, stream, IST_TYPED(IST_STACK(float), &stack_view)),
                IST_INVALID_ARGUMENT, "cannot serve as 'stack of float32'");
    ist_type short_view = *IST_TYPE(IST_APPENDER(float));
    short_view.bytes = 16;
    short_view.interned = NULL;
    CHECK_FAILS(ist_view_on_device(ref, stream, &short_view, &appender), IST_INVALID_ARGUMENT,
                "cannot serve");
    if (device != ist_device_cpu())
        CHECK_FAILS(
            ist_view_on_host(ist_fixed_vector_ref(doubles), IST_TYPED(IST_APPENDER(double), &appender)),
            IST_INVALID_ARGUMENT, "cannot reach");
    CHECK_FAILS(ist_fixed_vector_assign(vector, IST_TYPED(float, values), 3, stream), IST_OVER_LIMIT,
                "has room for 2 items");
    CHECK_FAILS(ist_fixed_vector_read(doubles, 0, 1, stream, IST_TYPED(float, values)), IST_INVALID_ARGUMENT,
                "holds float64, not float32");
    CHECK_FAILS(ist_fixed_vector_copy(doubles, stream, vector), IST_INVALID_ARGUMENT, "not float64");
    CHECK_FAILS(ist_fixed_vector_create(IST_TYPE(float), UINT64_MAX, on_device, stream, &refused),
                IST_OUT_OF_MEMORY, "no address space");
    CHECK_FAILS(ist_stack_create(IST_TYPE(char), UINT64_C(1) << 31, on_device, stream, &stack),
                IST_OVER_LIMIT, "at most 2147483647 items");
    CHECK_FAILS(ist_stack_clear(NULL, stream), IST_INVALID_ARGUMENT, "'stack' is null");
    ist_fixed_vector_release(vector);
    ist_fixed_vector_release(doubles);
}

static void a_failed_allocation_or_copy_leaves_the_vector_as_it_was(void) {
    ist_resource *direct = NULL;
    CHECK_OK(ist_resource_parse("stats(emu)", &direct));
    ist_fixed_vector *vector = new_fixed(IST_TYPE(uint32_t), 28, direct), *refused = NULL;
    ist_fixed_vector *larger = new_fixed(IST_TYPE(uint32_t), 99, pools[IST_MEMORY_HOST]);
    count_down(1, vector);
    const ist_emu_options faults[] = {{.fail_allocation = 1}, {.fail_copy = 1}, {.fail_copy = 2}};
    for (size_t k = 0; k < ist_length(faults); k++) {
        CHECK_OK(ist_emu_configure(device, &faults[k]));
        CHECK(ist_fixed_vector_reserve(vector, 99, stream) != IST_OK);
        if (k < 2) {
            CHECK_OK(ist_emu_configure(device, &faults[k]));
            CHECK(ist_fixed_vector_copy(larger, stream, vector) != IST_OK);
        }
        CHECK_EQUAL(ist_fixed_vector_capacity(vector), 28);
        check_histogram(vector, (uint64_t[8]){0, 7, 6, 5, 4, 3, 2, 1});
    }
    CHECK_OK(ist_emu_configure(device, &faults[0]));
    CHECK_FAILS(ist_fixed_vector_create(IST_TYPE(float), 1, direct, stream, &refused), IST_OUT_OF_MEMORY, "");
    ist_fixed_vector_release(vector);
    ist_fixed_vector_release(larger);
    release_pool(direct);
}

static void a_small_vector_holds_up_to_its_capacity(void) {
    static digits found[1300];
    ist_vector *out = upload(IST_TYPED(digits, found), 1300);
    launch("spell", 1300, IST_TYPED(digits_arguments, &(digits_arguments){ist_vector_ref(out)}));
    CHECK_OK(ist_vector_read(out, 0, 1300, stream, IST_TYPED(digits, found)));
    for (int i = 1; i < 1300; i++) {
        char text[8];
        int length = snprintf(text, sizeof text, "%d", i), skipped = length > 3;
        CHECK_EQUAL(found[i].count, length - skipped);
        for (int k = 0; k < found[i].count; k++)
            CHECK_EQUAL(ist_item(found[i], k), text[skipped + k] - '0');
    }
    ist_vector_release(out);
}

int main(int argc, char **argv) {
    start_tests(argc, argv);
    on_device = pools[IST_MEMORY_DEVICE];
    RUN(every_append_is_whole_or_refused_and_counted);
    RUN(requests_beyond_32_bits_are_counted_exactly);
    RUN(a_counter_that_wraps_leaves_no_hole);
    RUN(a_negative_length_gives_no_place_away_twice);
    RUN(a_later_kernel_reads_the_items_and_their_count);
    RUN(an_overflow_lasts_until_a_clear_or_a_reserve);
    RUN(a_copy_between_any_two_spaces_has_the_same_items_and_tally);
    RUN(a_tally_is_read_on_another_stream_after_an_event);
    RUN(ranges_from_a_stack_stay_valid_as_it_grows_and_travels);
    RUN(a_fill_and_a_write_set_places_and_leave_the_count_alone);
    RUN(a_slice_serves_as_a_span);
    RUN(a_wrong_call_is_refused);
    RUN(a_small_vector_holds_up_to_its_capacity);
    if (strcmp(argv[1], "emu") == 0)
        RUN(a_failed_allocation_or_copy_leaves_the_vector_as_it_was);
    end_tests();
    return 0;
}
