/* Times a GPU's own tree builder and its refit, from arrays in its memory to a mesh that is ready for
 * queries, and compares the cost of its trees with that of the host's. */
#include "workload.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SMALL_RUNS = 101,
    LARGE_RUNS = 11,
    MOST_SMALL_TRIANGLES = 1000000 /* the trees of larger meshes take too long to read back and check */
};

static ist_device *device;

static ist_vector *upload_rows(ist_triples *rows) {
    ist_vector *words = NULL;
    require(ist_vector_upload(device, IST_TYPE(uint32_t), rows->data, 3 * rows->count, NULL, &words));
    rows->data = ist_vector_data(words);
    return words;
}

/* Refits `source`, unless that is null. */
static ist_mesh *prepared_mesh(const workload *load, ist_tree_builder builder, ist_mesh *source) {
    ist_mesh *mesh = NULL;
    require(source ? ist_mesh_create_refitted(source, load->vertices, NULL, &mesh)
                   : ist_mesh_create(load->vertices, load->triangles, &(ist_mesh_options){.builder = builder},
                                     &mesh));
    require(ist_mesh_prepare(mesh, device, NULL));
    return mesh;
}

static double median_milliseconds(const workload *load, ist_mesh *source) {
    double seconds[SMALL_RUNS];
    size_t runs = load->triangles.count <= MOST_SMALL_TRIANGLES ? SMALL_RUNS : LARGE_RUNS;
    for (size_t run = 0; run < runs; run++) {
        double start = isti_seconds();
        ist_mesh *mesh = prepared_mesh(load, IST_TREE_BUILDER_RADIX, source);
        seconds[run] = isti_seconds() - start;
        ist_mesh_release(mesh);
    }
    return 1e3 * sort_to_median(seconds, runs);
}

static double checked_cost(const workload *load, ist_tree_builder builder) {
    ist_mesh *mesh = prepared_mesh(load, builder, NULL);
    ist_mesh_tree *tree = NULL;
    ist_mesh_tree_info info;
    require(ist_mesh_tree_read(mesh, device, NULL, &tree));
    require(ist_mesh_tree_check(tree));
    require(ist_mesh_tree_describe(tree, &info));
    ist_mesh_tree_release(tree);
    ist_mesh_release(mesh);
    return info.sah_cost;
}

/* Prints a row, releases the workload, and returns the milliseconds of a build. */
static double time_workload(workload load) {
    workload placed = load;
    ist_vector *vertices = upload_rows(&placed.vertices), *triangles = upload_rows(&placed.triangles);
    ist_mesh *source = prepared_mesh(&placed, IST_TREE_BUILDER_RADIX, NULL);
    double build = median_milliseconds(&placed, NULL), refit = median_milliseconds(&placed, source);
    printf("%-15s %10" PRIu64 " %9.3f %9.3f", load.name, load.triangles.count, build, refit);
    if (load.triangles.count <= MOST_SMALL_TRIANGLES)
        printf(" %11.2f %9.2f", checked_cost(&placed, IST_TREE_BUILDER_RADIX),
               checked_cost(&load, IST_TREE_BUILDER_SAH));
    printf("\n");
    ist_mesh_release(source);
    ist_vector_release(vertices);
    ist_vector_release(triangles);
    release_workload(&load);
    return build;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s WORKLOADS_FOLDER\n", argv[0]);
        return 2;
    }
    ist_device_info info;
    require(ist_device_get("cuda", &device));
    require(ist_device_describe(device, &info));
    printf("%s, medians of whole calls that create a mesh and prepare it\n", info.model);
    printf("%-15s %10s %9s %9s %11s %9s\n", "mesh", "triangles", "build ms", "refit ms", "radix cost",
           "SAH cost");
    double terrain = time_workload(read_workload(argv[1], "terrain"));
    time_workload(read_workload(argv[1], "bunny"));
    time_workload(make_terrain(1000000, false));
    time_workload(make_terrain(1000000, true));
    double ordered = time_workload(make_terrain(10000000, false));
    double shuffled = time_workload(make_terrain(10000000, true));

    printf("\nTargets in ms, which hold for an H100 or H200:\n");
    bool met = report_target("build of the terrain", terrain, true, 0.6);
    met &= report_target("build of 10 million triangles", ordered, true, 30);
    met &= report_target("build of 10 million shuffled triangles", shuffled, true, 30);
    return targets_apply_to(info.model) && !met;
}
