/* A query on several devices: the one that the argument names, two of emu's, and the CPU. */
#include <isthmus/isthmus.h>

#include "base/internal.h"
#include "device/fixtures.h"
#include "scene.h"

enum {
    COUNT = 6000
};

static ist_device_list listed;
static ist_mesh *sheets, *boxes;
static void *rows;

static ist_triples starts(size_t count) {
    return half_of(rows, IST_FLOAT32, count, 0);
}

static ist_triples ends(size_t count) {
    return half_of(rows, IST_FLOAT32, count, 1);
}

static uint64_t downloads_of(ist_device *device) {
    ist_device_counters counters;
    CHECK_OK(ist_device_read_counters(device, &counters));
    return counters.downloads;
}

static void every_device_takes_part_and_each_segment_is_answered(void) {
    static const size_t counts[] = {0, 1, 3, 17, COUNT};
    for (size_t k = 0; k < ISTI_LENGTH(counts); k++)
        for (uint32_t threads = 0; threads <= 9; threads += 1 + 7 * threads)
            CHECK_OK(count_and_check(sheets, counts[k],
                                     (ist_intersect_options){.threads = threads, .devices = &listed}));
    for (uint32_t k = 0; k < listed.count; k++) {
        uint64_t before = downloads_of(listed.devices[k]);
        CHECK_OK(count_and_check(sheets, COUNT, (ist_intersect_options){.devices = &listed}));
        CHECK(listed.devices[k] == ist_device_cpu() || downloads_of(listed.devices[k]) > before);
    }
}

static void check_same_rows(ist_jagged *found, ist_jagged *expected) {
    size_t bytes = ist_jagged_capacity(expected) * ist_jagged_type(expected)->bytes;
    uint64_t count = ist_jagged_row_count(expected);
    CHECK(ist_jagged_row_count(found) == count &&
          ist_jagged_capacity(found) == ist_jagged_capacity(expected));
    char *copy = malloc(bytes + (count + 1) * sizeof(int64_t));
    CHECK_OK(ist_copy(ist_jagged_offsets(found), (count + 1) * sizeof(int64_t), NULL, copy));
    CHECK(memcmp(copy, ist_jagged_offsets(expected), (count + 1) * sizeof(int64_t)) == 0);
    CHECK_OK(ist_copy(ist_jagged_data(found), bytes, NULL, copy));
    CHECK(bytes == 0 || memcmp(copy, ist_jagged_data(expected), bytes) == 0);
    free(copy);
    ist_jagged_release(found);
    ist_jagged_release(expected);
}

static void rows_and_solids_have_the_cpus_bytes(void) {
    ist_intersect_options several = {.devices = &listed}, one = {.device = ist_device_cpu()};
    ist_resource *on_device = NULL;
    ist_jagged *found = NULL, *expected = NULL;
    CHECK_OK(ist_resource_default((ist_space){listed.devices[0], IST_MEMORY_DEVICE}, &on_device));
    for (size_t count = 0; count <= 500; count += 500) {
        CHECK_OK(ist_mesh_intersect_all(sheets, starts(count), ends(count), NULL, on_device, &several, &found,
                                        NULL));
        CHECK_OK(
            ist_mesh_intersect_all(sheets, starts(count), ends(count), NULL, NULL, &one, &expected, NULL));
        CHECK(ist_jagged_resource(found) == on_device);
        check_same_rows(found, expected);
        CHECK_OK(ist_mesh_intervals(boxes, starts(count), ends(count), NULL, &several, &found, NULL));
        CHECK_OK(ist_mesh_intervals(boxes, starts(count), ends(count), NULL, &one, &expected, NULL));
        CHECK(ist_resource_space(ist_jagged_resource(found)).kind == IST_MEMORY_HOST);
        CHECK(count == 0 || ist_jagged_capacity(found) > 0);
        check_same_rows(found, expected);
    }
    static int32_t solids[2][COUNT];
    CHECK_OK(
        ist_mesh_locate(boxes, ends(COUNT), &several, &(ist_locate_outputs){.surface = {solids[0]}}, NULL));
    CHECK_OK(ist_mesh_locate(boxes, ends(COUNT), &one, &(ist_locate_outputs){.surface = {solids[1]}}, NULL));
    CHECK(memcmp(solids[0], solids[1], sizeof solids[0]) == 0);
    ist_resource_release(on_device);
}

