/* How tracing takes its parts and options, on one device. test_voxels.py tests the geometry. */
#include "base/internal.h"
#include "base/random.h"
#include "cancelling.h"
#include "device/features.h"
#include "voxels/run.h"

#include <isthmus/geometry.h>
#include <isthmus/isthmus.h>

#include <math.h>

enum {
    SIZE = 40,
    VOXELS = SIZE * SIZE * SIZE,
    COUNT = 600,
    NON_FINITE = 2
};

IST_RECORD(track, (float, start, 3), (float, end, 3), (float, value));
IST_RECORD(flow, (double, density), (float, velocity, 3), (float, spare));

static const ist_voxel_grid grid = {{SIZE, SIZE, SIZE}, {1, 0.5, 2}, {-20, -10, -40}};
static ist_device *device;
static const char *name;
static ist_stream *stream;
static track tracks[COUNT]; /* with their projections on the CPU */
static float voxels[VOXELS], back_projection[VOXELS];
static uint64_t crossing_count;

typedef struct parts {
    ist_part starts, ends, values;
} parts;

static parts parts_at(track *items, uint64_t count) {
    return (parts){ist_strided_part(IST_TYPED(float, items->start), count, 3, sizeof *items),
                   ist_strided_part(IST_TYPED(float, items->end), count, 3, sizeof *items),
                   ist_strided_part(IST_TYPED(float, &items->value), count, 1, sizeof *items)};
}

static parts parts_of(const ist_array *array) {
    return (parts){ist_array_part(array, "start"), ist_array_part(array, "end"),
                   ist_array_part(array, "value")};
}

static ist_image *new_image(const char *preferred, const float *contents) {
    ist_image *image = NULL;
    CHECK_OK(ist_image_create(IST_TYPE(float), &grid, &(ist_array_options){preferred}, stream, &image));
    if (contents)
        CHECK_OK(ist_array_write(ist_image_array(image), 0, IST_TYPED(float, contents), VOXELS, stream));
    return image;
}

static ist_array *new_table(const char *preferred) {
    ist_array *table = NULL;
    CHECK_OK(ist_array_create_table(IST_TYPE(track), COUNT, &(ist_array_options){preferred}, stream, &table));
    CHECK_OK(ist_array_write(table, 0, IST_TYPED(track, tracks), COUNT, stream));
    return table;
}

static ist_status project(ist_image *image, parts p, ist_voxels_options options,
                          ist_voxels_summary *summary) {
    return ist_voxels_project(ist_image_part(image, NULL), p.starts, p.ends, &options, p.values, summary);
}

static ist_status back_project(ist_image *image, parts p, ist_voxels_options options,
                               ist_voxels_summary *summary) {
    return ist_voxels_back_project(p.values, p.starts, p.ends, &options, ist_image_part(image, NULL),
                                   summary);
}

static void check_values(const track *found) {
    for (int i = 0; i < COUNT; i++)
        CHECK(found[i].value == tracks[i].value);
}

static void check_table(ist_array *table) {
    static track found[COUNT];
    CHECK_OK(ist_array_read(table, 0, COUNT, stream, IST_TYPED(track, found)));
    check_values(found);
}

static void check_back_projection(ist_image *image, float times) {
    static float found[VOXELS];
    CHECK_OK(ist_array_read(ist_image_array(image), 0, VOXELS, stream, IST_TYPED(float, found)));
    for (int i = 0; i < VOXELS; i++)
        CHECK(fabsf(found[i] - times * back_projection[i]) <= 0.02f);
}

static void check_rows(ist_jagged *rows, ist_stream *on) {
    ist_voxel_crossing row[3 * SIZE];
    uint64_t size = 0;
    double sum = 0;
    CHECK_EQUAL(ist_jagged_capacity(rows), crossing_count);
    CHECK_OK(ist_jagged_read_row(rows, COUNT - 1, ISTI_LENGTH(row), on, IST_TYPED(ist_voxel_crossing, row),
                                 &size));
    for (uint64_t k = 0; k < size; k++)
        sum += voxels[row[k].voxel] * row[k].length;
    CHECK(size > 0 && fabs(sum - tracks[COUNT - 1].value) < 1e-3);
    ist_jagged_release(rows);
}

