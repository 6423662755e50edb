/* Usage: test_jagged DEVICE */
#include "data/rig.h"
#include "jagged_kernels.h"

#define MOST_ROWS 100000
#define MOST_ITEMS (4 * MOST_ROWS)
#define DELIVERIES 3000

IST_DECLARE_PROGRAM(jagged_test_program);

static ist_resource *on_device;
static const ist_jagged_options resizable = {.is_resizable = true};

/* What a jagged vector should hold. */
static struct {
    uint64_t row_count, count;
    int64_t sizes[MOST_ROWS], offsets[MOST_ROWS + 1];
    uint32_t items[MOST_ITEMS];
} model;

static void launch(const char *name, uint64_t count, const ist_type *type, const void *arguments) {
    ist_kernel *kernel = NULL;
    CHECK_OK(ist_kernel_load(device, jagged_test_program(), name, &kernel));
    CHECK_OK(ist_launch(kernel, count, type, arguments, NULL, stream));
}

static ist_vector *place(const ist_type *item, const void *items, uint64_t count, ist_resource *resource) {
    ist_vector *vector = NULL;
    CHECK_OK(ist_vector_create(item, resource, &vector));
    CHECK_OK(ist_vector_append(vector, item, items, count, stream));
    return vector;
}

static ist_jagged *new_jagged(ist_rows rows, const ist_jagged_options *options, ist_resource *resource) {
    ist_jagged *jagged = NULL;
    CHECK_OK(ist_jagged_create(IST_TYPE(uint32_t), rows, resource, options, stream, &jagged));
    return jagged;
}

static void make_model(uint64_t row_count) {
    model.row_count = row_count;
    model.count = 0;
    for (uint64_t r = 0; r < row_count; r++) {
        model.sizes[r] = (int64_t)below(5);
        for (int64_t k = 0; k < model.sizes[r]; k++)
            model.items[model.count++] = (uint32_t)below(1000000);
        model.offsets[r + 1] = (int64_t)model.count;
    }
}

static ist_rows model_rows(void) {
    return ist_rows_of_sizes(IST_TYPED(int64_t, model.sizes), model.row_count);
}

static ist_jagged *from_model(ist_rows rows, ist_resource *resource) {
    ist_jagged *jagged = NULL;
    CHECK_OK(ist_jagged_from_items(IST_TYPED(uint32_t, model.items), model.count, rows, resource, stream,
                                   &jagged));
    return jagged;
}

static void check_matches_model(const ist_jagged *jagged) {
    static int64_t numbers[MOST_ROWS + 1];
    static uint32_t items[MOST_ITEMS];
    uint64_t rows = model.row_count, count = 0, size = 0;
    CHECK_OK(ist_jagged_count(jagged, stream, &count));
    CHECK(ist_jagged_row_count(jagged) == rows && ist_jagged_capacity(jagged) == model.count &&
          count == model.count);
    CHECK_OK(ist_jagged_read_offsets(jagged, 0, rows + 1, stream, numbers));
    CHECK(memcmp(numbers, model.offsets, (rows + 1) * sizeof *numbers) == 0);
    uint64_t first = below(rows + 1);
    CHECK_OK(ist_jagged_read_sizes(jagged, first, rows - first, stream, numbers));
    CHECK(memcmp(numbers, model.sizes + first, (rows - first) * sizeof *numbers) == 0);
    CHECK_OK(ist_jagged_read(jagged, 0, count, stream, IST_TYPED(uint32_t, items)));
    CHECK(memcmp(items, model.items, count * sizeof *items) == 0);
    if (first == rows)
        return;
    memset(items, 0xff, 4 * sizeof *items);
    CHECK_OK(ist_jagged_read_row(jagged, first, 3, stream, IST_TYPED(uint32_t, items), &size));
    CHECK_EQUAL(size, model.sizes[first]);
    for (uint64_t k = 0; k < 4; k++)
        CHECK_EQUAL(items[k],
                    k < size && k < 3 ? model.items[(uint64_t)model.offsets[first] + k] : UINT32_MAX);
}

