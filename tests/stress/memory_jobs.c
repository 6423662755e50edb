/* Jobs with blocks, copies, the pipeline, streams and graphs. */
#include "base/checked.h"
#include "worker.h"

enum {
    CHURNED_BLOCKS = 6,
    MOST_MANAGED_BYTES = 16 << 10 /* a card that is shared may hang if managed memory outgrows it */
};

static size_t bounded(ist_memory_kind kind, size_t bytes) {
    return kind == IST_MEMORY_MANAGED ? isti_min(bytes, MOST_MANAGED_BYTES) : bytes;
}

static void check_block(worker *w, const void *block, size_t bytes, uint8_t value, ist_stream *stream) {
    uint8_t *copy = zeroed(bytes);
    DO(ist_copy(block, bytes, stream, copy));
    CHECK(copy[0] == value && memcmp(copy, copy + 1, bytes - 1) == 0);
    free(copy);
}

/* A block is freed with a fill still queued. If it came back too early, the fill would spoil its next use. */
static void spoil_and_free(worker *w, ist_resource *resource, void *block, size_t bytes) {
    bool is_marked = below(w, 2);
    follow(w, w->stream, w->other);
    DO(ist_fill(0, bytes, w->other, block));
    if (is_marked)
        DO(ist_resource_mark_in_use(resource, block, w->other));
    ist_deallocate(resource, block, bytes, is_marked ? w->stream : w->other);
}

static void churn(worker *w) {
    ist_memory_kind kind = IST_MEMORY_DEVICE + w->variant;
    ist_resource *resource = w->resources[kind];
    parcel held[CHURNED_BLOCKS] = {{0}};
    for (unsigned turn = 0; turn < 3 * CHURNED_BLOCKS; turn++) {
        parcel *each = &held[turn % CHURNED_BLOCKS];
        if (each->block) {
            check_block(w, each->block, each->bytes, each->value, w->stream);
            spoil_and_free(w, resource, each->block, each->bytes);
        }
        if (turn >= 2 * CHURNED_BLOCKS)
            continue;
        *each = (parcel){NULL, 1 + below(w, bounded(kind, 16 * w->count)), (uint8_t)(1 + below(w, 255))};
        DO(ist_allocate(resource, each->bytes, (size_t)1 << below(w, 11), w->stream, &each->block));
        DO(ist_fill(each->value, each->bytes, w->stream, each->block));
    }
}

/* The mailbox always holds as many bytes, once it has been used. */
static void swap_blocks_with_another_thread(worker *w) {
    parcel *sent = zeroed(sizeof *sent);
    *sent = (parcel){NULL, SHARED_COUNT, (uint8_t)(1 + below(w, 255))};
    DO(ist_allocate(w->shared->memory, sent->bytes, 0, w->stream, &sent->block));
    DO(ist_fill(sent->value, sent->bytes, w->stream, sent->block));
    DO(ist_event_create(w->device, NULL, &sent->filled));
    DO(ist_event_record(sent->filled, w->stream));
    parcel *received = atomic_exchange(&w->shared->mailbox, sent);
    if (!received)
        return;
    DO(ist_stream_wait_event(w->stream, received->filled));
    ist_event_release(received->filled);
    check_block(w, received->block, received->bytes, received->value, w->stream);
    spoil_and_free(w, w->shared->memory, received->block, received->bytes);
    free(received);
}

static void copy_through_every_space(worker *w) {
    static const ist_memory_kind route[] = {IST_MEMORY_PINNED, IST_MEMORY_DEVICE, IST_MEMORY_DEVICE,
                                            IST_MEMORY_MANAGED, IST_MEMORY_DEVICE};
    size_t bytes = bounded(IST_MEMORY_MANAGED, w->count * sizeof(uint32_t));
    uint32_t *numbers = new_numbers(w), *back = zeroed(bytes);
    void *source = numbers;
    for (size_t k = 0; k < ISTI_LENGTH(route); k++) {
        void *block = NULL;
        DO(ist_allocate(w->resources[route[k]], bytes, 0, w->stream, &block));
        DO(ist_copy(source, bytes, w->stream, block));
        if (k > 0)
            ist_deallocate(w->resources[route[k - 1]], source, bytes, w->stream);
        source = block;
    }
    DO(ist_copy(source, bytes, w->stream, back));
    ist_deallocate(device_memory(w), source, bytes, w->stream);
    check_numbers(back, bytes / sizeof *back, 0);
    free(back);
    free(numbers);
}

