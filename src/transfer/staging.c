/* Each thread has two slots, and packs or unpacks one while the other's stream uploads, works and downloads.
 *
 * A slot holds its staged arrays in the order read, written, overwritten. So one copy uploads all that go up,
 * and one downloads all that come down, however many there are. Direct arrays follow, on the device alone. */
#include "transfer/staging.h"

#include <isthmus/instruments.h>

#include "base/checked.h"
#include "base/threads.h"
#include "device/raw.h"
#include "transfer/schedule.h"
#include "transfer/stream_cache.h"
#include "transfer/strided.h"

#include <stdlib.h>

enum {
    PART_ALIGNMENT = 256,
    /* Bytes that a chunk moves in its busier direction. Less would not repay a thread and its calls. */
    LEAST_CHUNK_BYTES = 512 << 10,
    MOST_UNTAPERED_BYTES = 3 << 20, /* a job with more for each slot ends in smaller chunks */
    LAST_CHUNK_BYTES = 768 << 10,
    MOST_BYTES_IN_FLIGHT = 256 << 20 /* unless one item is larger */
};

typedef struct manner {
    uint32_t most_threads;
    size_t slots_per_thread, most_chunk_bytes;
} manner;

/* More threads find no bandwidth left in host memory, and larger chunks would only delay the first upload. */
static const manner packing = {16, 2, 3 << 20};

/* Where the host packs nothing, the bus rests only between copies, so they are long. The slots let an upload,
 * a kernel and a download overlap. */
static const manner queueing = {1, 3, 16 << 20};

/* Where each array that travels lies in a slot. */
typedef struct layout {
    size_t offsets[IST_PIPELINE_MAX_ARRAYS];
    size_t upload_end, download_start; /* uploads start at 0, and downloads end at `pinned_bytes` */
    size_t pinned_bytes, device_bytes;
} layout;

typedef struct slot {
    ist_stream *stream;
    char *pinned, *device;
    bool busy;        /* the stream may have work */
    isti_range range; /* the chunk in flight, if its count is not 0 */
    layout parts;
} slot;

typedef struct staging {
    const isti_job *job;
    ist_resource *pinned_memory, *device_memory;
    manner way;
    uint64_t done;

    /* These belong to one round. */
    isti_schedule *schedule;
    layout capacity;
    slot *slots;
    size_t slots_per_thread;
} staging;

/* Places the arrays of one route and access after `*end`, and gives the offset of the first. */
static size_t place(const isti_job *job, isti_route route, ist_access access, size_t count, size_t *offsets,
                    size_t *end) {
    size_t first = isti_align_up(*end, PART_ALIGNMENT);
    for (size_t i = 0; i < job->array_count; i++)
        if (job->routes[i] == route && job->arrays[i].access == access) {
            offsets[i] = isti_align_up(*end, PART_ALIGNMENT);
            *end = offsets[i] + count * job->arrays[i].item_bytes;
        }
    return first;
}

static void lay_out(const isti_job *job, size_t count, layout *out) {
    size_t end = 0;
    place(job, ISTI_STAGED, IST_READ, count, out->offsets, &end);
    out->download_start = place(job, ISTI_STAGED, IST_WRITE, count, out->offsets, &end);
    out->upload_end = end;
    place(job, ISTI_STAGED, IST_OVERWRITE, count, out->offsets, &end);
    out->pinned_bytes = end;
    for (ist_access access = IST_READ; access <= IST_OVERWRITE; access++)
        place(job, ISTI_DIRECT, access, count, out->offsets, &end);
    out->device_bytes = end;
}

static ist_strided callers_part(const isti_job *job, const slot *s, size_t array) {
    return isti_strided_from(job->arrays[array].items, s->range.first);
}

static ist_strided packed_part(const isti_job *job, const slot *s, size_t array, char *memory) {
    return (ist_strided){memory + s->parts.offsets[array], (ptrdiff_t)job->arrays[array].item_bytes};
}

