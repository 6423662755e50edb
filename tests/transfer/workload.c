#include "workload.h"

#include "base/random.h"
#include "digest_kernel.h"

IST_DECLARE_PROGRAM(digest_program);

static void create_array(workload *job, size_t index, array_shape shape) {
    static const ist_access accesses[] = {[INPUT] = IST_READ, [TALLY] = IST_WRITE, [OUTPUT] = IST_OVERWRITE};
    job->arrays[index] = (ist_pipeline_array){{NULL, shape.stride}, shape.item_bytes, accesses[index]};
    if (shape.item_bytes == 0)
        return;
    workload_buffer *buffer = &job->buffers[index];
    size_t span = (job->count - 1) * (shape.stride ? (size_t)labs(shape.stride) : shape.item_bytes);
    buffer->bytes = span + shape.item_bytes;
    buffer->expected = zeroed(buffer->bytes);
    uint64_t seed = index;
    for (size_t i = 0; i < buffer->bytes; i++)
        buffer->expected[i] = (uint8_t)isti_random(&seed);
    CHECK_OK(ist_upstream_create((ist_space){job->device, shape.kind}, NULL, &buffer->resource));
    buffer->memory = allocate(buffer->resource, buffer->bytes, NULL);
    CHECK_OK(ist_copy(buffer->expected, buffer->bytes, NULL, buffer->memory));
    job->arrays[index].items.data = buffer->memory + (shape.stride < 0 ? span : 0);
}

static uint8_t *expected_byte(const workload *job, size_t index, uint64_t item, size_t byte) {
    const ist_pipeline_array *array = &job->arrays[index];
    ptrdiff_t stride = array->items.stride ? array->items.stride : (ptrdiff_t)array->item_bytes;
    ptrdiff_t start = (uint8_t *)array->items.data - job->buffers[index].memory;
    return job->buffers[index].expected + start + (ptrdiff_t)item * stride + byte;
}

static void work_out_result(const workload *job) {
    for (uint64_t item = 0; item < job->count; item++) {
        uint8_t digest = (uint8_t)(item % 251);
        for (size_t k = 0; k < job->arrays[INPUT].item_bytes; k++)
            digest = (uint8_t)(3 * digest + *expected_byte(job, INPUT, item, k));
        for (size_t k = 0; k < job->arrays[TALLY].item_bytes; k++)
            ++*expected_byte(job, TALLY, item, k);
        for (size_t k = 0; k < job->arrays[OUTPUT].item_bytes; k++)
            *expected_byte(job, OUTPUT, item, k) = digest++;
    }
}

workload *workload_create(ist_device *device, uint64_t count, const array_shape shapes[WORKLOAD_ARRAYS]) {
    workload *job = zeroed(sizeof *job);
    job->device = device;
    job->count = count;
    for (size_t i = 0; i < WORKLOAD_ARRAYS; i++)
        create_array(job, i, shapes[i]);
    work_out_result(job);
    CHECK_OK(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &job->scratch));
    CHECK_OK(ist_module_load(device, digest_program(), &job->module));
    CHECK_OK(ist_module_find(job->module, "digest", &job->digest));
    CHECK_OK(ist_module_find(job->module, "spread", &job->spread));
    CHECK_OK(ist_stream_wait(ist_stream_default(device)));
    return job;
}

void workload_release(workload *job) {
    for (size_t i = 0; i < WORKLOAD_ARRAYS; i++) {
        workload_buffer *buffer = &job->buffers[i];
        ist_deallocate(buffer->resource, buffer->memory, buffer->bytes, NULL);
        ist_resource_release(buffer->resource);
        free(buffer->expected);
    }
    ist_resource_release(job->scratch);
    ist_module_release(job->module);
    free(job);
}

static digest_array part_of(const workload *job, const ist_chunk *chunk, size_t index) {
    CHECK((chunk->arrays[index].data == NULL) == (job->arrays[index].items.data == NULL));
    return (digest_array){chunk->arrays[index].data, chunk->arrays[index].stride,
                          job->arrays[index].item_bytes};
}

ist_status workload_queue_chunk(void *context, const ist_chunk *chunk) {
    workload *job = context;
    void *scratch = NULL;
    IST_TRY(ist_allocate(job->scratch, chunk->count, 0, chunk->stream, &scratch));
    digest_arguments arguments = {part_of(job, chunk, INPUT), part_of(job, chunk, TALLY),
                                  part_of(job, chunk, OUTPUT), scratch, chunk->first};
    CHECK_OK(
        ist_launch(job->digest, chunk->count, IST_TYPED(digest_arguments, &arguments), NULL, chunk->stream));
    CHECK_OK(
        ist_launch(job->spread, chunk->count, IST_TYPED(digest_arguments, &arguments), NULL, chunk->stream));
    ist_deallocate(job->scratch, scratch, chunk->count, chunk->stream);
    job->chunks++;
    return IST_OK;
}

ist_status workload_run(workload *job, const ist_pipeline_options *options) {
    return ist_pipeline_run(job->device, job->arrays, WORKLOAD_ARRAYS, job->count, workload_queue_chunk, job,
                            options);
}

/* A stream of its own follows nothing, so it cannot make up for a wait that the run left out. */
bool workload_is_done(const workload *job) {
    ist_stream *stream = new_stream(job->device);
    bool is_done = true;
    for (size_t i = 0; is_done && i < WORKLOAD_ARRAYS; i++) {
        const workload_buffer *buffer = &job->buffers[i];
        if (!buffer->memory)
            continue;
        uint8_t *actual = zeroed(buffer->bytes);
        CHECK_OK(ist_copy(buffer->memory, buffer->bytes, stream, actual));
        is_done = memcmp(actual, buffer->expected, buffer->bytes) == 0;
        free(actual);
    }
    ist_stream_release(stream);
    return is_done;
}