static void make_scene(void) {
    uint64_t seed = 1;
    for (int i = 0; i < VOXELS; i++)
        voxels[i] = (float)(isti_random(&seed) % 100) / 100;
    for (int i = 0; i < COUNT; i++)
        for (int axis = 0; axis < 3; axis++) {
            tracks[i].start[axis] = (float)(isti_random(&seed) % 600) / 10 - 30;
            tracks[i].end[axis] = (float)(isti_random(&seed) % 400) / 10 - 20;
        }
    tracks[3].start[1] = NAN;
    tracks[7].end[2] = -INFINITY;
    ist_image *image = new_image("cpu", voxels), *sum = new_image("cpu", NULL);
    ist_jagged *rows = NULL;
    parts p = parts_at(tracks, COUNT);
    CHECK_OK(project(image, p, (ist_voxels_options){0}, NULL));
    CHECK_OK(back_project(sum, p, (ist_voxels_options){.threads = 1}, NULL));
    CHECK_OK(ist_array_read(ist_image_array(sum), 0, VOXELS, NULL, IST_TYPED(float, back_projection)));
    CHECK_OK(ist_voxels_traverse(&grid, p.starts, p.ends, NULL, NULL, &rows, NULL));
    crossing_count = ist_jagged_capacity(rows);
    ist_jagged_release(rows);
    ist_image_release(image);
    ist_image_release(sum);
}

static void placed_parts_cross_no_bus_and_back_projection_adds(void) {
    ist_image *image = new_image(name, voxels), *sum = new_image(name, NULL);
    ist_array *table = new_table(name);
    ist_device_counters before, after;
    CHECK_OK(ist_device_read_counters(device, &before));
    for (int round = 0; round < 2; round++) {
        ist_voxels_options options = {.stream = round ? stream : NULL};
        CHECK_OK(project(image, parts_of(table), options, NULL));
        CHECK_OK(back_project(sum, parts_of(table), options, NULL));
    }
    CHECK_OK(ist_device_read_counters(device, &after));
    CHECK_EQUAL(after.uploads + after.downloads, before.uploads + before.downloads);
    check_table(table);
    check_back_projection(sum, 2);
    ist_array_release(table);
    ist_image_release(image);
    ist_image_release(sum);
}

static ist_resource *default_resource(int kind) {
    ist_resource *resource = NULL;
    CHECK_OK(ist_resource_default((ist_space){kind ? device : ist_device_cpu(), (ist_memory_kind)kind},
                                  &resource));
    return resource;
}

static void segments_and_rows_may_lie_in_any_space(void) {
    ist_image *image = new_image(name, voxels), *sum = new_image(name, NULL);
    for (int kind = IST_MEMORY_HOST; kind <= IST_MEMORY_MANAGED; kind++) {
        static track copy[COUNT];
        ist_resource *resource = default_resource(kind);
        ist_voxels_options options = {.stream = stream};
        ist_voxels_summary summaries[3];
        ist_jagged *rows = NULL;
        void *block = NULL;
        memcpy(copy, tracks, sizeof copy);
        for (int i = 0; i < COUNT; i++)
            copy[i].value = -1;
        CHECK_OK(ist_allocate(resource, sizeof copy, 0, stream, &block));
        CHECK_OK(ist_copy(copy, sizeof copy, stream, block));
        parts p = parts_at(block, COUNT);
        CHECK_OK(project(image, p, options, &summaries[0]));
        CHECK_OK(back_project(sum, p, options, &summaries[1]));
        CHECK_OK(ist_voxels_traverse(&grid, p.starts, p.ends, resource, &options, &rows, &summaries[2]));
        for (int k = 0; k < 3; k++) {
            CHECK(summaries[k].location.device == device && summaries[k].location.is_preferred);
            CHECK_EQUAL(summaries[k].non_finite, NON_FINITE);
        }
        CHECK(ist_jagged_resource(rows) == resource);
        check_rows(rows, stream);
        CHECK_OK(ist_copy(block, sizeof copy, stream, copy));
        check_values(copy);
        ist_deallocate(resource, block, sizeof copy, stream);
        ist_resource_release(resource);
    }
    check_back_projection(sum, 4);
    ist_image_release(image);
    ist_image_release(sum);
}

