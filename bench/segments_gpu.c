/* Times every mode on a GPU, with the arrays in device, pinned and pageable memory, and checks each answer
 * against the CPU's. Each workload is also timed in float64 map coordinates, and in very small queries. */
#include "workload.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ON_DEVICE,
    PINNED,
    PAGEABLE,
    PLACES
};
enum {
    RUNS = 15
};

typedef struct timings {
    double milliseconds[PLACES][MODES];
    double upload; /* of the pinned segments alone */
} timings;

/* A workload's segments, and room for its answers, in one kind of memory. */
typedef struct placed_workload {
    workload load;
    ist_resource *resource;
    void *block, *results;
    size_t point_bytes, bytes;
} placed_workload;

static placed_workload place_workload(const workload *load, ist_space space) {
    placed_workload placed = {*load,
                              .point_bytes = load->starts.count * 3 * ist_scalar_bytes(load->starts.type)};
    placed.bytes = 2 * placed.point_bytes + load->starts.count * ANSWER_BYTES;
    require(ist_upstream_create(space, NULL, &placed.resource));
    require(ist_allocate(placed.resource, placed.bytes, 0, NULL, &placed.block));
    char *ends = (char *)placed.block + placed.point_bytes;
    require(ist_copy(load->starts.data, placed.point_bytes, NULL, placed.block));
    require(ist_copy(load->ends.data, placed.point_bytes, NULL, ends));
    placed.load.starts.data = placed.block;
    placed.load.ends.data = ends;
    placed.results = ends + placed.point_bytes;
    return placed;
}

static void release_placed(placed_workload *placed) {
    ist_deallocate(placed->resource, placed->block, placed->bytes, NULL);
    ist_resource_release(placed->resource);
}

static double time_upload(const placed_workload *pinned, ist_device *device) {
    ist_resource *resource = NULL;
    void *copy = NULL;
    require(ist_upstream_create((ist_space){device, IST_MEMORY_DEVICE}, NULL, &resource));
    require(ist_allocate(resource, 2 * pinned->point_bytes, 0, NULL, &copy));
    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        double start = isti_seconds();
        require(ist_copy(pinned->block, 2 * pinned->point_bytes, NULL, copy));
        require(ist_stream_wait(ist_stream_default(device)));
        best = fmin(best, isti_seconds() - start);
    }
    ist_deallocate(resource, copy, 2 * pinned->point_bytes, NULL);
    ist_resource_release(resource);
    return 1e3 * best;
}

static void time_modes(const placed_workload *placed, ist_device *device, const void *expected,
                       double *milliseconds) {
    const workload *load = &placed->load;
    for (int k = 0; k < MODES; k++) {
        ist_intersect_options options = {.mode = modes[k], .device = device};
        double best = INFINITY;
        for (int run = 0; run < RUNS; run++)
            best = fmin(best, time_query(load, options, answers_in(placed->results, load->starts.count)));
        milliseconds[modes[k]] = 1e3 * best;
        printf("  %s %7.3f ms", mode_name(modes[k]), 1e3 * best);
    }
    size_t answer_bytes = load->starts.count * ANSWER_BYTES;
    void *found = touched_memory(answer_bytes);
    require(ist_copy(placed->results, answer_bytes, NULL, found));
    if (memcmp(found, expected, answer_bytes) != 0)
        require(ist_fail(IST_DEVICE_ERROR, "%s: the GPU's answers differ from the CPU's", load->name));
    free(found);
}

static void time_latencies(const placed_workload *placed, ist_device *device) {
    const uint64_t few = 1000;
    ist_intersect_options options = {.mode = IST_INTERSECT_FIRST, .device = device};
    printf("  first of 1 and 1,000: %.0f and %.0f us\n",
           1e6 * time_small_queries(&placed->load, 1, options, answers_in(placed->results, few)),
           1e6 * time_small_queries(&placed->load, few, options, answers_in(placed->results, few)));
}

