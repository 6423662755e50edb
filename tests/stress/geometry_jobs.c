/* Jobs with meshes and voxels, in the scene of geometry/scene.h. */
#include "base/checked.h"
#include "worker.h"

#include <math.h>

enum {
    MODES = 4,
    LAYERS = 4 /* of voxels */
};

/* The scene's segments, and room for an answer to each, in one kind of memory. */
typedef struct batch {
    ist_resource *resource;
    ist_scalar type;
    size_t count, row_bytes;
    void *rows, *answers;
    ist_triples starts, ends;
} batch;

static batch open_batch(worker *w, ist_memory_kind kind, ist_scalar type, double scale) {
    batch b = {w->resources[kind], type, w->count, w->count * 6 * ist_scalar_bytes(type)};
    void *rows = create_segments(type, scale, b.count);
    DO(ist_allocate(b.resource, b.row_bytes, 0, w->stream, &b.rows));
    DO(ist_allocate(b.resource, b.count * sizeof(int64_t), 0, w->stream, &b.answers));
    DO(ist_copy(rows, b.row_bytes, w->stream, b.rows));
    free(rows);
    b.starts = half_of(b.rows, type, b.count, 0);
    b.ends = half_of(b.rows, type, b.count, 1);
    return b;
}

static void close_batch(worker *w, const batch *b) {
    ist_deallocate(b->resource, b->rows, b->row_bytes, w->stream);
    ist_deallocate(b->resource, b->answers, b->count * sizeof(int64_t), w->stream);
}

/* To be released with free(). */
static void *fetch_answers(worker *w, const batch *b, size_t item_bytes) {
    void *answers = zeroed(b->count * item_bytes);
    DO(ist_copy(b->answers, b->count * item_bytes, w->stream, answers));
    return answers;
}

static ist_part part_of(ist_triples rows) {
    const ist_type *item = rows.type == IST_FLOAT32 ? IST_TYPE(float) : IST_TYPE(double);
    return ist_strided_part(item, rows.data, rows.count, 3, rows.stride);
}

typedef struct fetched_rows {
    int64_t *offsets;
    void *items;
} fetched_rows;

/* It releases the vector. */
static fetched_rows fetch_rows(worker *w, ist_jagged *rows) {
    uint64_t count = ist_jagged_row_count(rows), items = ist_jagged_capacity(rows);
    const ist_type *item = ist_jagged_type(rows);
    fetched_rows fetched = {zeroed((count + 1) * sizeof(int64_t)), zeroed(items * item->bytes + 1)};
    DO(ist_jagged_read_offsets(rows, 0, count + 1, w->stream, fetched.offsets));
    DO(ist_jagged_read(rows, 0, items, w->stream, item, fetched.items));
    ist_jagged_release(rows);
    return fetched;
}

static void free_rows(fetched_rows rows) {
    free(rows.offsets);
    free(rows.items);
}

/* Queries */

static void check_all_contacts(worker *w, ist_mesh *mesh, const batch *b,
                               const ist_intersect_options *options) {
    ist_jagged *found = NULL;
    DO(ist_mesh_intersect_all(mesh, b->starts, b->ends, NULL, NULL, options, &found, NULL));
    fetched_rows rows = fetch_rows(w, found);
    const ist_contact *contacts = rows.items;
    for (size_t i = 0; i < b->count; i++) {
        CHECK_EQUAL(rows.offsets[i + 1] - rows.offsets[i], expected_count(i));
        for (int64_t k = 0; k < expected_count(i); k++) {
            CHECK_EQUAL(contacts[rows.offsets[i] + k].triangle, 2 * k + expected_triangle(i));
            CHECK(fabs(contacts[rows.offsets[i] + k].t - (double)(k + 1) * expected_t(i)) < 1e-9);
        }
    }
    free_rows(rows);
}