/* By way of scratch memory, so that a chunk can be too large. */
static ist_status advance_chunk(void *resource, const ist_chunk *chunk) {
    size_t bytes = chunk->count * sizeof(uint32_t);
    void *scratch = NULL;
    IST_TRY(ist_allocate(resource, bytes, 0, chunk->stream, &scratch));
    ist_status status = ist_copy(chunk->arrays[0].data, bytes, chunk->stream, scratch);
    if (status == IST_OK)
        status =
            advance(ist_span_ref(IST_TYPE(uint32_t), scratch, chunk->count), chunk->count, chunk->stream);
    if (status == IST_OK)
        status = ist_copy(scratch, bytes, chunk->stream, chunk->arrays[1].data);
    ist_deallocate(resource, scratch, bytes, chunk->stream);
    return status;
}

static void run_the_pipeline(worker *w) {
    uint32_t *numbers = new_numbers(w), *results = zeroed(w->count * sizeof *results);
    ist_pipeline_array arrays[] = {{{numbers}, sizeof *numbers, IST_READ},
                                   {{results}, sizeof *results, IST_OVERWRITE}};
    ist_pipeline_options options = {w->stream, .threads = 3,
                                    .max_chunk_items = w->variant * (w->count / 5 + 1)};
    DO(ist_pipeline_run(w->device, arrays, 2, w->count, advance_chunk, device_memory(w), &options));
    check_numbers(numbers, w->count, 0);
    check_numbers(results, w->count, 1);
    free(results);
    free(numbers);
}

static ist_vector *upload_numbers(worker *w, ist_stream *stream) {
    uint32_t *numbers = new_numbers(w);
    ist_vector *vector = NULL;
    DO(ist_vector_upload(w->device, IST_TYPED(uint32_t, numbers), w->count, stream, &vector));
    free(numbers);
    return vector;
}

static void check_and_release(worker *w, ist_vector *vector, unsigned advances) {
    uint32_t *numbers = zeroed(w->count * sizeof *numbers);
    DO(ist_vector_read(vector, 0, w->count, w->stream, IST_TYPED(uint32_t, numbers)));
    ist_vector_release(vector);
    check_numbers(numbers, w->count, advances);
    free(numbers);
}

/* Each is released with work queued, and with marks on containers that outlive it. */
static void use_short_lived_streams(worker *w) {
    ist_stream *owned = NULL, *borrowed = NULL;
    DO(ist_stream_create(w->device, &owned));
    if (w->variant > 0 && !is_on_cpu(w)) {
        ist_stream_borrow_options options = {.outlives_wrapper = w->variant == 2};
        DO(ist_stream_borrow(w->device, ist_stream_handle(owned), &options, &borrowed));
    }
    ist_stream *used = borrowed ? borrowed : owned;
    ist_vector *kept = upload_numbers(w, used), *dropped = upload_numbers(w, used);
    DO(advance(ist_vector_ref(kept), w->count, used));
    DO(advance(ist_vector_ref(dropped), w->count, used));
    DO(ist_ref_mark_in_use(ist_params_ref(w->shared->rules), used));
    ist_vector_release(dropped);
    follow(w, used, w->stream);
    ist_stream_release(borrowed);
    ist_stream_release(owned);
    check_and_release(w, kept, 1);
}

/* The capture takes and frees a block, and a second stream joins it. */
static ist_graph *capture_advance(worker *w, ist_vector *vector) {
    size_t bytes = w->count * sizeof(uint32_t);
    void *scratch = NULL;
    ist_graph *graph = NULL;
    DO(ist_stream_begin_capture(w->stream));
    DO(ist_allocate(device_memory(w), bytes, 0, w->stream, &scratch));
    DO(ist_copy(ist_vector_data(vector), bytes, w->stream, scratch));
    follow(w, w->stream, w->other);
    DO(advance(ist_span_ref(IST_TYPE(uint32_t), scratch, w->count), w->count, w->other));
    follow(w, w->other, w->stream);
    DO(ist_copy(scratch, bytes, w->stream, ist_vector_data(vector)));
    ist_deallocate(device_memory(w), scratch, bytes, w->stream);
    DO(advance(ist_vector_ref(vector), w->count, w->stream));
    DO(ist_stream_end_capture(w->stream, &graph));
    return graph;
}

static void replay_a_graph(worker *w) {
    if (is_on_cpu(w))
        return;
    ist_vector *vector = upload_numbers(w, w->stream);
    ist_graph *graph = capture_advance(w, vector);
    DO(ist_graph_launch(graph, w->stream));
    DO(ist_graph_launch(graph, w->other));
    DO(ist_graph_launch(graph, w->stream));
    check_and_release(w, vector, 6);
    ist_graph_release(graph);
}

const job memory_jobs[] = {
    {"churn", churn, 3},
    {"mailbox", swap_blocks_with_another_thread, 1},
    {"copies", copy_through_every_space, 1},
    {"pipeline", run_the_pipeline, 2},
    {"streams", use_short_lived_streams, 3},
    {"graph", replay_a_graph, 1},
    {0},
};
