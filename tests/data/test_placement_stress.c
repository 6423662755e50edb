/* Usage: test_placement_stress DEVICE
 *
 * Placed arrays among threads, at sizes that are staged, and in captures, forks and devices that are full. */
#include "base/random.h"
#include "data/placement_kernels.h"
#include "data/spaces.h"

#include <pthread.h>
#include <stdatomic.h>

IST_DECLARE_PROGRAM(placement_stress_program);

#define COUNT 500
#define STAGED_COUNT ((4 << 20) + 77) /* words: over 16 MiB, and no whole number of chunks */
#define THREADS 4
#define ROUNDS 300

static ist_device *device, *cpu;

static ist_array *new_words(uint64_t count, ist_device *preferred) {
    ist_array *array = NULL;
    ist_array_options options = {ist_device_name(preferred)};
    CHECK_OK(ist_array_create(IST_TYPE(uint32_t), count, &options, NULL, &array));
    return array;
}

/* to[i] = from[i] + salt */
static ist_status mix(ist_ref from, ist_ref to, uint64_t count, uint32_t salt, ist_stream *stream) {
    words_arguments arguments = {from, to, {false, true, salt}, (uint32_t)count};
    return ist_launch(get_kernel(ist_stream_device(stream), placement_stress_program(), "mix_words"), count,
                      IST_TYPED(words_arguments, &arguments), NULL, stream);
}

static ist_status add(ist_array *array, uint32_t step, ist_stream *stream) {
    return mix(ist_array_ref(array), ist_array_ref(array), ist_array_count(array), step, stream);
}

static ist_ref ref_to(ist_strided_view view) {
    return ist_span_ref(view.item, view.data, view.count);
}

static void check_words(const uint32_t *words, uint64_t count, uint32_t first, uint32_t step) {
    for (uint64_t i = 0; i < count; i++)
        CHECK_EQUAL(words[i], first + (uint32_t)i * step);
}

static void check_array(ist_array *array, uint32_t first, uint32_t step) {
    ist_strided_view view;
    ist_lease *lease = NULL;
    CHECK_OK(ist_part_acquire(ist_array_part(array, NULL), cpu, IST_READ, NULL, &view, &lease));
    check_words(view.data, view.count, first, step);
    CHECK_OK(ist_lease_release(lease));
}

static ist_status set_on_host(ist_array *array, uint32_t first, uint32_t step) {
    ist_strided_view view;
    ist_lease *lease = NULL;
    IST_TRY(ist_part_acquire(ist_array_part(array, NULL), cpu, IST_OVERWRITE, NULL, &view, &lease));
    for (uint64_t i = 0; i < view.count; i++)
        ((uint32_t *)view.data)[i] = first + (uint32_t)i * step;
    return ist_lease_release(lease);
}

static void check_located(ist_array *array, const char *words) {
    ist_location location;
    CHECK_OK(ist_array_location(array, &location));
    if (!strstr(location.text, words))
        check_failed(__FILE__, __LINE__, location.text);
}

static ist_device_counters counters_of(ist_device *side) {
    ist_device_counters counters;
    CHECK_OK(ist_device_read_counters(side, &counters));
    return counters;
}

/* Threads */

typedef struct crowd {
    ist_array *array;
    bool has_writers;
    _Atomic uint32_t seeds, additions;
} crowd;

static bool has_passed(ist_status status, const crowd *c) {
    if (status != IST_OK && c->has_writers)
        CHECK_FAILS(status, IST_INVALID_ARGUMENT, "acquired");
    else
        CHECK_OK(status);
    return status == IST_OK;
}