static void a_channel_or_a_component_is_traced_alone(void) {
    static flow flows[VOXELS];
    ist_image *image = NULL;
    ist_array *table = new_table("cpu");
    parts p = parts_of(table);
    for (int i = 0; i < VOXELS; i++)
        flows[i] = (flow){0, {7, voxels[i], 0}, 7};
    CHECK_OK(ist_image_create(IST_TYPE(flow), &grid, &(ist_array_options){name}, NULL, &image));
    CHECK_OK(ist_array_write(ist_image_array(image), 0, IST_TYPED(flow, flows), VOXELS, NULL));
    CHECK_OK(
        ist_voxels_project(ist_image_part(image, "velocity[1]"), p.starts, p.ends, NULL, p.values, NULL));
    CHECK_OK(ist_voxels_back_project(p.values, p.starts, p.ends, NULL, ist_image_part(image, "velocity[2]"),
                                     NULL));
    CHECK_OK(
        ist_voxels_back_project(p.values, p.starts, p.ends, NULL, ist_image_part(image, "density"), NULL));
    check_table(table);
    CHECK_OK(ist_array_read(ist_image_array(image), 0, VOXELS, NULL, IST_TYPED(flow, flows)));
    for (int i = 0; i < VOXELS; i++) {
        CHECK(flows[i].velocity[0] == 7 && flows[i].velocity[1] == voxels[i] && flows[i].spare == 7);
        CHECK(fabsf(flows[i].velocity[2] - back_projection[i]) <= 0.02f);
        CHECK(fabs(flows[i].density - back_projection[i]) <= 0.02);
    }
    ist_array_release(table);
    ist_image_release(image);
}

static void the_cpus_back_projection_has_the_same_bits_on_any_threads(void) {
    static float found[VOXELS];
    ist_image *sum = new_image(name, NULL);
    CHECK_OK(back_project(sum, parts_at(tracks, COUNT), (ist_voxels_options){"cpu", stream, 5}, NULL));
    CHECK_OK(ist_array_read(ist_image_array(sum), 0, VOXELS, NULL, IST_TYPED(float, found)));
    for (int i = 0; i < VOXELS; i++)
        CHECK(found[i] == back_projection[i]);
    ist_image_release(sum);
}

static void an_absent_device_gives_way_and_no_segments_work(void) {
    ist_image *image = new_image(name, voxels);
    ist_voxels_summary summary;
    ist_jagged *rows = NULL;
    parts none = parts_at(tracks, 0);
    CHECK_OK(project(image, none, (ist_voxels_options){"cuda:63"}, &summary));
    CHECK(summary.location.device == ist_device_cpu() && !summary.location.is_preferred);
    CHECK_OK(back_project(image, none, (ist_voxels_options){0}, &summary));
    CHECK_OK(
        ist_voxels_traverse(&grid, none.starts, none.ends, NULL, &(ist_voxels_options){name}, &rows, NULL));
    CHECK_EQUAL(ist_jagged_row_count(rows), 0);
    ist_jagged_release(rows);
    ist_image_release(image);
}