static ist_status upload(const isti_job *job, const slot *s) {
    for (size_t i = 0; i < job->array_count; i++) {
        const ist_pipeline_array *array = &job->arrays[i];
        if (job->routes[i] == ISTI_STAGED && isti_goes_up(array))
            isti_strided_copy(callers_part(job, s, i), s->range.count, array->item_bytes,
                              packed_part(job, s, i, s->pinned));
        else if (job->routes[i] == ISTI_DIRECT && isti_goes_up(array))
            IST_TRY(isti_raw_copy(callers_part(job, s, i).data, s->range.count * array->item_bytes, s->stream,
                                  s->device + s->parts.offsets[i]));
    }
    return s->parts.upload_end ? isti_raw_copy(s->pinned, s->parts.upload_end, s->stream, s->device) : IST_OK;
}

static ist_status queue_work(const isti_job *job, const slot *s) {
    ist_strided parts[IST_PIPELINE_MAX_ARRAYS];
    for (size_t i = 0; i < job->array_count; i++)
        parts[i] =
            job->routes[i] == ISTI_IN_PLACE ? callers_part(job, s, i) : packed_part(job, s, i, s->device);
    return job->work(job->context, &(ist_chunk){s->range.first, s->range.count, s->stream, parts});
}

static ist_status download(const isti_job *job, const slot *s) {
    for (size_t i = 0; i < job->array_count; i++)
        if (job->routes[i] == ISTI_DIRECT && isti_comes_down(&job->arrays[i]))
            IST_TRY(isti_raw_copy(s->device + s->parts.offsets[i], s->range.count * job->arrays[i].item_bytes,
                                  s->stream, callers_part(job, s, i).data));
    size_t start = s->parts.download_start;
    if (start >= s->parts.pinned_bytes)
        return IST_OK;
    return isti_raw_copy(s->device + start, s->parts.pinned_bytes - start, s->stream, s->pinned + start);
}

static void start_chunk(const staging *run, slot *s, isti_range range) {
    s->range = range;
    s->busy = true;
    lay_out(run->job, range.count, &s->parts);
    bool queued = isti_schedule_require(run->schedule, upload(run->job, s)) &&
                  isti_schedule_accept(run->schedule, range, queue_work(run->job, s)) &&
                  isti_schedule_require(run->schedule, download(run->job, s));
    if (!queued)
        s->range.count = 0;
}

/* Leaves the slot idle and empty. */
static void finish_chunk(const staging *run, slot *s) {
    const isti_job *job = run->job;
    if (s->busy && isti_schedule_require(run->schedule, ist_stream_wait(s->stream)) && s->range.count) {
        for (size_t i = 0; i < job->array_count; i++)
            if (job->routes[i] == ISTI_STAGED && isti_comes_down(&job->arrays[i]))
                isti_strided_copy(packed_part(job, s, i, s->pinned), s->range.count,
                                  job->arrays[i].item_bytes, callers_part(job, s, i));
        isti_schedule_finish(run->schedule, s->range);
    }
    s->busy = false;
    s->range.count = 0;
}

static void work_through_chunks(void *context, uint32_t worker) {
    const staging *run = context;
    size_t slot_count = run->slots_per_thread;
    slot *slots = run->slots + worker * slot_count;
    size_t turn = 0;
    for (isti_range range; isti_schedule_claim(run->schedule, worker, &range);) {
        start_chunk(run, &slots[turn], range);
        turn = (turn + 1) % slot_count;
        if (slots[turn].range.count)
            finish_chunk(run, &slots[turn]);
    }
    for (size_t i = 0; i < slot_count; i++)
        finish_chunk(run, &slots[(turn + i) % slot_count]);
}

static ist_status open_slot(const staging *run, slot *s) {
    IST_TRY(isti_stream_cache_take(run->job->device, &s->stream));
    s->busy = true; /* the pool may make the stream wait for the memory's last user */
    void *memory = NULL;
    IST_TRY(ist_allocate(run->device_memory, run->capacity.device_bytes, PART_ALIGNMENT, s->stream, &memory));
    s->device = memory;
    IST_TRY(ist_allocate(run->pinned_memory, run->capacity.pinned_bytes, PART_ALIGNMENT, s->stream, &memory));
    s->pinned = memory;
    return IST_OK;
}