/* The copy of the rows is still queued when the query begins. They are read backwards, and written so too. */
static void arrays_in_one_devices_memory_reach_the_others(void) {
    static int64_t counts[COUNT];
    size_t row_bytes = 6 * sizeof(float);
    ist_device *home = listed.devices[0];
    ist_stream *stream = new_stream(home);
    char *pinned = new_block(home, IST_MEMORY_PINNED, COUNT * row_bytes),
         *input = new_block(home, IST_MEMORY_DEVICE, COUNT * row_bytes);
    int64_t *output = new_block(listed.devices[1], IST_MEMORY_DEVICE, sizeof counts);
    CHECK_OK(ist_copy(memcpy(pinned, rows, COUNT * row_bytes), COUNT * row_bytes, stream, input));
    ist_triples from = {input + (COUNT - 1) * row_bytes, IST_FLOAT32, COUNT, -(ptrdiff_t)row_bytes},
                to = from;
    to.data = (const char *)from.data + row_bytes / 2;
    ist_intersect_options options = {IST_INTERSECT_COUNT, .stream = stream, .devices = &listed};
    ist_intersect_outputs outputs = {.count = {output + COUNT - 1, -(ptrdiff_t)sizeof *output}};
    CHECK_OK(ist_mesh_intersect(sheets, from, to, &options, &outputs, NULL));
    CHECK_OK(ist_copy(output, sizeof counts, NULL, counts));
    for (size_t i = 0; i < COUNT; i++)
        CHECK_EQUAL(counts[i], expected_count(i));
    from.count = to.count = 10;
    outputs.count.stride *= 2;
    CHECK_FAILS(ist_mesh_intersect(sheets, from, to, &options, &outputs, NULL), IST_INVALID_ARGUMENT,
                "only if its items are adjacent");
    free_block(output, sizeof counts);
    free_block(input, COUNT * row_bytes);
    free_block(pinned, COUNT * row_bytes);
    ist_stream_release(stream);
}

static void segments_that_are_not_finite_are_counted_once(void) {
    static uint8_t hits[COUNT];
    float *own = create_segments(IST_FLOAT32, 1, COUNT);
    for (size_t i = 0; i < COUNT; i += 100)
        own[6 * i] = ist_infinityf();
    ist_intersect_summary summary;
    CHECK_OK(ist_mesh_intersect(sheets, half_of(own, IST_FLOAT32, COUNT, 0),
                                half_of(own, IST_FLOAT32, COUNT, 1),
                                &(ist_intersect_options){IST_INTERSECT_ANY, .devices = &listed},
                                &(ist_intersect_outputs){{hits}}, &summary));
    CHECK(summary.non_finite == COUNT / 100 && summary.device);
    free(own);
}

typedef struct listener {
    pthread_t thread;
    uint64_t done, stop_at;
} listener;

static bool listen(void *context, uint64_t done, uint64_t total) {
    listener *own = context;
    CHECK(pthread_equal(own->thread, pthread_self()) && done >= own->done && total == COUNT);
    own->done = done;
    return done < own->stop_at;
}

static void progress_is_heard_in_order_on_the_callers_thread_and_can_cancel(void) {
    listener heard = {pthread_self(), .stop_at = UINT64_MAX};
    ist_intersect_options options = {.progress = listen, .progress_context = &heard, .devices = &listed};
    CHECK_OK(count_and_check(sheets, COUNT, options));
    CHECK_EQUAL(heard.done, COUNT);
    heard = (listener){pthread_self(), .stop_at = 1};
    CHECK_FAILS(count_and_check(sheets, COUNT, options), IST_CANCELLED, "");
}

static void one_devices_failure_ends_the_query_with_its_cause(void) {
    ist_device *faulty = get_device("emu:2");
    ist_jagged *found = NULL;
    ist_intersect_options options = {.devices = &listed};
    CHECK_OK(ist_emu_configure(faulty, &(ist_emu_options){.fail_copy = 1}));
    CHECK_FAILS(count_and_check(sheets, COUNT, options), IST_DEVICE_ERROR, "emu:2");
    CHECK_OK(ist_emu_configure(faulty, &(ist_emu_options){.fail_copy = 2}));
    CHECK_FAILS(ist_mesh_intersect_all(sheets, starts(500), ends(500), NULL, NULL, &options, &found, NULL),
                IST_DEVICE_ERROR, "emu:2");
    CHECK_OK(count_and_check(sheets, COUNT, options));
}

static void a_faulty_list_is_refused(void) {
    ist_device_list list = {0};
    ist_intersect_options options = {.devices = &list};
    CHECK_FAILS(count_and_check(sheets, 1, options), IST_INVALID_ARGUMENT, "1 to 64 devices, not 0");
    list = (ist_device_list){2, {ist_device_cpu()}};
    CHECK_FAILS(count_and_check(sheets, 1, options), IST_INVALID_ARGUMENT, "device 1 of the list is null");
    list.devices[1] = ist_device_cpu();
    CHECK_FAILS(count_and_check(sheets, 1, options), IST_INVALID_ARGUMENT,
                "cpu is in the list of devices twice");
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 2);
    char names[64];
    snprintf(names, sizeof names, "%s,emu:1,cpu,emu:2", argv[1]);
    CHECK_OK(ist_device_list_get(names, &listed));
    sheets = create_sheets(1);
    boxes = create_boxes();
    rows = create_segments(IST_FLOAT32, 1, COUNT);
    RUN(every_device_takes_part_and_each_segment_is_answered);
    RUN(rows_and_solids_have_the_cpus_bytes);
    RUN(arrays_in_one_devices_memory_reach_the_others);
    RUN(segments_that_are_not_finite_are_counted_once);
    RUN(progress_is_heard_in_order_on_the_callers_thread_and_can_cancel);
    RUN(one_devices_failure_ends_the_query_with_its_cause);
    RUN(a_faulty_list_is_refused);
    free(rows);
    ist_mesh_release(boxes);
    ist_mesh_release(sheets);
    return 0;
}