static void bad_input_is_refused_by_name(void) {
    ist_image *image = new_image(name, voxels);
    ist_voxels_options none = {0};
    ist_jagged *rows = NULL;
    int32_t integers[COUNT];
    parts p = parts_at(tracks, COUNT), fewer = parts_at(tracks, 5);
    CHECK_FAILS(project(image, (parts){p.starts, fewer.ends, p.values}, none, NULL), IST_INVALID_ARGUMENT,
                "600 starts, but 5 ends");
    CHECK_FAILS(back_project(image, (parts){p.starts, p.ends, fewer.values}, none, NULL),
                IST_INVALID_ARGUMENT, "600 starts, but 5 values");
    CHECK_FAILS(project(image, (parts){p.values, p.ends, p.values}, none, NULL), IST_INVALID_ARGUMENT,
                "starts: an entry must hold 3 of float32 or float64, not 1 of float32");
    ist_part whole_numbers = ist_strided_part(IST_TYPED(int32_t, integers), COUNT, 1, 0);
    CHECK_FAILS(project(image, (parts){p.starts, p.ends, whole_numbers}, none, NULL), IST_INVALID_ARGUMENT,
                "not 1 of int32");
    CHECK_FAILS(project(NULL, p, none, NULL), IST_INVALID_ARGUMENT, "image: the part is not set");
    CHECK_FAILS(ist_voxels_project(p.values, p.starts, p.ends, NULL, p.values, NULL), IST_INVALID_ARGUMENT,
                "has no grid");
    CHECK_FAILS(project(image, p, (ist_voxels_options){"abacus"}, NULL), IST_INVALID_ARGUMENT, "abacus");
    CHECK_FAILS(project(image, p, (ist_voxels_options){.reserved = {1}}, NULL), IST_INVALID_ARGUMENT,
                "reserved");
    ist_part heights = ist_strided_part(IST_TYPED(float, &tracks->end[2]), COUNT, 1, sizeof *tracks);
    CHECK_FAILS(project(image, (parts){p.starts, p.ends, heights}, none, NULL), IST_INVALID_ARGUMENT,
                "'values' is an output, so it cannot overlap the ends");
    const struct {
        ist_voxel_grid grid;
        const char *words;
    } limits[] = {{{{1, 1, 1}, {1, 1e-101, 1}}, "spacing along y is 1e-101"},
                  {{{1, 1, 1}, {1, 1, 1}, {0, 0, -2e12}}, "origin along z"},
                  {{{1 << 21, 1 << 21, 1 << 21}, {1, 1, 1}}, "voxels"}};
    for (size_t k = 0; k < ISTI_LENGTH(limits); k++)
        CHECK_FAILS(ist_voxels_traverse(&limits[k].grid, p.starts, p.ends, NULL, NULL, &rows, NULL),
                    IST_OVER_LIMIT, limits[k].words);
    ist_image_release(image);
}

static void a_capturing_stream_is_refused_and_its_capture_goes_on(void) {
    ist_image *image = new_image(name, voxels);
    ist_vector *fixed = NULL;
    ist_jagged *rows = NULL;
    ist_graph *graph = NULL;
    ist_voxels_options options = {.stream = stream};
    CHECK_OK(ist_vector_upload(device, IST_TYPED(track, tracks), COUNT, stream, &fixed));
    ist_ref ref = ist_vector_ref(fixed);
    parts p = {ist_part_of(ref, "start"), ist_part_of(ref, "end"), ist_part_of(ref, "value")};
    CHECK_OK(ist_stream_begin_capture(stream));
    CHECK_FAILS(back_project(image, p, options, NULL), IST_INVALID_ARGUMENT, "cannot join a graph");
    CHECK_FAILS(ist_voxels_traverse(&grid, p.starts, p.ends, NULL, &options, &rows, NULL),
                IST_INVALID_ARGUMENT, "cannot join a graph");
    CHECK_OK(ist_stream_end_capture(stream, &graph));
    ist_graph_release(graph);
    ist_vector_release(fixed);
    ist_image_release(image);
}

/* Rows of short segments side by side, or the same in no order. */
static void make_crowd(bool is_shuffled, track *crowd, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t k = is_shuffled ? (uint32_t)((uint64_t)i * 104729 % count) : i, row = k / 256;
        for (uint32_t axis = 0; axis < 3; axis++) {
            uint32_t role = (axis + row) % 3;
            float start = role == 0 ? (float)(k % 256) / 4 : (float)(row * (role + 6) % 47);
            crowd[i].start[axis] = start;
            crowd[i].end[axis] = start + (role == 1 ? 5 : 1.5f) * (row >> axis & 1 ? 1.0f : -1.0f);
        }
    }
}