/* Whatever a thread gets to read is whole: every word has had the same additions. */
static void read_somehow(crowd *c, uint64_t way, ist_array *own, ist_stream *stream) {
    uint32_t words[COUNT], least = c->additions;
    ist_part whole = ist_array_part(c->array, NULL);
    ist_strided_view view;
    ist_lease *lease = NULL;
    ist_status status = IST_OK;
    if (way == 0) {
        status = ist_array_read(c->array, 0, COUNT, stream, IST_TYPED(uint32_t, words));
    } else if (way == 1) {
        status = mix(ist_array_ref(c->array), ist_array_ref(own), COUNT, 0, stream);
        CHECK_OK(ist_array_read(own, 0, COUNT, stream, IST_TYPED(uint32_t, words)));
    } else {
        status = ist_part_acquire(whole, way == 2 ? cpu : device, IST_READ, stream, &view, &lease);
        if (status == IST_OK)
            CHECK_OK(ist_copy(view.data, sizeof words, stream, words));
        CHECK_OK(ist_lease_release(lease));
    }
    if (!has_passed(status, c))
        return;
    CHECK(words[0] >= least);
    check_words(words, COUNT, words[0], 1);
}

static void *work_in_crowd(void *context) {
    crowd *c = context;
    uint64_t seed = c->seeds++;
    ist_stream *stream = new_stream(device);
    ist_array *own = new_words(COUNT, device);
    ist_lease *export = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t way = isti_random(&seed) % (c->has_writers ? 9 : 6);
        ist_device *side = isti_random(&seed) % 2 ? cpu : device;
        ist_strided_view view;
        if (way < 4) {
            read_somehow(c, way, own, stream);
        } else if (way == 4) {
            CHECK_OK(ist_lease_release(export));
            has_passed(
                ist_part_export(ist_array_part(c->array, NULL), side, IST_READ, stream, &view, &export), c);
        } else if (way == 5) {
            check_located(c->array, "");
        } else if (way == 6) {
            has_passed(ist_array_prefer(c->array, ist_device_name(side), stream), c);
        } else {
            c->additions += has_passed(add(c->array, 1, side == cpu ? ist_stream_default(cpu) : stream), c);
        }
    }
    ist_stream_release(stream);
    CHECK_OK(ist_lease_release(export));
    ist_array_release(own);
    return NULL;
}

static void run_crowd(crowd *c) {
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++)
        CHECK_EQUAL(pthread_create(&threads[t], NULL, work_in_crowd, c), 0);
    for (int t = 0; t < THREADS; t++)
        CHECK_EQUAL(pthread_join(threads[t], NULL), 0);
    check_array(c->array, c->additions, 1);
    ist_array_release(c->array);
}

static void readers_never_conflict_and_share_one_upload(void) {
    crowd c = {new_words(COUNT, cpu)};
    CHECK_OK(set_on_host(c.array, 0, 1));
    uint64_t uploads = counters_of(device).uploads;
    run_crowd(&c);
    CHECK_EQUAL(counters_of(device).uploads - uploads, device != cpu);
}

static void each_write_among_threads_is_whole_or_refused(void) {
    crowd c = {new_words(COUNT, device), true};
    CHECK_OK(set_on_host(c.array, 0, 1));
    run_crowd(&c);
}

/* Streams */

static ist_stream *borrowed_twin(ist_stream *stream, int kind) {
    return kind == 0 ? NULL : borrow_stream(device, ist_stream_handle(stream), kind == 1);
}

/* The holder's stream is ours, borrowed with the promise, or borrowed without. */
static void a_holder_sees_what_was_written_back_or_launched_elsewhere(void) {
    for (int kind = 0; kind < 3; kind++) {
        ist_array *array = new_words(COUNT, device);
        ist_stream *holder = new_stream(device), *twin = borrowed_twin(holder, kind),
                   *other = new_stream(device);
        ist_strided_view view;
        ist_lease *export = NULL;
        CHECK_OK(ist_part_export(ist_array_part(array, NULL), device, IST_WRITE, twin ? twin : holder, &view,
                                 &export));
        uint32_t words[COUNT];
        CHECK_OK(set_on_host(array, 5, 1));
        CHECK_OK(ist_copy(view.data, sizeof words, holder, words));
        check_words(words, COUNT, 5, 1);
        CHECK_OK(add(array, 2, other));
        CHECK_OK(ist_copy(view.data, sizeof words, holder, words));
        check_words(words, COUNT, 7, 1);
        CHECK_OK(ist_lease_release(export));
        ist_array_release(array);
        ist_stream_release(twin);
        ist_stream_release(holder);
        ist_stream_release(other);
    }
}

