/* Usage: test_vector DEVICE */
#include "data/rig.h"
#include "record/records.h"

#define MOST 3000

IST_RECORD(long_words, (part, parts, 70));
IST_RECORD(long_bytes, (color, colors, 111));

typedef struct linked {
    struct linked *next;
} linked;
IST_DESCRIBE(linked, (ist_address, next));

static ist_vector *new_vector(const ist_type *item, ist_resource *resource) {
    ist_vector *vector = NULL;
    CHECK_OK(ist_vector_create(item, resource, &vector));
    return vector;
}

static void check_holds(const ist_vector *vector, const void *expected, uint64_t count) {
    const ist_type *item = ist_vector_type(vector);
    char *found = malloc(count * item->bytes + 1);
    CHECK(ist_vector_count(vector) == count && ist_vector_capacity(vector) >= count);
    CHECK_OK(ist_vector_read(vector, 0, count, stream, item, found));
    CHECK(memcmp(found, expected, count * item->bytes) == 0);
    free(found);
}

/* A plain array that goes through the same steps. */
typedef struct model {
    ist_vector *vector;
    part items[2 * MOST];
    uint64_t count;
} model;

static part random_part(void) {
    return (part){{(int32_t)below(1000)}, (float)below(1000)};
}

static void write_random_items(model *m, uint64_t first, uint64_t count) {
    for (uint64_t i = first; i < first + count; i++)
        m->items[i] = random_part();
    if (first < m->count) {
        CHECK_OK(ist_vector_write(m->vector, first, IST_TYPED(part, m->items + first), count, stream));
    } else {
        CHECK_OK(ist_vector_append(m->vector, IST_TYPED(part, m->items + first), count, stream));
        m->count += count;
    }
}

static void take_a_step(model *m, const model *other) {
    uint64_t first = below(m->count + 1), count = below(MOST);
    part value = random_part();
    switch (m->count > MOST ? 0 : below(8)) {
    case 0:
        CHECK_OK(ist_vector_resize(m->vector, count, NULL, stream));
        for (uint64_t i = m->count; i < count; i++)
            m->items[i] = (part){{-1}, 0};
        m->count = count;
        break;
    case 1:
        write_random_items(m, m->count, count % 300);
        break;
    case 2:
        write_random_items(m, first, below(m->count - first + 1));
        break;
    case 3:
        CHECK_OK(ist_vector_append(m->vector, IST_TYPE(part), ist_vector_data(m->vector), first, stream));
        memcpy(m->items + m->count, m->items, first * sizeof(part));
        m->count += first;
        break;
    case 4:
        CHECK_OK(ist_vector_fill(m->vector, IST_TYPED(part, &value), stream));
        for (uint64_t i = 0; i < m->count; i++)
            m->items[i] = value;
        break;
    case 5:
        CHECK_OK(ist_vector_reserve(m->vector, count, stream));
        CHECK(ist_vector_capacity(m->vector) >= count);
        break;
    case 6:
        CHECK_OK(ist_vector_shrink(m->vector, stream));
        CHECK_EQUAL(ist_vector_capacity(m->vector), m->count);
        break;
    default:
        CHECK_OK(ist_vector_copy(other->vector, stream, m->vector));
        memmove(m->items, other->items, other->count * sizeof(part));
        m->count = other->count;
    }
}

static void random_steps_in_every_space_match_a_plain_array(void) {
    static model models[SPACES];
    for (int k = 0; k < SPACES; k++)
        models[k].vector = new_vector(IST_TYPE(part), pools[k]);
    for (int step = 0; step < 2000; step++) {
        model *m = &models[below(SPACES)];
        take_a_step(m, &models[below(SPACES)]);
        if (below(4) == 0)
            check_holds(m->vector, m->items, m->count);
    }
    for (int k = 0; k < SPACES; k++)
        ist_vector_release(models[k].vector);
}

static void a_fill_repeats_an_item_of_any_size(void) {
    const ist_type *types[] = {IST_TYPE(uint8_t), IST_TYPE(color), IST_TYPE(long_words),
                               IST_TYPE(long_bytes)};
    static uint8_t expected[101 * sizeof(long_words)];
    for (size_t k = 0; k < ist_length(types) * SPACES; k++) {
        const ist_type *item = types[k / SPACES];
        for (size_t i = 0; i < 101 * item->bytes; i++)
            expected[i] = i < item->bytes ? (uint8_t)below(256) : expected[i - item->bytes];
        ist_vector *vector = new_vector(item, pools[k % SPACES]);
        CHECK_OK(ist_vector_resize(vector, 101, &(ist_resize_options){.leaves_unset = true}, stream));
        CHECK_OK(ist_vector_fill(vector, item, expected, stream));
        check_holds(vector, expected, 101);
        ist_vector_release(vector);
    }
}