/* The counts lie around those at which the sum takes another level. */
static void sizes_or_offsets_of_any_width_in_any_space_give_the_same_rows(void) {
    static const uint64_t row_counts[] = {0, 1, 31, 32, 33, 1023, 1024, 1025, 1057, 32769};
    static uint32_t narrow[MOST_ROWS + 1];
    const ist_type *integers[] = {IST_TYPE(int32_t), IST_TYPE(uint32_t), IST_TYPE(int64_t),
                                  IST_TYPE(uint64_t)};
    for (size_t k = 0; k < ist_length(row_counts) * SPACES * 2; k++) {
        make_model(row_counts[k / 2 / SPACES]);
        bool are_offsets = k % 2;
        const int64_t *wide = are_offsets ? model.offsets : model.sizes;
        const ist_type *integer = integers[below(4)];
        uint64_t count = model.row_count + are_offsets;
        for (uint64_t i = 0; i < count; i++)
            narrow[i] = (uint32_t)wide[i];
        ist_vector *values =
            place(integer, integer->bytes == 4 ? (const void *)narrow : wide, count, pools[k / 2 % SPACES]);
        ist_rows rows = (are_offsets ? ist_rows_of_offsets
                                     : ist_rows_of_sizes)(integer, ist_vector_data(values), model.row_count);
        ist_jagged *jagged = from_model(rows, pools[below(SPACES)]);
        ist_vector_release(values);
        check_matches_model(jagged);
        ist_jagged_release(jagged);
    }
}

static void rows_are_gathered_from_pointers_into_any_space(void) {
    make_model(50);
    ist_vector *far = place(IST_TYPED(uint32_t, model.items), model.count, on_device);
    const void *rows[50];
    uint64_t sizes[50];
    for (int r = 0; r < 50; r++) {
        sizes[r] = (uint64_t)model.sizes[r];
        rows[r] =
            sizes[r] ? (r % 2 ? model.items : (uint32_t *)ist_vector_data(far)) + model.offsets[r] : NULL;
    }
    ist_jagged *jagged = NULL;
    for (int k = 0; k < SPACES; k++) {
        CHECK_OK(ist_jagged_from_pointers(IST_TYPE(uint32_t), rows, sizes, 50, pools[k], stream, &jagged));
        CHECK(ist_jagged_resource(jagged) == pools[k]);
        check_matches_model(jagged);
        ist_jagged_release(jagged);
    }
    rows[7] = NULL;
    sizes[7] = 1;
    CHECK_FAILS(ist_jagged_from_pointers(IST_TYPE(uint32_t), rows, sizes, 50, on_device, stream, &jagged),
                IST_INVALID_ARGUMENT, "row 7: ");
    ist_vector_release(far);
}

static void rows_travel_from_and_to_another_device(void) {
    make_model(100);
    ist_resource *far = new_pool(get_device("emu:1"), IST_MEMORY_DEVICE);
    ist_jagged *there = NULL;
    CHECK_OK(ist_jagged_create(IST_TYPE(uint32_t), model_rows(), far, NULL, NULL, &there));
    for (int k = 0; k < SPACES; k++) {
        ist_jagged *here = NULL;
        CHECK_OK(ist_jagged_from_items(IST_TYPED(uint32_t, model.items), model.count,
                                       ist_jagged_needed_rows(there), pools[k], NULL, &here));
        CHECK_OK(ist_stream_wait(ist_stream_default(device)));
        CHECK_OK(ist_jagged_copy(here, NULL, there));
        CHECK_OK(ist_jagged_fill(here, IST_TYPED(uint32_t, &(uint32_t){0}), NULL));
        CHECK_OK(ist_jagged_copy(there, NULL, here));
        CHECK_OK(ist_stream_wait(ist_stream_default(device)));
        check_matches_model(here);
        ist_jagged_release(here);
    }
    ist_jagged_release(there);
    release_pool(far);
}