/* A GPU sorts a crowd and gives it a turned image. The CPU does neither. */
static void check_crowd(bool is_shuffled) {
    enum {
        CROWD = (1 << 18) + 45,
        LARGE = 70 * 50 * 41
    };
    static const ist_voxel_grid large = {{70, 50, 41}, {1, 1, 1}, {0, 0, 0}};
    static track crowd[CROWD], found[CROWD];
    static float numbers[2][LARGE];
    ist_image *images[2] = {NULL, NULL};
    ist_array *array = NULL;
    CHECK_OK(ist_array_create(IST_TYPE(track), CROWD, &(ist_array_options){name}, stream, &array));
    for (int i = 0; i < LARGE; i++)
        numbers[0][i] = voxels[i % VOXELS];
    for (int k = 0; k < 2; k++) {
        CHECK_OK(ist_image_create(IST_TYPE(float), &large, &(ist_array_options){k ? name : "cpu"}, stream,
                                  &images[k]));
        CHECK_OK(ist_array_write(ist_image_array(images[k]), 0, IST_TYPED(float, numbers[0]), LARGE, stream));
    }
    make_crowd(is_shuffled, crowd, CROWD);
    CHECK_OK(ist_array_write(array, 0, IST_TYPED(track, crowd), CROWD, stream));
    ist_voxels_summary summary;
    CHECK_OK(project(images[1], parts_of(array), (ist_voxels_options){.stream = stream}, &summary));
    CHECK(summary.location.device == device);
    CHECK_OK(back_project(images[1], parts_of(array), (ist_voxels_options){.stream = stream}, NULL));
    CHECK_OK(project(images[0], parts_at(crowd, CROWD), (ist_voxels_options){0}, NULL));
    CHECK_OK(back_project(images[0], parts_at(crowd, CROWD), (ist_voxels_options){0}, NULL));
    CHECK_OK(ist_array_read(array, 0, CROWD, stream, IST_TYPED(track, found)));
    for (int i = 0; i < CROWD; i++)
        CHECK(found[i].value == crowd[i].value);
    for (int k = 0; k < 2; k++) {
        CHECK_OK(ist_array_read(ist_image_array(images[k]), 0, LARGE, stream, IST_TYPED(float, numbers[k])));
        ist_image_release(images[k]);
    }
    for (int i = 0; i < LARGE; i++)
        CHECK(fabsf(numbers[1][i] - numbers[0][i]) <= 1e-4f * (1 + numbers[0][i]));
    ist_array_release(array);
}

static void preparing_for_a_crowd_changes_no_answer(void) {
    check_crowd(false);
    check_crowd(true);
}

static void check_in_box(int64_t offset, isti_voxel_box box) {
    for (int axis = 0; axis < 3; axis++, offset >>= 8)
        CHECK((offset & 255) >= box.first[axis] && (offset & 255) < box.end[axis]);
}

/* A plane, or a point that misses it by anything from a voxel down to nothing. */
static double near_a_plane(const ist_voxel_grid *in, int32_t axis, uint64_t *seed) {
    uint64_t bits = isti_random(seed);
    int32_t last = (int32_t)in->size[axis],
            plane = bits & 1 ? (bits & 2 ? last : 0) : (int32_t)(bits >> 32 & 127) - 9;
    return isti_plane(in, axis, plane) + ldexp(bits & 4 ? 1 : -1, -(int)(bits >> 8 & 63)) * in->spacing[axis];
}