static void items_travel_to_and_from_another_device(void) {
    int32_t values[] = {1, 2, 3, 1, 2, 3};
    ist_device *far = get_device("emu:1");
    ist_vector *there = NULL;
    CHECK_OK(ist_vector_upload(far, IST_TYPED(int32_t, values), 3, NULL, &there));
    for (int k = 0; k < 2 * SPACES; k++) {
        ist_stream *either = k < SPACES ? stream : ist_stream_default(far);
        ist_vector *here = new_vector(IST_TYPE(int32_t), pools[k % SPACES]);
        if (k == 0 || device == ist_device_cpu())
            either = NULL;
        CHECK_OK(ist_vector_copy(there, either, here));
        CHECK_OK(ist_vector_append(here, IST_TYPE(int32_t), ist_vector_data(there), 3, either));
        check_holds(here, values, 6);
        ist_vector_release(here);
    }
    ist_vector_release(there);
}

static void a_released_vector_lasts_until_its_queued_work_has_run(void) {
    static int32_t sevens[MOST];
    for (int i = 0; i < MOST; i++)
        sevens[i] = 7;
    ist_stream *other = new_stream(device);
    for (int round = 0; round < 20; round++) {
        ist_vector *source = new_vector(IST_TYPE(int32_t), pools[IST_MEMORY_DEVICE]);
        ist_vector *copy = new_vector(IST_TYPE(int32_t), pools[IST_MEMORY_DEVICE]);
        ist_vector *next = new_vector(IST_TYPE(int32_t), pools[IST_MEMORY_DEVICE]);
        CHECK_OK(ist_vector_append(source, IST_TYPED(int32_t, sevens), MOST, other));
        CHECK_OK(ist_stream_wait(other));
        CHECK_OK(ist_vector_copy(source, stream, copy));
        ist_vector_release(source);
        CHECK_OK(ist_vector_resize(next, MOST, NULL, round % 2 ? other : NULL));
        CHECK_OK(ist_stream_wait(round % 2 ? other : ist_stream_default(device)));
        check_holds(copy, sevens, MOST);
        ist_vector_release(copy);
        ist_vector_release(next);
    }
    ist_stream_release(other);
}

static void a_wrong_call_is_refused_and_changes_nothing(void) {
    int32_t values[] = {1, 2, 3};
    int64_t wide = 0;
    ist_vector *vector = new_vector(IST_TYPE(int32_t), pools[IST_MEMORY_DEVICE]), *refused = NULL;
    ist_vector *floats = new_vector(IST_TYPE(float), pools[IST_MEMORY_HOST]);
    CHECK_OK(ist_vector_append(vector, IST_TYPED(int32_t, values), 3, stream));
    CHECK_FAILS(ist_vector_append(vector, IST_TYPED(int64_t, &wide), 1, stream), IST_INVALID_ARGUMENT,
                "the vector holds int32, not int64");
    CHECK_FAILS(ist_vector_fill(vector, IST_TYPED(int64_t, &wide), stream), IST_INVALID_ARGUMENT,
                "not int64");
    CHECK_FAILS(ist_vector_copy(floats, stream, vector), IST_INVALID_ARGUMENT, "holds int32, not float32");
    CHECK_FAILS(ist_vector_append(vector, IST_TYPE(int32_t), NULL, 1, stream), IST_INVALID_ARGUMENT,
                "is null");
    CHECK_FAILS(ist_vector_write(vector, 1, IST_TYPED(int32_t, values), 3, stream), IST_INVALID_ARGUMENT,
                "has 3 items, so not 3 from index 1");
    CHECK_FAILS(ist_vector_read(vector, 1, UINT64_MAX, stream, IST_TYPED(int32_t, values)),
                IST_INVALID_ARGUMENT, "has 3 items");
    CHECK_FAILS(ist_vector_resize(vector, UINT64_MAX, NULL, stream), IST_OUT_OF_MEMORY, "no address space");
    CHECK_FAILS(ist_vector_resize(vector, 1, &(ist_resize_options){.reserved = {1}}, stream),
                IST_INVALID_ARGUMENT, "reserved");
    CHECK_FAILS(ist_vector_create(IST_TYPE(IST_SPAN(float)), pools[IST_MEMORY_HOST], &refused),
                IST_INVALID_ARGUMENT, "span of float32 is no value");
    if (device != ist_device_cpu()) {
        CHECK_FAILS(ist_vector_create(IST_TYPE(linked), pools[IST_MEMORY_DEVICE], &refused),
                    IST_INVALID_ARGUMENT, "linked.next is a pointer");
        CHECK_FAILS(ist_vector_resize(vector, 9, NULL, ist_stream_default(get_device("emu:1"))),
                    IST_INVALID_ARGUMENT, "belongs to emu:1");
    }
    ist_vector_release(new_vector(IST_TYPE(linked), pools[IST_MEMORY_HOST]));
    check_holds(vector, values, 3);
    ist_vector_release(floats);
    ist_vector_release(vector);
}