static void a_copy_between_any_two_spaces_has_the_same_rows(void) {
    for (int k = 0; k < SPACES * SPACES; k++) {
        make_model(below(300));
        ist_jagged *from = from_model(model_rows(), pools[k / SPACES]);
        ist_jagged *to = new_jagged(ist_rows_even(2, below(300)), &resizable, pools[k % SPACES]);
        CHECK_OK(ist_jagged_copy(from, stream, to));
        ist_jagged_release(from);
        CHECK(ist_jagged_tallies(to) == NULL);
        check_matches_model(to);
        ist_jagged_release(to);
    }
}

static void a_copy_is_one_transfer_of_the_items_and_8_bytes_a_row(void) {
    make_model(MOST_ROWS);
    for (int k = 0; k < 4; k++) {
        ist_resource *on_host = pools[k % 2 ? IST_MEMORY_PINNED : IST_MEMORY_HOST];
        ist_jagged *near = new_jagged(model_rows(), k < 2 ? NULL : &resizable, on_host);
        ist_jagged *far = new_jagged(ist_rows_even(0, 0), NULL, on_device);
        ist_emu_counters before, after;
        CHECK_OK(ist_stream_wait(stream));
        CHECK_OK(ist_emu_read_counters(device, &before));
        CHECK_OK(ist_jagged_copy(near, stream, far));
        CHECK_OK(ist_jagged_copy(far, stream, near));
        CHECK_OK(ist_stream_wait(stream));
        CHECK_OK(ist_emu_read_counters(device, &after));
        CHECK(after.uploads == before.uploads + 1 && after.downloads == before.downloads + 1);
        CHECK_EQUAL(after.launches, before.launches);
        uint64_t least = model.count * sizeof(uint32_t) + model.row_count * (k < 2 ? 8 : 24);
        CHECK(after.uploaded_bytes - before.uploaded_bytes - least <= 512);
        ist_jagged_release(near);
        ist_jagged_release(far);
    }
}

static void sizes_on_the_device_are_summed_there(void) {
    make_model(5000);
    ist_vector *sizes = place(IST_TYPED(int64_t, model.sizes), 5000, on_device);
    ist_emu_counters before, after;
    CHECK_OK(ist_stream_wait(stream));
    CHECK_OK(ist_emu_read_counters(device, &before));
    ist_jagged_release(
        new_jagged(ist_rows_of_sizes(IST_TYPE(int64_t), ist_vector_data(sizes), 5000), NULL, on_device));
    CHECK_OK(ist_stream_wait(stream));
    CHECK_OK(ist_emu_read_counters(device, &after));
    CHECK(after.uploads == before.uploads && after.downloaded_bytes == before.downloaded_bytes + 16);
    ist_vector_release(sizes);
}

static void check_sums(const ist_jagged *jagged, const uint64_t *expected) {
    static uint64_t found[MOST_ROWS];
    uint64_t count = ist_jagged_row_count(jagged);
    ist_vector *sums = place(IST_TYPED(uint64_t, found), count, on_device);
    sum_arguments a = {ist_jagged_ref(jagged), ist_vector_ref(sums)};
    launch("sum_rows", count, IST_TYPED(sum_arguments, &a));
    CHECK_OK(ist_vector_read(sums, 0, count, stream, IST_TYPED(uint64_t, found)));
    CHECK(memcmp(found, expected, count * sizeof *found) == 0);
    memset(found, 0xff, count * sizeof *found);
    ist_vector_release(sums);
}

static void kernels_read_and_write_rows_as_spans(void) {
    static uint64_t sums[500];
    make_model(500);
    ist_jagged *jagged = new_jagged(model_rows(), NULL, on_device);
    check_sums(jagged, sums);
    CHECK_OK(ist_jagged_fill(jagged, IST_TYPED(uint32_t, &(uint32_t){1000}), stream));
    deliver_arguments a = {ist_span_ref(IST_TYPE(delivery), NULL, 0), ist_jagged_ref(jagged)};
    launch("number_items", 500, IST_TYPED(deliver_arguments, &a));
    for (int64_t r = 0; r < 500; r++)
        for (int64_t k = 0; k < model.sizes[r]; k++)
            sums[r] += model.items[model.offsets[r] + k] = (uint32_t)(1000 + r + k);
    model.items[3] += 1;
    check_sums(jagged, sums);
    CHECK_OK(ist_jagged_write(jagged, 3, IST_TYPED(uint32_t, model.items + 3), 1, stream));
    check_matches_model(jagged);
    ist_jagged_release(jagged);
}