/* The CPU touches even the voxels of slivers, which no result shows. */
static void no_step_leaves_its_box(void) {
    uint64_t seed = 2;
    for (int round = 0; round < 200000; round++) {
        double start[3], end[3];
        ist_voxel_grid in;
        isti_voxel_box box;
        for (int32_t axis = 0; axis < 3; axis++) {
            in.size[axis] = round % 2 ? 96 : 1 + isti_random(&seed) % 100;
            in.spacing[axis] = round % 3 ? 0.1 : 0.01 * (double)(1 + isti_random(&seed) % 999);
            in.origin[axis] = -ldexp(in.spacing[axis] / 3, round % 42);
            box.end[axis] = (int32_t)in.size[axis];
            box.first[axis] = round % 5 ? 0 : box.end[axis] / 2;
            start[axis] = near_a_plane(&in, axis, &seed);
            end[axis] = near_a_plane(&in, axis, &seed);
        }
        isti_walk walk;
        if (!isti_walk_begin(&in, box, start, end, &walk))
            continue;
        int32_t major = isti_major_axis(&walk, &in);
        if (major >= 0) {
            isti_slab_run run = isti_run_along(&walk, &in, box, major, (int32_t[]){1, 1 << 8, 1 << 16});
            isti_leg leg = isti_leg_begin(&run, 0);
            for (int32_t k = 0; k < run.slabs; k++) {
                if ((k + run.phase) % ISTI_LEG_SLABS == 0)
                    leg = isti_leg_begin(&run, k);
                isti_slab slab =
                    isti_leg_step(&leg, &run, k == run.slabs - 1 ? ISTI_LAST_SLAB : ISTI_PLAIN_SLAB);
                for (int piece = 0; piece < 3; piece++)
                    check_in_box(leg.base + slab.offsets[piece], box);
            }
        }
        while (isti_walk_goes_on(&walk)) {
            check_in_box(walk.voxel[0] + walk.voxel[1] * 256 + walk.voxel[2] * 65536, box);
            CHECK(isti_walk_step(&walk, &in) > 0);
        }
    }
}

/* Each of these needs emu */

static void configure(ist_emu_options options) {
    ist_resource *resource = default_resource(IST_MEMORY_DEVICE);
    CHECK_OK(ist_stream_wait(stream));
    CHECK_OK(ist_resource_trim(resource, 0));
    ist_resource_release(resource);
    CHECK_OK(ist_emu_configure(device, &options));
}

static void check_all_calls(bool has_room) {
    ist_image *image = new_image("cpu", voxels), *sum = new_image("cpu", NULL);
    ist_array *table = new_table("cpu");
    ist_voxels_options options = {name};
    ist_voxels_summary summaries[3];
    ist_jagged *rows = NULL;
    parts p = parts_at(tracks, COUNT);
    CHECK_OK(ist_voxels_traverse(&grid, p.starts, p.ends, NULL, &options, &rows, &summaries[0]));
    check_rows(rows, NULL);
    CHECK_OK(project(image, parts_of(table), options, &summaries[1]));
    CHECK_OK(back_project(sum, p, options, &summaries[2]));
    for (int k = 0; k < 3; k++) {
        CHECK_EQUAL(summaries[k].non_finite, NON_FINITE);
        CHECK(has_room ||
              (!summaries[k].location.is_preferred && strstr(summaries[k].location.text, "host (")));
    }
    check_table(table);
    check_back_projection(sum, 1);
    ist_array_release(table);
    ist_image_release(image);
    ist_image_release(sum);
}

static void a_full_device_gives_way_to_the_cpu(void) {
    configure((ist_emu_options){.capacity_bytes = 4096});
    check_all_calls(false);
    for (uint64_t nth = 1; nth <= 8; nth++) {
        configure((ist_emu_options){.fail_allocation = nth});
        check_all_calls(true);
    }
    configure((ist_emu_options){0});
}

static void a_crowd_does_without_scratch_memory(void) {
    configure((ist_emu_options){.capacity_bytes = 14 << 20});
    check_crowd(false);
    configure((ist_emu_options){0});
}

static void a_failed_copy_is_reported_and_loses_nothing(void) {
    ist_status status = IST_DEVICE_ERROR;
    for (uint64_t nth = 1; status != IST_OK; nth++) {
        ist_image *image = new_image("cpu", voxels);
        ist_array *table = new_table("cpu");
        ist_voxels_summary summary;
        configure((ist_emu_options){.fail_copy = nth});
        status = project(image, parts_of(table), (ist_voxels_options){name}, &summary);
        CHECK(status == IST_DEVICE_ERROR || nth > 1);
        configure((ist_emu_options){0});
        CHECK_OK(project(image, parts_of(table), (ist_voxels_options){name}, NULL));
        check_table(table);
        ist_array_release(table);
        ist_image_release(image);
    }
}

static ist_voxels_options cancelled_by(canceller *c) {
    return (ist_voxels_options){name, stream, 2, cancel_on_cue, c};
}