/* To be released with free(). */
static void *answer_on_cpu(const workload *load) {
    void *block = touched_memory(load->starts.count * ANSWER_BYTES);
    answers expected = answers_in(block, load->starts.count);
    for (int k = 0; k < MODES; k++)
        time_query(load, (ist_intersect_options){.mode = modes[k], .device = ist_device_cpu()}, expected);
    uint64_t hits = 0;
    int64_t contacts = 0;
    for (uint64_t i = 0; i < load->starts.count; i++) {
        hits += expected.hit[i];
        contacts += expected.count[i];
    }
    printf("\n%s, %s: %" PRIu64 " of %" PRIu64 " segments have a contact, and there are %" PRId64 " in all\n",
           load->name, load->starts.type == IST_FLOAT32 ? "float32" : "float64 in map coordinates", hits,
           load->starts.count, contacts);
    return block;
}

static void time_radix_tree(placed_workload placed, ist_device *device, const void *expected) {
    workload *load = &placed.load;
    ist_mesh_options options = {.builder = IST_TREE_BUILDER_RADIX};
    require(ist_mesh_create(load->vertices, load->triangles, &options, &load->mesh));
    double milliseconds[MODES];
    printf("  %-8s", "radix");
    time_modes(&placed, device, expected, milliseconds);
    printf("  on the device, with the tree that it builds\n");
    ist_mesh_release(load->mesh);
}

static timings time_places(const workload *load, ist_device *device) {
    static const char *const names[PLACES] = {"device", "pinned", "pageable"};
    const ist_space spaces[PLACES] = {
        {device, IST_MEMORY_DEVICE}, {device, IST_MEMORY_PINNED}, {ist_device_cpu(), IST_MEMORY_HOST}};
    void *expected = answer_on_cpu(load);
    require(ist_mesh_prepare(load->mesh, device, NULL));
    timings times = {0};
    for (int place = 0; place < PLACES; place++) {
        placed_workload placed = place_workload(load, spaces[place]);
        printf("  %-8s", names[place]);
        time_modes(&placed, device, expected, times.milliseconds[place]);
        if (place == PINNED) {
            times.upload = time_upload(&placed, device);
            printf("  the upload alone %.3f ms\n", times.upload);
        } else {
            time_latencies(&placed, device);
        }
        if (place == ON_DEVICE)
            time_radix_tree(placed, device, expected);
        release_placed(&placed);
    }
    free(expected);
    return times;
}

/* Gives the times in float32. */
static timings time_workload(const char *folder, const char *name, ist_device *device) {
    workload load = read_workload(folder, name), moved = in_map_coordinates(&load);
    timings times = time_places(&load, device);
    time_places(&moved, device);
    release_workload(&moved);
    release_workload(&load);
    return times;
}

/* The limits are in the order of `modes`. */
static bool report_modes(const char *name, const timings *times, const double limits[MODES]) {
    bool met = true;
    for (int k = 0; k < MODES; k++) {
        char what[64];
        snprintf(what, sizeof what, "%s %s, on the device", name, mode_name(modes[k]));
        met &= report_target(what, times->milliseconds[ON_DEVICE][modes[k]], true, limits[k]);
    }
    return met;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s WORKLOADS_FOLDER\n", argv[0]);
        return 2;
    }
    ist_device *device = NULL;
    ist_device_info info;
    require(ist_device_get("cuda", &device));
    require(ist_device_describe(device, &info));
    printf("%s, best of %d whole calls; every answer is compared with the CPU's\n", info.model, RUNS);
    timings terrain = time_workload(argv[1], "terrain", device);
    timings bunny = time_workload(argv[1], "bunny", device);
    timings vertices = time_workload(argv[1], "vertices", device);

    printf("\nTargets in ms or as ratios, which hold for an H100 or H200:\n");
    bool met = report_modes("terrain", &terrain, (double[MODES]){0.75, 0.75, 0.75});
    met &= report_modes("bunny", &bunny, (double[MODES]){3.0, 3.5, 9.5});
    met &= report_target("vertices count, over the terrain's",
                         vertices.milliseconds[ON_DEVICE][IST_INTERSECT_COUNT] /
                             terrain.milliseconds[ON_DEVICE][IST_INTERSECT_COUNT],
                         true, 20);
    met &= report_target("terrain any, pinned, over the upload alone",
                         terrain.milliseconds[PINNED][IST_INTERSECT_ANY] / terrain.upload, true, 1.25);
    met &=
        report_target("terrain any, pageable", terrain.milliseconds[PAGEABLE][IST_INTERSECT_ANY], true, 11);
    bool targets_apply = targets_apply_to(info.model);
    return targets_apply && !met;
}
