/* isthmus demo */
#include "demo_scene.h"
#include "device_option.h"

#include "base/checked.h"
#include "base/clock.h"
#include "base/settings.h"
#include "base/threads.h"

#include <isthmus/geometry.h>
#include <isthmus/isthmus.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_SEGMENTS 1000000000

static const cli_option segments_option = {"segments", 0, "N", "how many; the default is 10000000"};

typedef struct demo {
    ist_mesh *terrain;
    ist_intersect_options options;
    uint64_t count;
    cli_demo_segment *segments;
    int32_t *expected;
    int32_t *found;
} demo;

/* Unless the user named a device, a GPU that cannot run kernels gives way to the CPU. */
static ist_status choose_device(ist_device **device) {
    if (*device || isti_preset_device())
        return *device ? IST_OK : ist_device_get(NULL, device);
    IST_TRY(ist_device_get(NULL, device));
    /* With no GPU at all, the most usual kind gives the reason. */
    if ((*device == ist_device_cpu() && ist_device_get("cuda", device) != IST_OK) ||
        ist_device_probe(*device) != IST_OK) {
        printf("No GPU:    %s\n", ist_last_error());
        *device = ist_device_cpu();
    }
    return IST_OK;
}

static void aim_segments(void *context, uint64_t begin, uint64_t end) {
    const demo *show = context;
    for (uint64_t i = begin; i < end; i++)
        show->expected[i] = cli_demo_aim(show->terrain, i, &show->segments[i]);
}

static ist_status check_answers(const demo *show) {
    for (uint64_t i = 0; i < show->count; i++)
        if (show->found[i] != show->expected[i])
            return ist_fail(IST_DEVICE_ERROR, "segment %" PRIu64 " gave triangle %d, but the answer is %d", i,
                            show->found[i], show->expected[i]);
    return IST_OK;
}

/* A GPU's first run also fills its pools, so the second is the one timed. */
static ist_status time_query(const demo *show, const cli_demo_segment *segments, int32_t *triangles,
                             const char *where) {
    const char *rows = (const char *)segments;
    ist_triples starts = {rows, IST_FLOAT32, show->count, sizeof *segments};
    ist_triples ends = {rows + offsetof(cli_demo_segment, end), IST_FLOAT32, show->count, sizeof *segments};
    ist_intersect_outputs outputs = {.triangle = {triangles}};
    size_t bytes = show->count * sizeof *triangles;
    double seconds = 0;
    for (int runs = show->options.device == ist_device_cpu() ? 1 : 2; runs > 0; runs--) {
        IST_TRY(ist_fill(0x7f, bytes, NULL, triangles));
        double start = isti_seconds();
        IST_TRY(ist_mesh_intersect(show->terrain, starts, ends, &show->options, &outputs, NULL));
        seconds = isti_seconds() - start;
    }
    if (triangles != show->found)
        IST_TRY(ist_copy(triangles, bytes, NULL, show->found));
    IST_TRY(check_answers(show));
    printf("Rate:      %.1f million segments a second (%.2f ms), in %s memory\n",
           1e-6 * (double)show->count / seconds, 1e3 * seconds, where);
    return IST_OK;
}

static ist_status time_in_device_memory(const demo *show) {
    size_t segment_bytes = show->count * sizeof *show->segments;
    size_t bytes = segment_bytes + show->count * sizeof *show->found;
    ist_resource *resource = NULL;
    void *block = NULL;
    IST_TRY(ist_resource_default((ist_space){show->options.device, IST_MEMORY_DEVICE}, &resource));
    ist_status status = ist_allocate(resource, bytes, 0, NULL, &block);
    if (status == IST_OK)
        status = ist_copy(show->segments, segment_bytes, NULL, block);
    if (status == IST_OK)
        status = time_query(show, block, (int32_t *)((char *)block + segment_bytes), "device");
    ist_deallocate(resource, block, bytes, NULL);
    ist_resource_release(resource);
    /* Segments that do not fit on the device have already streamed through it. */
    return status == IST_OUT_OF_MEMORY ? IST_OK : status;
}

static ist_status show_demo(demo *show) {
    enum {
        SEGMENTS_PER_TASK = 1 << 16
    };
    ist_device_info info;
    IST_TRY(choose_device(&show->options.device));
    ist_device *device = show->options.device;
    IST_TRY(ist_device_describe(device, &info));
    printf("Device:    %s (%s)\n", ist_device_name(device), info.model);
    IST_TRY(cli_demo_terrain(&show->terrain));
    IST_TRY(ist_mesh_prepare(show->terrain, device,
                             &(ist_mesh_prepare_options){.threads = show->options.threads}));
    printf("Terrain:   %" PRIu64 " triangles\n", ist_mesh_triangle_count(show->terrain));
    show->segments = isti_new(show->count, sizeof *show->segments, "the segments");
    show->expected = isti_new(show->count, sizeof *show->expected, "the known answers");
    show->found = isti_new(show->count, sizeof *show->found, "the answers");
    if (!show->segments || !show->expected || !show->found)
        return IST_OUT_OF_MEMORY;
    isti_parallel_for(show->count, SEGMENTS_PER_TASK, show->options.threads, aim_segments, show);
    printf("Segments:  %" PRIu64 "\n", show->count);
    fflush(stdout);
    IST_TRY(time_query(show, show->segments, show->found, "host"));
    if (device != ist_device_cpu())
        IST_TRY(time_in_device_memory(show));
    uint64_t hits = 0;
    for (uint64_t i = 0; i < show->count; i++)
        hits += show->found[i] >= 0;
    printf("Contacts:  %" PRIu64 ", and every answer is the known one\n", hits);
    return IST_OK;
}

static ist_status run(const cli_arguments *arguments) {
    demo show = {.count = 10000000};
    IST_TRY(cli_count(arguments, &segments_option, 1, MOST_SEGMENTS, &show.count));
    IST_TRY(cli_threads(arguments, &show.options.threads));
    IST_TRY(cli_device(arguments, &show.options.device));
    ist_status status = show_demo(&show);
    ist_mesh_release(show.terrain);
    free(show.segments);
    free(show.expected);
    free(show.found);
    return status;
}

const cli_command cli_demo = {
    .name = "demo",
    .summary = "Answer segments against a terrain, check the answers and print the rate",
    .options = {&segments_option, &cli_device_option, &cli_threads_option},
    .run = run,
};