static void host_code_sees_blank_rows_and_the_flat_items(void) {
    ist_jagged *jagged = NULL;
    IST_JAGGED(delivery_id) view;
    IST_CONST_SPAN(delivery_id) flat;
    CHECK_OK(ist_jagged_create(IST_TYPE(delivery_id), ist_rows_even(3, 2), pools[IST_MEMORY_HOST], NULL, NULL,
                               &jagged));
    CHECK_OK(ist_view_on_host(ist_jagged_ref(jagged), IST_TYPED(IST_JAGGED(delivery_id), &view)));
    CHECK_OK(ist_view_on_host(ist_jagged_slice_ref(jagged, 0, ist_jagged_capacity(jagged)),
                              IST_TYPED(IST_CONST_SPAN(delivery_id), &flat)));
    int next = 1;
    ist_row(view, next++).data[2] = (delivery_id){7};
    CHECK(next == 2 && view.offsets == ist_jagged_offsets(jagged) && flat.data == ist_jagged_data(jagged));
    CHECK(flat.count == 6 && ist_is_null(flat.data[4]) && flat.data[5].index == 7);
    ist_jagged_release(jagged);
}

static void deliver(const ist_vector *deliveries, ist_jagged *jagged) {
    deliver_arguments a = {ist_vector_ref(deliveries), ist_jagged_ref(jagged)};
    launch("deliver", DELIVERIES, IST_TYPED(deliver_arguments, &a));
}

/* Each row holds whole deliveries of its own, and its tally is exact. */
static void check_overflowing_rows(const ist_jagged *jagged, uint64_t room, const delivery *deliveries,
                                   const uint64_t *needed) {
    static ist_tally tallies[DELIVERIES];
    static int64_t sizes[DELIVERIES];
    uint64_t row_count = ist_jagged_row_count(jagged), size = 0;
    CHECK_OK(ist_jagged_read_tallies(jagged, 0, row_count, stream, tallies));
    CHECK_OK(ist_jagged_read_sizes(jagged, 0, row_count, stream, sizes));
    for (uint64_t r = 0; r < row_count; r++) {
        uint32_t items[16];
        CHECK(tallies[r].needed == needed[r] && ist_tally_overflowed(tallies[r]) == (needed[r] > room));
        CHECK_OK(ist_jagged_read_row(jagged, r, 16, stream, IST_TYPED(uint32_t, items), &size));
        CHECK(size == (uint64_t)sizes[r] && size <= room &&
              (needed[r] > room ? room - size < 3 : size == needed[r]));
        for (uint64_t at = 0; at < size;) {
            uint32_t i = items[at];
            CHECK(i < DELIVERIES && deliveries[i].row == r && deliveries[i].length > 0);
            for (uint32_t k = 0; k < deliveries[i].length; k++, at++)
                CHECK(at < size && items[at] == i);
        }
    }
}