static void a_lease_may_end_after_its_stream_has_begun_a_capture(void) {
    for (int kind = 0; kind < 3; kind++) {
        ist_array *array = new_words(COUNT, device);
        ist_stream *own = new_stream(device), *twin = borrowed_twin(own, kind), *stream = twin ? twin : own;
        ist_strided_view view;
        ist_lease *lease = NULL;
        ist_graph *graph = NULL;
        CHECK_OK(ist_part_acquire(ist_array_part(array, NULL), device, IST_WRITE, stream, &view, &lease));
        CHECK_OK(mix(ref_to(view), ref_to(view), COUNT, 3, stream));
        if (kind == 2)
            CHECK_OK(ist_stream_wait(stream));
        CHECK_OK(ist_stream_begin_capture(stream));
        CHECK_OK(ist_lease_release(lease));
        CHECK_FAILS(add(array, 1, stream), IST_INVALID_ARGUMENT, "through an export");
        CHECK_OK(ist_stream_end_capture(stream, &graph));
        check_array(array, 3, 0);
        ist_graph_release(graph);
        ist_array_release(array);
        ist_stream_release(twin);
        ist_stream_release(own);
    }
}

static void readers_on_many_streams_all_precede_a_writer(void) {
    enum {
        READERS = 20
    };
    ist_array *array = new_words(COUNT, device), *copies[READERS];
    for (int r = 0; r < READERS; r++) {
        ist_stream *stream = new_stream(device);
        copies[r] = new_words(COUNT, device);
        CHECK_OK(mix(ist_array_ref(array), ist_array_ref(copies[r]), COUNT, 1, stream));
        ist_stream_release(stream);
    }
    CHECK_OK(add(array, 9, ist_stream_default(device)));
    check_array(array, 9, 0);
    for (int r = 0; r < READERS; r++) {
        check_array(copies[r], 1, 0);
        ist_array_release(copies[r]);
    }
    ist_array_release(array);
}

static void new_items_wait_for_a_reader_of_those_that_were_cut(void) {
    ist_array *array = new_words(COUNT, device), *copy = new_words(COUNT, device);
    ist_stream *reader = new_stream(device);
    CHECK_OK(add(array, 4, ist_stream_default(device)));
    CHECK_OK(ist_stream_wait(ist_stream_default(device)));
    CHECK_OK(mix(ist_array_ref(array), ist_array_ref(copy), COUNT, 0, reader));
    CHECK_OK(ist_array_resize(array, COUNT - 1, NULL, NULL));
    CHECK_OK(ist_array_resize(array, COUNT, NULL, NULL));
    CHECK_OK(ist_stream_wait(ist_stream_default(device)));
    check_array(copy, 4, 0);
    ist_array_release(array);
    ist_array_release(copy);
    ist_stream_release(reader);
}

