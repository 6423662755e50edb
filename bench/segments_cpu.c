/* Times `any`, `first` and a build on the CPU, taking turns with Embree, on one thread and on all. */
#include "embree.h"

#include "base/checked.h"
#include "base/clock.h"
#include "base/threads.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    RUNS = 6, /* Embree's queries alternate between its two trees */
    SHARED_MODES = 2,
    SEGMENTS_FOR_ONE_THREAD = 1000000,
    BUILT_TRIANGLES = 1000000
};

typedef struct contest {
    workload load, on_map;
    embree_scene *scene;
    answers ours, theirs;
} contest;

static workload first_segments(workload load, uint64_t count) {
    load.starts.count = load.ends.count = isti_min(count, load.starts.count);
    return load;
}

/* Returns the ratio of our rate to Embree's. */
static double compare_query(const contest *field, ist_intersect_options options, uint64_t segments) {
    workload load = first_segments(field->load, segments), on_map = first_segments(field->on_map, segments);
    double ours = INFINITY, ours_on_map = INFINITY, theirs = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        ours_on_map = fmin(ours_on_map, time_query(&on_map, options, field->ours));
        ours = fmin(ours, time_query(&load, options, field->ours));
        theirs = fmin(theirs, embree_time_query(field->scene, run % 2, &load, options, field->theirs));
    }
    printf("  %-5s %8u %9" PRIu64 " %10.1f %10.1f %14.2f %11.1f %13.2f\n", mode_name(options.mode),
           options.threads, load.starts.count, 1e3 * ours, 1e3 * theirs, theirs / ours, 1e3 * ours_on_map,
           ours_on_map / ours);
    return theirs / ours;
}

static double compare_queries(const contest *field) {
    printf("  %-5s %8s %9s %10s %10s %14s %11s %13s\n", "mode", "threads", "segments", "isthmus ms",
           "Embree ms", "times its rate", "float64 ms", "times float32");
    double least = INFINITY;
    for (int k = 0; k < SHARED_MODES; k++) {
        ist_intersect_options options = {modes[k], 1, ist_device_cpu()};
        least = fmin(least, compare_query(field, options, SEGMENTS_FOR_ONE_THREAD));
        options.threads = isti_thread_count(0);
        least = fmin(least, compare_query(field, options, field->load.starts.count));
    }
    return least;
}

static void report_differences(const contest *field) {
    uint64_t hits = 0, other_hit = 0, other_triangle = 0;
    for (uint64_t i = 0; i < field->load.starts.count; i++) {
        hits += field->ours.hit[i];
        other_hit += field->ours.hit[i] != field->theirs.hit[i];
        other_triangle += field->ours.triangle[i] != field->theirs.triangle[i];
    }
    printf("  %" PRIu64 " have a contact; Embree differs on %" PRIu64 " in any, and on %" PRIu64
           " in first\n",
           hits, other_hit, other_triangle);
}

static void report_latencies(const contest *field) {
    for (int k = 0; k < SHARED_MODES; k++) {
        ist_intersect_options options = {modes[k], 0, ist_device_cpu()};
        printf("  %-5s  median call: %.1f us for 1 segment, %.1f us for 1,000\n", mode_name(modes[k]),
               1e6 * time_small_queries(&field->load, 1, options, field->ours),
               1e6 * time_small_queries(&field->load, 1000, options, field->ours));
    }
}

static double compare_workload(const char *folder, const char *name) {
    contest field = {read_workload(folder, name)};
    field.on_map = in_map_coordinates(&field.load);
    field.scene = embree_build(&field.load);
    require(ist_mesh_prepare(field.load.mesh, ist_device_cpu(), NULL));
    require(ist_mesh_prepare(field.on_map.mesh, ist_device_cpu(), NULL));
    uint64_t count = field.load.starts.count;
    void *our_block = touched_memory(count * ANSWER_BYTES);
    void *their_block = touched_memory(count * ANSWER_BYTES);
    field.ours = answers_in(our_block, count);
    field.theirs = answers_in(their_block, count);
    printf("\n%s, %" PRIu64 " triangles; float64 is in map coordinates\n", name, field.load.triangles.count);
    double least = compare_queries(&field);
    report_differences(&field);
    report_latencies(&field);
    free(our_block);
    free(their_block);
    embree_release(field.scene);
    release_workload(&field.on_map);
    release_workload(&field.load);
    return least;
}

/* From the caller's arrays to a mesh that is ready for queries. */
static double time_build(const workload *load, uint32_t threads) {
    ist_mesh *mesh = NULL;
    double start = isti_seconds();
    require(ist_mesh_create(load->vertices, load->triangles, &(ist_mesh_options){.threads = threads}, &mesh));
    require(ist_mesh_prepare(mesh, ist_device_cpu(), &(ist_mesh_prepare_options){.threads = threads}));
    double seconds = isti_seconds() - start;
    ist_mesh_release(mesh);
    return seconds;
}

/* Returns the ratio of our time to Embree's. */
static double compare_build(const workload *load, uint32_t threads) {
    embree_builder *builder = embree_builder_create(threads);
    double ours = INFINITY, theirs = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        ours = fmin(ours, time_build(load, threads));
        theirs = fmin(theirs, embree_time_build(builder, load));
    }
    embree_builder_release(builder);
    printf("  %-14s %8u %9" PRIu64 " %10.1f %10.1f %14.2f\n", load->name, threads, load->triangles.count,
           1e3 * ours, 1e3 * theirs, ours / theirs);
    return ours / theirs;
}

static double compare_builds(void) {
    printf("\nbuilds, beside Embree's medium quality\n  %-14s %8s %9s %10s %10s %14s\n", "mesh", "threads",
           "triangles", "isthmus ms", "Embree ms", "times its time");
    double most = 0;
    for (int is_shuffled = 0; is_shuffled < 2; is_shuffled++) {
        workload load = make_terrain(BUILT_TRIANGLES, is_shuffled);
        most = fmax(most, compare_build(&load, 1));
        most = fmax(most, compare_build(&load, isti_thread_count(0)));
        release_workload(&load);
    }
    return most;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s WORKLOADS_FOLDER\n", argv[0]);
        return 2;
    }
    ist_device_info info;
    require(ist_device_describe(ist_device_cpu(), &info));
    printf("%s, beside Embree %s in robust mode, best of %d\n", info.model, embree_version(), RUNS);
    double most_time = compare_builds();
    double least_rate = compare_workload(argv[1], "terrain");
    least_rate = fmin(least_rate, compare_workload(argv[1], "bunny"));
    printf("\n");
    bool builds_fast = report_target("the most ratio to Embree's time to build", most_time, true, 2);
    bool answers_fast = report_target("the least ratio to Embree's rate", least_rate, false, 1);
    return !(builds_fast && answers_fast);
}
