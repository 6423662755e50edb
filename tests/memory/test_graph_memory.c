/* Blocks that are allocated, freed or marked while a stream is being captured. */
#include "rig.h"

#include "base/internal.h"

enum {
    BYTES = 4096
};

static ist_device *device;
static ist_resource *resource, *pinned;
static ist_stream *stream, *other;
static uint8_t *result;

static uint64_t live_blocks(void) {
    ist_resource_stats stats;
    CHECK_OK(ist_resource_measure(resource, &stats));
    return stats.live_blocks;
}

static ist_graph *end_capture(void) {
    ist_graph *graph = NULL;
    CHECK_OK(ist_stream_end_capture(stream, &graph));
    return graph;
}

static void *pass_through_scratch(uint8_t value, size_t bytes, ist_stream *on, uint8_t *destination) {
    uint8_t *scratch = allocate(resource, bytes, on);
    CHECK_OK(ist_fill(value, bytes, on, scratch));
    CHECK_OK(ist_copy(scratch + bytes - 1, 1, on, destination));
    ist_deallocate(resource, scratch, bytes, on);
    return scratch;
}

/* Blocks that are allocated now keep their contents while the graph runs. */
static void replay_beside_others(ist_graph *graph) {
    void *blocks[8];
    CHECK_OK(ist_resource_trim(resource, 0));
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        blocks[i] = allocate(resource, BYTES, i % 2 ? stream : other);
        CHECK_OK(ist_fill(0xee, BYTES, i % 2 ? stream : other, blocks[i]));
    }
    CHECK_OK(ist_stream_wait(stream));
    memset(result, 0, BYTES);
    CHECK_OK(ist_graph_launch(graph, other));
    for (size_t i = 0; i < ISTI_LENGTH(blocks); i++) {
        CHECK(holds_only(blocks[i], BYTES, 0xee, other));
        ist_deallocate(resource, blocks[i], BYTES, other);
    }
}

static void a_graph_holds_its_scratch_until_it_is_released(void) {
    CHECK_OK(ist_stream_begin_capture(stream));
    pass_through_scratch(7, BYTES, stream, result);
    ist_graph *graph = end_capture();
    for (int round = 0; round < 2; round++) {
        replay_beside_others(graph);
        CHECK_EQUAL(result[0], 7);
        CHECK_EQUAL(live_blocks(), 1);
    }
    ist_graph_release(graph);
}

static void a_stream_reuses_its_device_scratch_within_a_capture(void) {
    CHECK_OK(ist_stream_begin_capture(stream));
    for (uint8_t i = 0; i < 20; i++)
        pass_through_scratch(i, BYTES - i, stream, result + i);
    ist_graph *graph = end_capture();
    CHECK_EQUAL(live_blocks(), ist_resource_space(resource).kind == IST_MEMORY_DEVICE ? 1 : 20);
    replay_beside_others(graph);
    for (uint8_t i = 0; i < 20; i++)
        CHECK_EQUAL(result[i], i);
    ist_graph_release(graph);
}

static void a_side_stream_gets_held_scratch_of_its_own(void) {
    ist_event *event = new_event(device, false);
    CHECK_OK(ist_stream_begin_capture(stream));
    CHECK_OK(ist_event_record(event, stream));
    CHECK_OK(ist_stream_wait_event(other, event));
    void *first = pass_through_scratch(1, BYTES, stream, result);
    CHECK(pass_through_scratch(2, BYTES, other, result + 1) != first);
    CHECK_OK(ist_event_record(event, other));
    CHECK_OK(ist_stream_wait_event(stream, event));
    ist_graph *graph = end_capture();
    replay_beside_others(graph);
    CHECK(result[0] == 1 && result[1] == 2);
    ist_graph_release(graph);
    ist_event_release(event);
}

static void a_graph_holds_its_output_its_freed_input_and_what_was_marked(void) {
    uint8_t *input = allocate(resource, BYTES, stream), *marked = allocate(resource, BYTES, stream);
    CHECK_OK(ist_fill(9, BYTES, stream, input));
    CHECK_OK(ist_stream_begin_capture(stream));
    uint8_t *output = allocate(resource, BYTES, stream);
    CHECK_OK(ist_copy(input, BYTES, stream, marked));
    CHECK_OK(ist_resource_mark_in_use(resource, marked, stream));
    ist_deallocate(resource, input, BYTES, stream);
    pass_through_scratch(1, BYTES, stream, result + 1);
    CHECK_OK(ist_copy(marked, BYTES, stream, output));
    CHECK_OK(ist_copy(output, 1, stream, result));
    ist_graph *graph = end_capture();
    ist_deallocate(resource, output, BYTES, stream);
    ist_deallocate(resource, marked, BYTES, stream);
    for (int round = 0; round < 2; round++) {
        replay_beside_others(graph);
        CHECK_EQUAL(result[0], 9);
    }
    ist_graph_release(graph);
}