static void rows_that_overflow_tell_the_room_for_a_second_pass(void) {
    static const uint64_t row_counts[] = {1, 3, 40, 700};
    static delivery deliveries[DELIVERIES];
    for (size_t k = 0; k < ist_length(row_counts); k++) {
        ist_resource *resource = pools[1 + k % 3];
        uint64_t row_count = row_counts[k], room = below(12), needed[700] = {0}, sums[700] = {0}, count = 0,
                 total = 0;
        for (uint32_t i = 0; i < DELIVERIES; i++) {
            delivery d = deliveries[i] = (delivery){(uint32_t)below(row_count), (uint32_t)below(4)};
            needed[d.row] += d.length;
            total += d.length;
            sums[d.row] += (uint64_t)d.length * i;
        }
        ist_vector *placed = place(IST_TYPED(delivery, deliveries), DELIVERIES, on_device);
        ist_jagged *first = new_jagged(ist_rows_even(room, row_count), &resizable, resource), *packed = NULL;
        deliver(placed, first);
        check_overflowing_rows(first, room, deliveries, needed);
        uint64_t row = 0;
        while (needed[row] <= room)
            row++;
        char message[96];
        snprintf(message, sizeof message, "overflowed: row %" PRIu64 " needed room for %" PRIu64, row,
                 needed[row]);
        CHECK_FAILS(ist_jagged_count(first, stream, &count), IST_OVER_LIMIT, message);
        CHECK_FAILS(ist_jagged_pack(first, stream, &packed), IST_OVER_LIMIT, message);
        ist_jagged *second = new_jagged(ist_jagged_needed_rows(first), &resizable, resource);
        deliver(placed, second);
        CHECK_OK(ist_jagged_clear(first, stream));
        CHECK_OK(ist_jagged_count(first, stream, &count));
        CHECK_EQUAL(count, 0);
        CHECK_OK(ist_jagged_copy(second, stream, first));
        CHECK_OK(ist_jagged_count(first, stream, &count));
        CHECK(count == total && ist_jagged_capacity(first) == total);
        check_sums(first, sums);
        ist_jagged_release(first);
        ist_jagged_release(second);
        ist_vector_release(placed);
    }
}

static void packing_closes_the_gaps_between_rows(void) {
    make_model(2000);
    ist_jagged *loose = new_jagged(ist_rows_even(6, 2000), &resizable, pools[IST_MEMORY_HOST]);
    IST_JAGGED(uint32_t) view;
    CHECK_OK(ist_view_on_host(ist_jagged_ref(loose), IST_TYPED(IST_JAGGED(uint32_t), &view)));
    for (int r = 0; r < 2000; r++)
        for (int64_t i = model.offsets[r]; i < model.offsets[r + 1]; i++)
            CHECK(ist_append(ist_row_appender(view, r), model.items[i]));
    for (int k = 0; k < SPACES; k++) {
        ist_jagged *moved = new_jagged(ist_rows_even(0, 0), NULL, pools[k]), *packed = NULL, *again = NULL;
        CHECK_OK(ist_jagged_copy(loose, stream, moved));
        CHECK_OK(ist_jagged_pack(moved, stream, &packed));
        ist_jagged_release(moved);
        CHECK_OK(ist_jagged_pack(packed, stream, &again));
        ist_jagged_release(packed);
        check_matches_model(again);
        ist_jagged_release(again);
    }
    ist_jagged_release(loose);
}

static void items_of_an_odd_size_are_packed_too(void) {
    ist_jagged *loose = NULL, *packed = NULL;
    IST_JAGGED(int16_t) view;
    CHECK_OK(ist_jagged_create(IST_TYPE(int16_t), ist_rows_even(3, 3), pools[IST_MEMORY_HOST], &resizable,
                               NULL, &loose));
    CHECK_OK(ist_view_on_host(ist_jagged_ref(loose), IST_TYPED(IST_JAGGED(int16_t), &view)));
    ist_append(ist_row_appender(view, 2), -2);
    ist_append(ist_row_appender(view, 1), 300);
    CHECK_OK(ist_jagged_pack(loose, NULL, &packed));
    CHECK(memcmp(ist_jagged_data(packed), (int16_t[]){300, -2}, 4) == 0);
    ist_jagged_release(loose);
    ist_jagged_release(packed);
}

static void sizes_reach_pinned_memory_without_a_wait(void) {
    make_model(100);
    ist_jagged *jagged = from_model(model_rows(), on_device);
    ist_vector *pinned = place(IST_TYPE(int64_t), (int64_t[100]){-1}, 100, pools[IST_MEMORY_PINNED]);
    int64_t *sizes = ist_vector_data(pinned);
    CHECK_OK(ist_stream_wait(stream));
    CHECK_OK(ist_jagged_read_sizes(jagged, 0, 100, stream, sizes));
    ist_jagged_release(jagged);
    CHECK(strcmp(ist_device_name(device), "emu:0") != 0 || sizes[0] == -1);
    CHECK_OK(ist_stream_wait(stream));
    CHECK(memcmp(sizes, model.sizes, 100 * sizeof *sizes) == 0);
    ist_vector_release(pinned);
}