/* A refused acquire gives the array a block whose last owner has work queued, and never uses it. */
static void a_new_block_follows_its_last_owner_on_any_stream(void) {
    ist_array_options options = {.device_resource = new_pool(device, IST_MEMORY_DEVICE)};
    ist_stream *first = new_stream(device), *second = new_stream(device);
    ist_array *array = NULL, *zeros = new_words(COUNT, device);
    void *block = NULL;
    CHECK_OK(ist_array_create(IST_TYPE(uint32_t), COUNT, &options, NULL, &array));
    CHECK_OK(ist_allocate(options.device_resource, 4096, 0, first, &block));
    CHECK_OK(ist_fill(1, 4096, first, block));
    ist_deallocate(options.device_resource, block, 4096, first);
    ist_part_request requests[2] = {{ist_array_part(array, NULL), device, IST_OVERWRITE}, {.device = device}};
    ist_strided_view views[2];
    ist_lease *lease = NULL;
    CHECK_FAILS(ist_parts_acquire(requests, 2, first, views, &lease), IST_INVALID_ARGUMENT, "not set");
    CHECK_OK(mix(ist_array_ref(zeros), ist_ref_overwritten(ist_array_ref(array)), COUNT, 6, second));
    CHECK_OK(ist_stream_wait(second));
    CHECK_OK(ist_stream_wait(first));
    check_array(array, 6, 0);
    ist_array_release(array);
    ist_array_release(zeros);
    ist_stream_release(first);
    ist_stream_release(second);
    release_pool(options.device_resource);
}

static void items_on_another_device_are_taken_after_their_stream_has_made_them(void) {
    ist_array *array = new_words(COUNT, get_device("emu:1"));
    ist_stream *stream = new_stream(device);
    uint32_t *items = new_block(device, IST_MEMORY_DEVICE, COUNT * sizeof *items);
    CHECK_OK(ist_fill(1, COUNT * sizeof *items, stream, items));
    CHECK_OK(ist_array_write(array, 0, IST_TYPED(uint32_t, items), COUNT, stream));
    check_array(array, 0x01010101, 0);
    free_block(items, COUNT * sizeof *items);
    ist_array_release(array);
    ist_stream_release(stream);
}

/* Sizes */

static void a_count_beyond_all_memory_is_refused_and_changes_nothing(void) {
    ist_array *array = new_words(COUNT, device), *table = NULL;
    CHECK_OK(set_on_host(array, 0, 1));
    for (uint64_t count = UINT64_MAX; count >= UINT64_MAX / 4; count /= 2) {
        CHECK_FAILS(ist_array_resize(array, count, NULL, NULL), IST_OUT_OF_MEMORY, "no address space");
        CHECK_FAILS(ist_array_create_table(IST_TYPE(cell), count, NULL, NULL, &table), IST_OUT_OF_MEMORY,
                    "no address space");
        CHECK_FAILS(ist_array_write(array, count, IST_TYPED(uint32_t, &(uint32_t){0}), 1, NULL),
                    IST_INVALID_ARGUMENT, "has 500 items");
    }
    check_array(array, 0, 1);
    ist_array_release(array);
}

static void staged_copies_follow_queued_work_and_move_each_byte_once(void) {
    ist_array *array = new_words(STAGED_COUNT, cpu);
    ist_stream *streams[] = {new_stream(device), new_stream(device)};
    ist_device_counters before = counters_of(device);
    CHECK_OK(set_on_host(array, 0, 1));
    CHECK_OK(ist_array_prefer(array, ist_device_name(device), streams[0]));
    CHECK_OK(add(array, 1, streams[1]));
    check_array(array, 1, 1);
    ist_device_counters after = counters_of(device);
    CHECK_EQUAL(after.uploaded_bytes - before.uploaded_bytes, STAGED_COUNT * sizeof(uint32_t));
    CHECK_EQUAL(after.downloaded_bytes - before.downloaded_bytes, STAGED_COUNT * sizeof(uint32_t));

    uint32_t *words = calloc(STAGED_COUNT, sizeof *words);
    CHECK(words);
    CHECK_OK(add(array, 1, streams[0]));
    CHECK_OK(ist_array_read(array, 3, STAGED_COUNT - 3, streams[1], IST_TYPED(uint32_t, words)));
    check_words(words, STAGED_COUNT - 3, 5, 1);
    CHECK_OK(add(array, 1, streams[0]));
    CHECK_OK(ist_array_write(array, 0, IST_TYPED(uint32_t, words), STAGED_COUNT - 3, streams[1]));
    CHECK_OK(ist_array_resize(array, STAGED_COUNT - 3, NULL, streams[0]));
    check_array(array, 5, 1);
    free(words);
    ist_array_release(array);
    ist_stream_release(streams[0]);
    ist_stream_release(streams[1]);
}

