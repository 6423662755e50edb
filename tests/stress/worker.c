#include "worker.h"

#include "base/random.h"
#include "kernels.h"

IST_DECLARE_PROGRAM(stress_program);

void begin_call(worker *w, const char *call) {
    if (w->before_call)
        w->before_call(w, call);
}

bool must_repeat(worker *w, ist_status status, const char *call) {
    if (status == IST_OK)
        return false;
    if (!w->after_failure)
        check_status(__FILE__, __LINE__, call, status, IST_OK, "");
    w->after_failure(w, status, call);
    return true;
}

/* Tasks */

/* Leaves the variant in `task`. Past the last job it gives null, and leaves the excess there. */
static const job *find_job(unsigned *task) {
    const job *lists[] = {memory_jobs, data_jobs, geometry_jobs, NULL};
    for (const job **list = lists; *list; list++)
        for (const job *each = *list; each->run; *task -= each++->variants)
            if (*task < each->variants)
                return each;
    return NULL;
}

unsigned task_count(void) {
    unsigned excess = UINT16_MAX;
    CHECK(!find_job(&excess));
    return UINT16_MAX - excess;
}

const char *task_name(unsigned task) {
    return find_job(&task)->name;
}

void run_task(worker *w, unsigned task) {
    const job *found = find_job(&task);
    w->variant = task;
    found->run(w);
}

void run_random_task(worker *w, uint64_t most) {
    uint64_t halvings = below(w, (uint64_t)(64 - __builtin_clzll(most)));
    w->count = 1 + below(w, most >> halvings);
    run_task(w, (unsigned)below(w, task_count()));
}

/* Owners */

static ist_resource *default_resource(ist_device *device, ist_memory_kind kind) {
    ist_resource *resource = NULL;
    CHECK_OK(ist_resource_default((ist_space){device, kind}, &resource));
    return resource;
}

commons *open_commons(ist_device *device) {
    commons *shared = zeroed(sizeof *shared);
    shared->device = device;
    shared->memory = default_resource(device, IST_MEMORY_DEVICE);
    shared->sheets = create_sheets(1);
    shared->boxes = create_boxes();
    rules_builder builder;
    CHECK_OK(ist_params_begin(rules, &builder));
    for (int64_t k = 0; k < RATES; k++)
        ist_params_push(builder.rates, (rate){k + 1});
    CHECK_OK(ist_params_finish(&builder, shared->memory, NULL, &shared->rules));
    uint32_t *numbers = new_numbers(&(worker){.count = SHARED_COUNT});
    CHECK_OK(ist_array_create(IST_TYPE(uint32_t), 0, NULL, NULL, &shared->numbers));
    CHECK_OK(ist_array_append(shared->numbers, IST_TYPED(uint32_t, numbers), SHARED_COUNT, NULL));
    free(numbers);
    return shared;
}

void close_commons(commons *shared) {
    parcel *left = shared->mailbox;
    if (left) {
        ist_status status = ist_event_wait(left->filled);
        CHECK(status == IST_OK || strstr(ist_last_error(), "forked child"));
        ist_deallocate(shared->memory, left->block, left->bytes, NULL);
        ist_event_release(left->filled);
    }
    free(left);
    ist_array_release(shared->numbers);
    ist_params_release(shared->rules);
    ist_mesh_release(shared->boxes);
    ist_mesh_release(shared->sheets);
    ist_resource_release(shared->memory);
    free(shared);
}

worker open_worker(commons *shared, uint64_t seed) {
    worker w = {
        shared->device, new_stream(shared->device), new_stream(shared->device), .shared = shared, .count = 1,
        .random = seed, .file = "scratch-XXXXXX"};
    for (ist_memory_kind kind = IST_MEMORY_HOST; kind <= IST_MEMORY_MANAGED; kind++)
        w.resources[kind] = default_resource(kind == IST_MEMORY_HOST ? ist_device_cpu() : w.device, kind);
    CHECK(close(mkstemp(w.file)) == 0);
    return w;
}

void close_worker(worker *w) {
    for (ist_memory_kind kind = IST_MEMORY_HOST; kind <= IST_MEMORY_MANAGED; kind++)
        ist_resource_release(w->resources[kind]);
    ist_stream_release(w->stream);
    ist_stream_release(w->other);
    CHECK(unlink(w->file) == 0);
}

uint64_t settled_live_bytes(ist_resource *resource) {
    CHECK_OK(ist_resource_trim(resource, SIZE_MAX));
    return stats_of(resource).live_bytes;
}

/* For the jobs */

uint64_t below(worker *w, uint64_t bound) {
    CHECK(bound > 0);
    return isti_random(&w->random) % bound;
}

bool is_on_cpu(const worker *w) {
    return w->device == ist_device_cpu();
}

ist_resource *device_memory(const worker *w) {
    return w->resources[IST_MEMORY_DEVICE];
}

void follow(worker *w, ist_stream *earlier, ist_stream *later) {
    ist_event *event = NULL;
    DO(ist_event_create(w->device, NULL, &event));
    DO(ist_event_record(event, earlier));
    DO(ist_stream_wait_event(later, event));
    ist_event_release(event);
}

uint32_t *new_numbers(const worker *w) {
    uint32_t *numbers = zeroed(w->count * sizeof *numbers);
    for (uint32_t i = 0; i < w->count; i++)
        numbers[i] = i;
    return numbers;
}

ist_status launch(const char *kernel, uint64_t count, const ist_type *type, const void *arguments,
                  ist_stream *stream) {
    ist_kernel *loaded = NULL;
    IST_TRY(ist_kernel_load(ist_stream_device(stream), stress_program(), kernel, &loaded));
    return ist_launch(loaded, count, type, arguments, NULL, stream);
}

ist_status advance(ist_ref numbers, uint64_t count, ist_stream *stream) {
    advance_arguments arguments = {numbers};
    return launch("advance", count, IST_TYPED(advance_arguments, &arguments), stream);
}

void check_numbers(const uint32_t *numbers, uint64_t count, unsigned advances) {
    uint32_t power = 1;
    for (unsigned k = 0; k < advances; k++)
        power *= 3;
    for (uint32_t i = 0; i < count; i++)
        CHECK_EQUAL(numbers[i], power * i + (power - 1) / 2);
}