static void check_query(worker *w, ist_mesh *mesh, const batch *b, ist_intersect_options options) {
    options.stream = w->stream;
    if (options.mode == IST_INTERSECT_ALL) {
        check_all_contacts(w, mesh, b, &options);
        return;
    }
    bool is_first = options.mode == IST_INTERSECT_FIRST, is_any = options.mode == IST_INTERSECT_ANY;
    ist_intersect_outputs outputs = {0};
    (is_first ? &outputs.triangle : is_any ? &outputs.hit : &outputs.count)->data = b->answers;
    DO(ist_mesh_intersect(mesh, b->starts, b->ends, &options, &outputs, NULL));
    void *answers = fetch_answers(w, b, is_first ? sizeof(int32_t) : is_any ? 1 : sizeof(int64_t));
    for (size_t i = 0; i < b->count; i++)
        if (is_first)
            CHECK_EQUAL(((int32_t *)answers)[i], expected_triangle(i));
        else if (is_any)
            CHECK_EQUAL(((uint8_t *)answers)[i], expected_count(i) > 0);
        else
            CHECK_EQUAL(((int64_t *)answers)[i], expected_count(i));
    free(answers);
}

/* Each mode from pageable, device and pinned memory. */
static void query_the_shared_mesh(worker *w) {
    batch b = open_batch(w, w->variant / MODES, below(w, 2) ? IST_FLOAT32 : IST_FLOAT64, 1);
    check_query(w, w->shared->sheets, &b, (ist_intersect_options){w->variant % MODES});
    close_batch(w, &b);
}

static void share_a_query_with_the_cpu(worker *w) {
    ist_device_list devices = {is_on_cpu(w) ? 1 : 2, {w->device, ist_device_cpu()}};
    batch b = open_batch(w, IST_MEMORY_HOST, IST_FLOAT32, 1);
    ist_intersect_mode mode = w->variant ? IST_INTERSECT_ALL : IST_INTERSECT_COUNT;
    check_query(w, w->shared->sheets, &b, (ist_intersect_options){mode, .devices = &devices});
    close_batch(w, &b);
}

IST_RECORD(tally_row, (int64_t, count));

static void query_into_a_placed_array(worker *w) {
    batch b = open_batch(w, IST_MEMORY_HOST, IST_FLOAT32, 1);
    ist_array *results = NULL;
    ist_intersect_options options = {IST_INTERSECT_COUNT, .device = w->device};
    DO(ist_array_create(IST_TYPE(tally_row), b.count, NULL, w->stream, &results));
    DO(ist_mesh_intersect_parts(w->shared->sheets, part_of(b.starts), part_of(b.ends), &options, results,
                                NULL));
    tally_row *rows = b.answers;
    DO(ist_array_read(results, 0, b.count, w->stream, IST_TYPED(tally_row, rows)));
    for (size_t i = 0; i < b.count; i++)
        CHECK_EQUAL(rows[i].count, expected_count(i));
    ist_array_release(results);
    close_batch(w, &b);
}

/* Private meshes */

/* The sheets' vertices times `scale`, in the kind of memory that the variant's second bit chooses. */
static ist_vector *scaled_vertices(worker *w, double scale) {
    double scaled[4 * SHEETS * 3];
    const double *given = ist_mesh_vertices(w->shared->sheets).data;
    for (size_t k = 0; k < ISTI_LENGTH(scaled); k++)
        scaled[k] = scale * given[k];
    ist_vector *vertices = NULL;
    DO(ist_vector_create(IST_TYPE(double), w->resources[w->variant / 2], &vertices));
    DO(ist_vector_append(vertices, IST_TYPED(double, scaled), ISTI_LENGTH(scaled), w->stream));
    return vertices;
}

static ist_triples triples_in(const ist_vector *vertices) {
    return (ist_triples){ist_vector_data(vertices), IST_FLOAT64, ist_vector_count(vertices) / 3};
}

static void query_at_scale(worker *w, ist_mesh *mesh, double scale) {
    batch b = open_batch(w, (ist_memory_kind)below(w, 2), IST_FLOAT32, scale);
    check_query(w, mesh, &b, (ist_intersect_options){(ist_intersect_mode)below(w, MODES)});
    close_batch(w, &b);
}