/* Failures, on emu */

static void configure(ist_emu_options options) {
    CHECK_OK(ist_emu_configure(device, &options));
}

static void leave_room(uint64_t bytes) {
    ist_resource *standard = NULL;
    CHECK_OK(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &standard));
    CHECK_OK(ist_resource_trim(standard, 0));
    ist_resource_release(standard);
    ist_emu_counters counters;
    CHECK_OK(ist_emu_read_counters(device, &counters));
    configure((ist_emu_options){counters.held_bytes + bytes + 1});
}

static void a_staged_copy_that_fails_half_way_loses_nothing(void) {
    ist_array *array = new_words(STAGED_COUNT, cpu);
    CHECK_OK(set_on_host(array, 0, 1));
    for (uint32_t copy = 1; copy <= 4; copy += 3) {
        configure((ist_emu_options){.fail_copy = copy});
        CHECK_FAILS(ist_array_prefer(array, "emu", NULL), IST_DEVICE_ERROR, "set to fail");
        CHECK_EQUAL(counters_of(device).held_bytes, 0);
        CHECK_OK(add(array, 1, ist_stream_default(device)));
        configure((ist_emu_options){.fail_copy = copy});
        CHECK_FAILS(ist_array_prefer(array, "cpu", NULL), IST_DEVICE_ERROR, "set to fail");
        check_located(array, "emu:0 (");
        CHECK_OK(ist_array_prefer(array, "cpu", NULL));
    }
    check_array(array, 2, 1);
    ist_array_release(array);
}

static ist_array_options unpooled_options(void) {
    ist_array_options options = {"emu"};
    CHECK_OK(ist_resource_parse("emu", &options.device_resource));
    return options;
}

static void a_large_array_crosses_to_a_device_that_has_room_for_nothing_else(void) {
    ist_array_options options = unpooled_options();
    ist_array *array = NULL;
    leave_room(STAGED_COUNT * sizeof(uint32_t) + 256);
    CHECK_OK(ist_array_create(IST_TYPE(uint32_t), STAGED_COUNT, &options, NULL, &array));
    CHECK_OK(set_on_host(array, 0, 1));
    CHECK_OK(add(array, 1, ist_stream_default(device)));
    CHECK_OK(ist_array_resize(array, STAGED_COUNT + 1000, NULL, NULL));
    check_located(array, "is full");
    CHECK_OK(ist_array_resize(array, STAGED_COUNT, NULL, NULL));
    check_located(array, "emu:0 (emulated");
    check_array(array, 1, 1);
    ist_array_release(array);
    ist_resource_release(options.device_resource);
    configure((ist_emu_options){0});
}

static void spare_room_does_not_keep_an_array_from_its_device(void) {
    ist_array_options options = unpooled_options();
    ist_array *array = NULL;
    options.preferred_device = "cpu";
    CHECK_OK(ist_array_create(IST_TYPE(uint32_t), COUNT, &options, NULL, &array));
    CHECK_OK(set_on_host(array, 0, 1));
    CHECK_OK(ist_array_append(array, IST_TYPED(uint32_t, &(uint32_t){COUNT}), 1, NULL));
    leave_room(COUNT * sizeof(uint32_t) + 256);
    CHECK_OK(ist_array_prefer(array, "emu", NULL));
    check_located(array, "emu:0 (emulated");
    CHECK_OK(add(array, 1, ist_stream_default(device)));
    check_array(array, 1, 1);
    ist_array_release(array);
    ist_resource_release(options.device_resource);
    configure((ist_emu_options){0});
}