static ist_status project_watched(canceller *c) {
    ist_image *image = new_image(name, voxels);
    ist_array *table = new_table(name);
    ist_voxels_summary summary;
    ist_status status = project(image, parts_of(table), cancelled_by(c), &summary);
    if (status == IST_OK)
        check_table(table);
    ist_array_release(table);
    ist_image_release(image);
    return status;
}

static ist_status back_project_watched(canceller *c) {
    static float found[VOXELS];
    ist_image *sum = new_image(name, NULL);
    ist_status status = back_project(sum, parts_at(tracks, COUNT), cancelled_by(c), NULL);
    if (status == IST_OK) {
        CHECK_OK(ist_array_read(ist_image_array(sum), 0, VOXELS, stream, IST_TYPED(float, found)));
        for (int i = 0; device == ist_device_cpu() && i < VOXELS; i++)
            CHECK(found[i] == back_projection[i]);
        check_back_projection(sum, 1);
    }
    ist_image_release(sum);
    return status;
}

static ist_status traverse_watched(canceller *c) {
    ist_voxels_options options = cancelled_by(c);
    parts p = parts_at(tracks, COUNT);
    ist_jagged *rows = NULL;
    IST_TRY(ist_voxels_traverse(&grid, p.starts, p.ends, NULL, &options, &rows, NULL));
    check_rows(rows, stream);
    return IST_OK;
}

static void each_call_can_be_cancelled_and_watching_changes_no_result(void) {
    CHECK_EQUAL(cancel_at_each_call(project_watched), COUNT);
    CHECK_EQUAL(cancel_at_each_call(back_project_watched), COUNT);
    CHECK_EQUAL(cancel_at_each_call(traverse_watched), COUNT);
}

static void a_call_that_only_queues_reports_just_its_start_and_its_end(void) {
    ist_image *image = new_image(name, voxels);
    ist_array *table = new_table(name);
    canceller c = {pthread_self(), UINT64_MAX};
    CHECK_OK(project(image, parts_of(table), cancelled_by(&c), NULL));
    CHECK(c.calls == 2 && c.done == COUNT);
    check_table(table);
    ist_array_release(table);
    ist_image_release(image);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    name = argv[1];
    CHECK_OK(ist_device_get(name, &device));
    CHECK_OK(ist_stream_create(device, &stream));
    make_scene();
    RUN(placed_parts_cross_no_bus_and_back_projection_adds);
    RUN_IF(has_kind(device, IST_MEMORY_MANAGED), segments_and_rows_may_lie_in_any_space);
    RUN(a_channel_or_a_component_is_traced_alone);
    RUN(the_cpus_back_projection_has_the_same_bits_on_any_threads);
    RUN(an_absent_device_gives_way_and_no_segments_work);
    RUN(each_call_can_be_cancelled_and_watching_changes_no_result);
    RUN(bad_input_is_refused_by_name);
    if (device == ist_device_cpu())
        RUN(no_step_leaves_its_box);
    else if (!TESTS_UNDER_TSAN) /* a crowd takes too long there */
        RUN(preparing_for_a_crowd_changes_no_answer);
    RUN_IF(has_graphs(device), a_capturing_stream_is_refused_and_its_capture_goes_on);
    if (strcmp(name, "emu") == 0) {
        RUN(a_call_that_only_queues_reports_just_its_start_and_its_end);
        RUN(a_full_device_gives_way_to_the_cpu);
        if (!TESTS_UNDER_TSAN)
            RUN(a_crowd_does_without_scratch_memory);
        RUN(a_failed_copy_is_reported_and_loses_nothing);
    }
    ist_resource_stats stats;
    ist_resource *resource = default_resource(IST_MEMORY_DEVICE);
    /* A free is put off until the work on its block has finished. */
    CHECK_OK(ist_stream_wait(stream));
    CHECK_OK(ist_stream_wait(ist_stream_default(device)));
    CHECK_OK(ist_resource_measure(resource, &stats));
    CHECK_EQUAL(stats.live_blocks, 0);
    ist_resource_release(resource);
    ist_stream_release(stream);
    return 0;
}