static void build_and_refit(worker *w) {
    ist_mesh *mesh = NULL, *refitted = NULL;
    ist_mesh_tree *tree = NULL;
    ist_mesh_options options = {.stream = w->stream,
                                .builder = w->variant % 2 ? IST_TREE_BUILDER_RADIX : IST_TREE_BUILDER_SAH};
    ist_vector *vertices = scaled_vertices(w, 1);
    DO(ist_mesh_create(triples_in(vertices), ist_mesh_triangles(w->shared->sheets), &options, &mesh));
    ist_vector_release(vertices);
    query_at_scale(w, mesh, 1);
    vertices = scaled_vertices(w, 4);
    DO(ist_mesh_create_refitted(mesh, triples_in(vertices), &(ist_mesh_refit_options){w->stream}, &refitted));
    ist_vector_release(vertices);
    ist_mesh_release(mesh);
    DO(ist_mesh_prepare(refitted, w->device, NULL));
    query_at_scale(w, refitted, 4);
    DO(ist_mesh_tree_read(refitted, w->device, NULL, &tree));
    ist_mesh_release(refitted);
    CHECK_OK(ist_mesh_tree_check(tree));
    ist_mesh_tree_release(tree);
}

/* Solids */

/* The boxes are wider than the sheets, but the same segments pass beside them. */
static bool is_under_the_boxes(size_t segment) {
    return segment % 10 < 9;
}

static void locate_ends(worker *w) {
    batch b = open_batch(w, w->variant, IST_FLOAT64, 1);
    ist_intersect_options options = {.stream = w->stream};
    DO(ist_mesh_locate(w->shared->boxes, b.ends, &options, &(ist_locate_outputs){.where = {b.answers}},
                       NULL));
    uint8_t *where = fetch_answers(w, &b, 1);
    for (size_t i = 0; i < b.count; i++) {
        double z = is_under_the_boxes(i) ? height_of(i) : 0;
        CHECK_EQUAL(where[i], z >= 1 && z == floor(z) ? IST_ON_SURFACE : z == 1.5 ? IST_INSIDE : IST_OUTSIDE);
    }
    free(where);
    close_batch(w, &b);
}

/* Box k begins at 2k + 1, and a segment that ends there has no length in it. */
static int64_t boxes_entered(size_t segment) {
    return is_under_the_boxes(segment) ? (int64_t)ceil((height_of(segment) - 1) / 2) : 0;
}

static void find_intervals(worker *w) {
    batch b = open_batch(w, w->variant, IST_FLOAT32, 1);
    ist_jagged *found = NULL;
    ist_intersect_options options = {.stream = w->stream};
    DO(ist_mesh_intervals(w->shared->boxes, b.starts, b.ends, NULL, &options, &found, NULL));
    fetched_rows rows = fetch_rows(w, found);
    const ist_interval *intervals = rows.items;
    for (size_t i = 0; i < b.count; i++) {
        CHECK_EQUAL(rows.offsets[i + 1] - rows.offsets[i], boxes_entered(i));
        for (int64_t k = 0; k < boxes_entered(i); k++)
            CHECK_EQUAL(intervals[rows.offsets[i] + k].surface, k);
    }
    free_rows(rows);
    close_batch(w, &b);
}

static void drill(worker *w) {
    const ist_collar collar = {"down", {0.25, 0.5, SHEETS + 0.5}, SHEETS, 0, 90, true};
    ist_holes *holes = NULL;
    ist_jagged *found = NULL;
    CHECK_OK(ist_holes_create(&collar, 1, NULL, 0, NULL, &holes));
    ist_hole_query_options options = {.device = w->device};
    DO(ist_holes_crossings(holes, w->shared->sheets, device_memory(w), &options, &found, NULL));
    fetched_rows rows = fetch_rows(w, found);
    CHECK_EQUAL(rows.offsets[1], SHEETS);
    for (int k = 0; k < SHEETS; k++)
        CHECK(fabs(((ist_hole_crossing *)rows.items)[k].depth - (k + 0.5)) < 1e-6);
    free_rows(rows);
    DO(ist_holes_intervals(holes, w->shared->boxes, device_memory(w), &options, &found, NULL));
    CHECK_EQUAL(ist_jagged_capacity(found), SHEETS / 2);
    ist_jagged_release(found);
    ist_holes_release(holes);
}