/* Converting rows on the device needs a buffer there. */
static void a_table_on_a_full_device_still_takes_and_gives_rows(void) {
    ist_array_options options = unpooled_options();
    ist_array *table = NULL;
    cell rows[] = {{1, {2, 3, 4}, {5}}, {6, {7, 8, 9}, {10}}}, back[2];
    CHECK_OK(ist_array_create_table(IST_TYPE(cell), 2, &options, NULL, &table));
    for (uint64_t count = 1; count <= 2; count++) {
        leave_room(0);
        CHECK_OK(ist_array_write(table, 0, IST_TYPED(cell, rows), count, NULL));
        CHECK_OK(mix(ist_array_column_ref(table, "key"), ist_array_column_ref(table, "key"), 2, 0,
                     ist_stream_default(device)));
        CHECK_OK(ist_array_read(table, 0, count, NULL, IST_TYPED(cell, back)));
        CHECK(memcmp(rows, back, count * sizeof *rows) == 0);
    }
    ist_array_release(table);
    ist_resource_release(options.device_resource);
    configure((ist_emu_options){0});
}

/* Forks */

static ist_array *on_both, *on_device;

static void use_inherited_arrays(void) {
    uint32_t word = 0;
    CHECK_FAILS(ist_array_read(on_device, 0, 1, NULL, IST_TYPED(uint32_t, &word)), IST_UNAVAILABLE, "forked");
    ist_array_release(on_device);
    ist_part_info info;
    CHECK_OK(ist_part_describe(ist_array_part(on_both, NULL), &info));
    CHECK(info.device == cpu);
    check_located(on_both, "forked");
    CHECK_OK(ist_array_append(on_both, IST_TYPED(uint32_t, &(uint32_t){0}), 1, NULL));
    CHECK_OK(ist_array_write(on_both, COUNT, IST_TYPED(uint32_t, &(uint32_t){COUNT}), 1, NULL));
    check_array(on_both, 0, 1);
    check_located(on_both, "forked");
    ist_array_release(on_both);
}

static void a_forked_child_keeps_what_the_host_had(void) {
    ist_stream *stream = new_stream(device);
    on_both = new_words(COUNT, device);
    on_device = new_words(COUNT, device);
    CHECK_OK(set_on_host(on_both, 0, 1));
    CHECK_OK(mix(ist_array_ref(on_both), ist_array_ref(on_device), COUNT, 1, stream));
    CHECK_EQUAL(status_of_child(use_inherited_arrays, _exit), 0);
    check_array(on_device, 1, 1);
    ist_array_release(on_both);
    ist_array_release(on_device);
    ist_stream_release(stream);
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    device = get_device(argv[1]);
    cpu = ist_device_cpu();
    RUN(readers_never_conflict_and_share_one_upload);
    RUN(each_write_among_threads_is_whole_or_refused);
    RUN(readers_on_many_streams_all_precede_a_writer);
    RUN(new_items_wait_for_a_reader_of_those_that_were_cut);
    RUN(a_new_block_follows_its_last_owner_on_any_stream);
    RUN(items_on_another_device_are_taken_after_their_stream_has_made_them);
    RUN(a_count_beyond_all_memory_is_refused_and_changes_nothing);
    if (device != cpu) {
        RUN(a_holder_sees_what_was_written_back_or_launched_elsewhere);
        RUN_IF(has_graphs(device), a_lease_may_end_after_its_stream_has_begun_a_capture);
        RUN(a_forked_child_keeps_what_the_host_had);
        RUN(staged_copies_follow_queued_work_and_move_each_byte_once);
    }
    if (strcmp(argv[1], "emu") == 0 && !TESTS_UNDER_TSAN) {
        RUN(a_staged_copy_that_fails_half_way_loses_nothing);
        RUN(a_large_array_crosses_to_a_device_that_has_room_for_nothing_else);
        RUN(spare_room_does_not_keep_an_array_from_its_device);
        RUN(a_table_on_a_full_device_still_takes_and_gives_rows);
    }
    CHECK_EQUAL(counters_of(device).held_bytes, 0);
    return 0;
}