static void check_refused(ist_rows rows, ist_status status, const char *words) {
    ist_jagged *refused = NULL;
    CHECK_FAILS(ist_jagged_create(IST_TYPE(char), rows, on_device, NULL, stream, &refused), status, words);
}

static void unsound_rows_are_refused_wherever_they_lie(void) {
    const int32_t narrow[100] = {[0] = 1, [70] = -5, [90] = -6};
    const uint64_t wide[] = {0, 4, 2, INT64_MAX, INT64_MAX, INT64_MAX, UINT64_MAX};
    for (int k = 0; k < SPACES; k++) {
        ist_vector *a = place(IST_TYPED(int32_t, narrow), 100, pools[k]);
        ist_vector *b = place(IST_TYPED(uint64_t, wide), 7, pools[k]);
        const int32_t *small = ist_vector_data(a);
        const uint64_t *large = ist_vector_data(b);
        check_refused(ist_rows_of_sizes(IST_TYPED(int32_t, small), 100), IST_BAD_DATA,
                      "row 70 cannot have -5 items");
        check_refused(ist_rows_of_offsets(IST_TYPED(int32_t, small), 1), IST_BAD_DATA,
                      "row 0 runs from 1 to 0");
        check_refused(ist_rows_of_offsets(IST_TYPED(uint64_t, large), 3), IST_BAD_DATA,
                      "row 1 runs from 4 to 2");
        check_refused(ist_rows_of_sizes(IST_TYPED(uint64_t, large), 6), IST_OUT_OF_MEMORY,
                      "no address space");
        check_refused(ist_rows_of_sizes(IST_TYPED(uint64_t, large), 7), IST_BAD_DATA, "row 6");
        ist_vector_release(a);
        ist_vector_release(b);
    }
    check_refused(ist_rows_even(UINT64_C(1) << 62, 4), IST_OUT_OF_MEMORY, "no address space");
    check_refused(ist_rows_even(1, UINT64_MAX), IST_OUT_OF_MEMORY, "no address space");
    check_refused(ist_rows_of_sizes(IST_TYPE(float), narrow, 1), IST_INVALID_ARGUMENT,
                  "64 bits, not float32");
    check_refused(ist_rows_of_sizes(IST_TYPE(int32_t), NULL, 1), IST_INVALID_ARGUMENT, "cannot lie at");
    check_refused(ist_rows_of_sizes(NULL, narrow, 1), IST_INVALID_ARGUMENT, "is null");
    check_refused(ist_jagged_needed_rows(NULL), IST_INVALID_ARGUMENT, "is null");
}