/* Voxels. The segments start on the floor of this grid, and each stays in one column of it. */

static const ist_voxel_grid grid = {{3, 3, LAYERS}, {0.5, 0.5, 1}, {-0.0625, -0.0625, 0}};

static double length_in_grid(size_t segment) {
    return fmin(height_of(segment), LAYERS);
}

static void traverse_voxels(worker *w) {
    batch b = open_batch(w, w->variant, IST_FLOAT32, 1);
    ist_jagged *found = NULL;
    ist_voxels_options options = {.stream = w->stream};
    DO(ist_voxels_traverse(&grid, part_of(b.starts), part_of(b.ends), NULL, &options, &found, NULL));
    fetched_rows rows = fetch_rows(w, found);
    const ist_voxel_crossing *crossings = rows.items;
    for (size_t i = 0; i < b.count; i++) {
        CHECK_EQUAL(rows.offsets[i + 1] - rows.offsets[i], ceil(length_in_grid(i)));
        for (int64_t k = rows.offsets[i]; k < rows.offsets[i + 1]; k++)
            CHECK_EQUAL(crossings[k].voxel / 9, k - rows.offsets[i]);
    }
    free_rows(rows);
    close_batch(w, &b);
}

/* A failure may leave some of the terms, so each attempt starts from zeros. */
static ist_status back_project_afresh(const worker *w, const batch *b, ist_part values, ist_part image) {
    IST_TRY(ist_part_fill(0, w->stream, image));
    return ist_voxels_back_project(values, part_of(b->starts), part_of(b->ends),
                                   &(ist_voxels_options){.stream = w->stream}, image, NULL);
}

static void project_voxels(worker *w) {
    batch b = open_batch(w, w->variant, IST_FLOAT64, 1);
    ist_image *image = NULL;
    DO(ist_image_create(IST_TYPE(double), &grid, &(ist_array_options){ist_device_name(w->device)}, w->stream,
                        &image));
    ist_part voxels = ist_image_part(image, NULL);
    ist_part values = ist_strided_part(IST_TYPE(double), b.answers, b.count, 1, 0);
    DO(ist_part_fill(2, w->other, voxels));
    DO(ist_voxels_project(voxels, part_of(b.starts), part_of(b.ends),
                          &(ist_voxels_options){.stream = w->stream}, values, NULL));
    double *integrals = fetch_answers(w, &b, sizeof *integrals), expected = 0, layers[LAYERS] = {0};
    for (size_t i = 0; i < b.count; i++) {
        CHECK(fabs(integrals[i] - 2 * length_in_grid(i)) < 1e-9);
        expected += integrals[i] * fmin(height_of(i), 1);
    }
    free(integrals);
    DO(back_project_afresh(w, &b, values, voxels));
    DO(ist_part_reduce_slices(voxels, IST_REDUCE_SUM, IST_AXIS_Z, w->other,
                              ist_strided_part(IST_TYPED(double, layers), LAYERS, 1, 0)));
    CHECK(fabs(layers[0] - expected) <= 1e-9 * expected);
    ist_image_release(image);
    close_batch(w, &b);
}

const job geometry_jobs[] = {
    {"shared mesh", query_the_shared_mesh, 3 * MODES},
    {"two devices", share_a_query_with_the_cpu, 2},
    {"placed results", query_into_a_placed_array, 1},
    {"private mesh", build_and_refit, 4},
    {"inside", locate_ends, 2},
    {"intervals", find_intervals, 2},
    {"holes", drill, 1},
    {"traversal", traverse_voxels, 2},
    {"projection", project_voxels, 2},
    {0},
};