static void growth_takes_less_where_only_that_fits(void) {
    ist_resource *limited = NULL;
    CHECK_OK(ist_resource_parse("limit(host, max=2100)", &limited));
    ist_vector *vector = new_vector(IST_TYPE(uint8_t), limited);
    CHECK_OK(ist_vector_resize(vector, 500, NULL, NULL));
    CHECK_OK(ist_vector_resize(vector, 501, NULL, NULL));
    CHECK_EQUAL(ist_vector_capacity(vector), 750);
    CHECK_OK(ist_vector_reserve(vector, 1000, NULL));
    CHECK_OK(ist_vector_resize(vector, 1001, NULL, NULL));
    CHECK_EQUAL(ist_vector_capacity(vector), 1001);
    ist_resource_release(limited);
    ist_vector_release(vector);
}

static void a_failed_allocation_or_copy_leaves_the_vector_as_it_was(void) {
    int32_t values[] = {1, 2, 3};
    ist_resource *direct = NULL;
    CHECK_OK(ist_resource_parse("stats(emu)", &direct));
    ist_vector *vector = new_vector(IST_TYPE(int32_t), direct);
    CHECK_OK(ist_vector_append(vector, IST_TYPED(int32_t, values), 3, stream));
    const ist_emu_options faults[] = {{.fail_allocation = 1}, {.fail_copy = 1}, {.fail_copy = 2}};
    for (size_t k = 0; k < ist_length(faults); k++) {
        CHECK_OK(ist_emu_configure(device, &faults[k]));
        CHECK(ist_vector_append(vector, IST_TYPED(int32_t, values), 3, stream) != IST_OK);
        check_holds(vector, values, 3);
    }
    ist_vector_release(vector);
    release_pool(direct);
}

/* A replay would otherwise bring back the items as they were before the move, and until the first there are
 * none. */
static void a_capture_may_use_a_vector_but_not_move_its_items(void) {
    const int32_t values[] = {1, 2, 3}, seven = 7;
    ist_vector *kept = new_vector(IST_TYPE(int32_t), pools[IST_MEMORY_DEVICE]);
    ist_vector *scratch = new_vector(IST_TYPE(int32_t), pools[IST_MEMORY_DEVICE]);
    ist_graph *graph = NULL;
    CHECK_OK(ist_vector_reserve(kept, 5, stream));
    CHECK_OK(ist_vector_append(kept, IST_TYPED(int32_t, values), 3, stream));
    CHECK_OK(ist_stream_begin_capture(stream));
    CHECK_FAILS(ist_vector_resize(kept, 6, NULL, stream), IST_INVALID_ARGUMENT,
                "cannot move a container's items");
    CHECK_FAILS(ist_vector_shrink(kept, stream), IST_INVALID_ARGUMENT, "while the stream is capturing");
    CHECK_OK(ist_vector_resize(kept, 4, NULL, stream));
    CHECK_OK(ist_vector_resize(scratch, 1, NULL, stream));
    CHECK_OK(ist_vector_fill(scratch, IST_TYPED(int32_t, &seven), stream));
    CHECK_OK(ist_vector_write(kept, 3, IST_TYPE(int32_t), ist_vector_data(scratch), 1, stream));
    ist_vector_release(scratch);
    CHECK_OK(ist_stream_end_capture(stream, &graph));
    CHECK_OK(ist_graph_launch(graph, stream));
    check_holds(kept, (const int32_t[]){1, 2, 3, 7}, 4);
    ist_vector_release(kept);
    CHECK_OK(ist_graph_launch(graph, stream));
    ist_graph_release(graph);
    CHECK_OK(ist_stream_wait(stream));
}

int main(int argc, char **argv) {
    start_tests(argc, argv);
    RUN(random_steps_in_every_space_match_a_plain_array);
    RUN(a_fill_repeats_an_item_of_any_size);
    RUN(items_travel_to_and_from_another_device);
    RUN(a_released_vector_lasts_until_its_queued_work_has_run);
    RUN(a_wrong_call_is_refused_and_changes_nothing);
    RUN(growth_takes_less_where_only_that_fits);
    RUN_IF(has_graphs(device), a_capture_may_use_a_vector_but_not_move_its_items);
    if (strcmp(argv[1], "emu") == 0)
        RUN(a_failed_allocation_or_copy_leaves_the_vector_as_it_was);
    end_tests();
    return 0;
}