static void a_wrong_call_is_refused_and_changes_nothing(void) {
    make_model(10);
    ist_jagged *jagged = from_model(model_rows(), on_device), *other = NULL;
    int64_t number = 0;
    uint64_t size = 0;
    ist_tally tally;
    IST_JAGGED(float) floats;
    IST_SPAN(uint32_t) span;
    CHECK_FAILS(ist_jagged_from_items(IST_TYPED(uint32_t, model.items), 5, ist_rows_even(2, 3), on_device,
                                      stream, &other),
                IST_INVALID_ARGUMENT, "the rows have 6 items, but 5 were given");
    CHECK_FAILS(ist_jagged_create(IST_TYPE(float), model_rows(), on_device,
                                  &(ist_jagged_options){.reserved = {1}}, stream, &other),
                IST_INVALID_ARGUMENT, "reserved");
    CHECK_FAILS(ist_jagged_clear(jagged, stream), IST_INVALID_ARGUMENT, "not resizable");
    CHECK_FAILS(ist_jagged_read_tallies(jagged, 0, 1, stream, &tally), IST_INVALID_ARGUMENT, "not resizable");
    CHECK_FAILS(ist_jagged_read_sizes(jagged, 10, 1, stream, &number), IST_INVALID_ARGUMENT,
                "has 10 rows, so not 1 from index 10");
    CHECK_FAILS(ist_jagged_read_sizes(jagged, 0, 1, stream, NULL), IST_INVALID_ARGUMENT, "is null");
    CHECK_FAILS(ist_jagged_read_row(jagged, 0, 1, stream, IST_TYPED(int64_t, &number), &size),
                IST_INVALID_ARGUMENT, "holds uint32, not int64");
    CHECK_FAILS(ist_jagged_write(jagged, 1, IST_TYPED(uint32_t, model.items), model.count, stream),
                IST_INVALID_ARGUMENT, "from index 1");
    CHECK_FAILS(ist_view_on_device(ist_jagged_ref(jagged), stream, IST_TYPED(IST_JAGGED(float), &floats)),
                IST_INVALID_ARGUMENT, "holds uint32, not float32");
    CHECK_FAILS(ist_view_on_device(ist_jagged_ref(jagged), stream, IST_TYPED(IST_SPAN(uint32_t), &span)),
                IST_INVALID_ARGUMENT, "cannot serve as 'span of uint32'");
    CHECK_OK(ist_jagged_create(IST_TYPE(float), model_rows(), on_device, NULL, stream, &other));
    CHECK_FAILS(ist_jagged_copy(other, stream, jagged), IST_INVALID_ARGUMENT, "holds uint32, not float32");
    check_matches_model(jagged);
    ist_jagged_release(other);
    ist_jagged_release(jagged);
}

static void a_failed_allocation_or_copy_leaks_and_changes_nothing(void) {
    ist_resource *direct = NULL;
    CHECK_OK(ist_resource_parse("stats(emu)", &direct));
    make_model(100);
    ist_jagged *jagged = from_model(model_rows(), direct), *made = NULL;
    ist_jagged *larger = new_jagged(ist_rows_even(9, 100), NULL, pools[IST_MEMORY_HOST]);
    const ist_emu_options faults[] = {
        {.fail_allocation = 1}, {.fail_copy = 1}, {.fail_copy = 2}, {.fail_copy = 3}};
    for (size_t k = 0; k < ist_length(faults); k++) {
        CHECK_OK(ist_emu_configure(device, &faults[k]));
        CHECK(ist_jagged_pack(jagged, stream, &made) != IST_OK);
        if (k < 2) {
            CHECK_OK(ist_emu_configure(device, &faults[k]));
            CHECK(ist_jagged_copy(larger, stream, jagged) != IST_OK);
            CHECK_OK(ist_emu_configure(device, &faults[k]));
            CHECK(ist_jagged_from_pointers(IST_TYPE(char), NULL, NULL, 0, direct, stream, &made) != IST_OK);
        }
        check_matches_model(jagged);
    }
    ist_jagged_release(jagged);
    ist_jagged_release(larger);
    release_pool(direct);
}

int main(int argc, char **argv) {
    start_tests(argc, argv);
    on_device = pools[IST_MEMORY_DEVICE];
    RUN(sizes_or_offsets_of_any_width_in_any_space_give_the_same_rows);
    RUN(rows_are_gathered_from_pointers_into_any_space);
    RUN(rows_travel_from_and_to_another_device);
    RUN(a_copy_between_any_two_spaces_has_the_same_rows);
    RUN(kernels_read_and_write_rows_as_spans);
    RUN(host_code_sees_blank_rows_and_the_flat_items);
    RUN(rows_that_overflow_tell_the_room_for_a_second_pass);
    RUN(packing_closes_the_gaps_between_rows);
    RUN(items_of_an_odd_size_are_packed_too);
    RUN(sizes_reach_pinned_memory_without_a_wait);
    RUN(unsound_rows_are_refused_wherever_they_lie);
    RUN(a_wrong_call_is_refused_and_changes_nothing);
    if (strcmp(argv[1], "emu") == 0) {
        RUN(a_copy_is_one_transfer_of_the_items_and_8_bytes_a_row);
        RUN(sizes_on_the_device_are_summed_there);
        RUN(a_failed_allocation_or_copy_leaks_and_changes_nothing);
    }
    end_tests();
    return 0;
}