static void a_block_may_outlive_its_graph(void) {
    CHECK_OK(ist_stream_begin_capture(stream));
    pass_through_scratch(1, BYTES, stream, result);
    uint8_t *output = allocate(resource, BYTES - 100, stream);
    CHECK_OK(ist_fill(5, BYTES - 100, stream, output));
    ist_graph *graph = end_capture();
    CHECK_OK(ist_graph_launch(graph, stream));
    ist_graph_release(graph);
    size_t bytes = 0;
    CHECK_OK(ist_resource_block_bytes(resource, output, &bytes));
    CHECK_EQUAL(bytes, BYTES - 100);
    CHECK(holds_only(output, bytes, 5, stream));
    ist_deallocate(resource, output, bytes, stream);
}

static void a_capture_that_a_borrower_was_not_told_of_is_seen(void) {
    for (int is_promised = 0; is_promised < 2; is_promised++) {
        ist_stream *borrowed = NULL;
        CHECK_OK(ist_stream_borrow(device, ist_stream_handle(stream),
                                   &(ist_stream_borrow_options){is_promised}, &borrowed));
        pass_through_scratch(3, BYTES, borrowed, result + 1);
        CHECK_OK(ist_stream_begin_capture(stream));
        pass_through_scratch(7, BYTES, borrowed, result);
        CHECK_OK(ist_resource_trim(resource, 0));
        ist_graph *graph = end_capture();
        replay_beside_others(graph);
        CHECK(result[0] == 7 && result[1] == 0);
        ist_graph_release(graph);
        ist_stream_release(borrowed);
    }
}

static void count_misuse(void *count, const char *message) {
    CHECK(strstr(message, "freed"));
    ++*(int *)count;
}

static void misuse_in_a_capture_is_reported_at_once(void) {
    int count = 0;
    ist_misuse_set_handler(count_misuse, &count);
    CHECK_OK(ist_stream_begin_capture(stream));
    uint8_t *block = allocate(resource, BYTES, stream);
    ist_deallocate(resource, block, BYTES + 1, stream);
    ist_deallocate(resource, block + 256, BYTES, stream);
    CHECK_EQUAL(count, 2);
    ist_deallocate(resource, block, BYTES, stream);
    ist_deallocate(resource, block, BYTES, stream);
    ist_deallocate(resource, block, BYTES, other);
    CHECK_EQUAL(count, 4);
    ist_graph_release(end_capture());
    ist_misuse_set_handler(forbid_misuse, NULL);
}

static void a_graph_keeps_the_resource_of_its_scratch_alive(void) {
    CHECK_OK(ist_stream_begin_capture(stream));
    pass_through_scratch(7, BYTES, stream, result);
    ist_graph *graph = end_capture();
    ist_resource_release(resource);
    result[0] = 0;
    CHECK_OK(ist_graph_launch(graph, stream));
    ist_graph_release(graph);
    CHECK_EQUAL(result[0], 7);
    CHECK(!is_emulated(device) || counters_of(device).held_bytes == 0);
}

int main(int count, char **arguments) {
    static const char *const specs[] = {"pool(@)", "pool(@, chunks)", "pool(managed(@))", "@"};
    CHECK_EQUAL(count, 2);
    device = get_device(arguments[1]);
    ist_misuse_set_handler(forbid_misuse, NULL);
    pinned = resource_from("pinned(@)", device);
    result = allocate(pinned, BYTES, NULL);
    stream = new_stream(device);
    other = new_stream(device);
    for (size_t i = 0; i < ISTI_LENGTH(specs); i++) {
        printf("# %s\n", specs[i]);
        resource = resource_from(specs[i], device);
        RUN(a_graph_holds_its_scratch_until_it_is_released);
        RUN(a_stream_reuses_its_device_scratch_within_a_capture);
        RUN(a_side_stream_gets_held_scratch_of_its_own);
        RUN(a_graph_holds_its_output_its_freed_input_and_what_was_marked);
        RUN(a_block_may_outlive_its_graph);
        RUN(a_capture_that_a_borrower_was_not_told_of_is_seen);
        RUN(misuse_in_a_capture_is_reported_at_once);
        CHECK_OK(ist_resource_trim(resource, 0));
        CHECK_EQUAL(live_blocks(), 0);
        RUN(a_graph_keeps_the_resource_of_its_scratch_alive);
    }
    ist_stream_release(stream);
    ist_stream_release(other);
    ist_deallocate(pinned, result, BYTES, NULL);
    ist_resource_release(pinned);
}