/* Freed as idle, the memory is a hit for whichever stream asks next. */
static void close_slot(const staging *run, slot *s) {
    if (!s->stream)
        return;
    finish_chunk(run, s);
    ist_stream *idle = ist_stream_default(ist_device_cpu());
    ist_deallocate(run->pinned_memory, s->pinned, run->capacity.pinned_bytes, idle);
    ist_deallocate(run->device_memory, s->device, run->capacity.device_bytes, idle);
    isti_stream_cache_give_back(s->stream);
}

/* All slots are opened before any work starts, so that a run asks the pools for the same blocks every time.
 */
static ist_status open_slots(staging *run, size_t slot_count) {
    /* Otherwise the smaller slots would be cut from the larger ones' segments, and keep them from others. */
    if (run->schedule->was_short)
        isti_schedule_require(run->schedule, ist_resource_trim(run->device_memory, 0));
    run->slots = isti_new(slot_count, sizeof(slot), "a pipeline's slots");
    if (!run->slots)
        return IST_OUT_OF_MEMORY;
    for (size_t i = 0; i < slot_count; i++)
        IST_TRY(open_slot(run, &run->slots[i]));
    return IST_OK;
}

static void run_round(void *context, isti_schedule *schedule) {
    staging *run = context;
    isti_plan plan = schedule->plan;
    bool one_chunk_each = isti_divide_up(schedule->waiting_items, plan.chunk_items) <= plan.threads;
    bool last_resort = schedule->was_short && plan.chunk_items == 1;
    run->schedule = schedule;
    run->slots_per_thread = one_chunk_each || last_resort ? 1 : run->way.slots_per_thread;
    lay_out(run->job, plan.chunk_items, &run->capacity);
    size_t slot_count = plan.threads * run->slots_per_thread;
    ist_label outer = ist_label_suggest("pipeline slots");
    ist_status status = open_slots(run, slot_count);
    ist_label_set(outer.text);
    if (isti_schedule_accept(schedule, (isti_range){0, 0}, status))
        isti_run_workers(plan.threads, work_through_chunks, run);
    for (size_t i = slot_count; run->slots && i-- > 0;)
        close_slot(run, &run->slots[i]);
    free(run->slots);
    run->done = schedule->done;
}

static manner choose_manner(const isti_job *job) {
    for (size_t i = 0; i < job->array_count; i++)
        if (job->routes[i] == ISTI_STAGED)
            return packing;
    return queueing;
}

static isti_plan plan_staging(const isti_job *job, manner way) {
    size_t bytes_up = 0, bytes_down = 0;
    for (size_t i = 0; i < job->array_count; i++) {
        if (job->routes[i] == ISTI_IN_PLACE)
            continue;
        bytes_up += isti_goes_up(&job->arrays[i]) ? job->arrays[i].item_bytes : 0;
        bytes_down += isti_comes_down(&job->arrays[i]) ? job->arrays[i].item_bytes : 0;
    }
    size_t item_bytes = isti_max(isti_max(bytes_up, bytes_down), 1);
    uint64_t threads = isti_min(isti_thread_count(job->options.threads), way.most_threads);
    uint64_t items = isti_divide_up(job->count, threads * way.slots_per_thread);
    items = isti_max(items, LEAST_CHUNK_BYTES / item_bytes);
    bool tapers = items > MOST_UNTAPERED_BYTES / item_bytes;
    items = isti_max(isti_min(items, way.most_chunk_bytes / item_bytes), 1);
    threads =
        isti_min(threads, isti_max(MOST_BYTES_IN_FLIGHT / (way.slots_per_thread * items * item_bytes), 1));
    return (isti_plan){(uint32_t)threads, items, tapers ? isti_max(LAST_CHUNK_BYTES / item_bytes, 1) : 0};
}

ist_status isti_run_staged(const isti_job *job, uint64_t *done) {
    staging run = {.job = job, .way = choose_manner(job)};
    ist_status status = ist_resource_default((ist_space){job->device, IST_MEMORY_DEVICE}, &run.device_memory);
    if (status == IST_OK)
        status = ist_resource_default((ist_space){job->device, IST_MEMORY_PINNED}, &run.pinned_memory);
    if (status == IST_OK)
        status = isti_schedule_run(job->count, plan_staging(job, run.way), &job->options, run_round, &run);
    ist_resource_release(run.pinned_memory);
    ist_resource_release(run.device_memory);
    *done = run.done;
    return status;
}
