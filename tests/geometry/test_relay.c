/* The walk for uneven batches, and the survey that chooses it. The reference is the CPU, which has neither,
 * and which the Python tests compare with rational arithmetic. */
#include "check.h"
#include "placement.h"
#include "scene.h"

#include <math.h>
#include <string.h>

enum {
    ALWAYS = 0,
    NEVER = 1000, /* percent of unevenness */
    MOST_SEGMENTS = 70001
};

static ist_device *device;

static isti_passes *passes_of(ist_mesh *mesh) {
    const isti_placement *placement = NULL;
    CHECK_OK(isti_mesh_prepare(mesh, device, &placement));
    return (isti_passes *)&placement->passes;
}

static double random_fraction(size_t segment, uint32_t place) {
    return ist_philox((ist_quad){(uint32_t)segment, place, 0, 0}, 11).x * 0x1p-32;
}

/* Among the scene's own, which need the later stages, come oblique ones that cross from no sheet to all, and
 * a few that are not finite. */
static void *create_mixture(ist_scalar type, size_t count) {
    void *rows = create_segments(type, 1, count);
    for (size_t i = 0; i < count; i++)
        for (uint32_t k = 0; i % 5 != 4 && k < 6; k++) {
            double value =
                k % 3 == 2 ? (SHEETS + 2) * random_fraction(i, k) : 1.4 * random_fraction(i, k) - 0.2;
            value = i % 97 == 13 && k == i % 6 ? NAN : value;
            if (type == IST_FLOAT32)
                ((float *)rows)[6 * i + k] = (float)value;
            else
                ((double *)rows)[6 * i + k] = value;
        }
    return rows;
}

typedef struct answer {
    double t, point[3], u, v, normal[3];
    int64_t count;
    int32_t triangle, surface, solid;
    uint8_t hits[3], where;
} answer;

typedef struct results {
    answer *answers;
    ist_jagged *rows[2];
    uint64_t non_finite;
} results;

static results ask_everything(ist_mesh *mesh, ist_triples starts, ist_triples ends,
                              ist_intersect_options options) {
    results all = {calloc(starts.count, sizeof(answer))};
    CHECK(all.answers);
#define FIELD(name)                                                                                          \
    { &all.answers->name, sizeof(answer) }
    const ist_intersect_outputs outputs[3] = {
        [IST_INTERSECT_FIRST] = {.hit = FIELD(hits[0]),
                                 .triangle = FIELD(triangle),
                                 .t = FIELD(t),
                                 .point = FIELD(point),
                                 .u = FIELD(u),
                                 .v = FIELD(v),
                                 .normal = FIELD(normal),
                                 .surface = FIELD(surface)},
        [IST_INTERSECT_ANY] = {.hit = FIELD(hits[1])},
        [IST_INTERSECT_COUNT] = {.hit = FIELD(hits[2]), .count = FIELD(count)}};
    const ist_locate_outputs places = {.where = FIELD(where), .surface = FIELD(solid)};
#undef FIELD
    ist_intersect_summary summary;
    for (options.mode = IST_INTERSECT_FIRST; options.mode < IST_INTERSECT_ALL; options.mode++) {
        CHECK_OK(ist_mesh_intersect(mesh, starts, ends, &options, &outputs[options.mode], &summary));
        all.non_finite += summary.non_finite;
    }
    ist_resource *host = NULL;
    CHECK_OK(ist_resource_parse("host", &host));
    CHECK_OK(ist_mesh_intersect_all(mesh, starts, ends, NULL, host, &options, &all.rows[0], NULL));
    CHECK_OK(ist_mesh_intervals(mesh, starts, ends, host, &options, &all.rows[1], NULL));
    options.are_rays = false;
    CHECK_OK(ist_mesh_locate(mesh, starts, &options, &places, NULL));
    ist_resource_release(host);
    return all;
}

static void release_results(results all) {
    free(all.answers);
    ist_jagged_release(all.rows[0]);
    ist_jagged_release(all.rows[1]);
}

static void check_same(results found, results expected, size_t count) {
    const size_t item_bytes[2] = {sizeof(ist_contact), sizeof(ist_interval)};
    CHECK_EQUAL(found.non_finite, expected.non_finite);
    CHECK(memcmp((const char *)found.answers, (const char *)expected.answers, count * sizeof(answer)) == 0);
    for (int k = 0; k < 2; k++) {
        const int64_t *offsets = ist_jagged_offsets(expected.rows[k]);
        CHECK(memcmp(ist_jagged_offsets(found.rows[k]), offsets, (count + 1) * sizeof *offsets) == 0);
        size_t bytes = (size_t)offsets[count] * item_bytes[k];
        CHECK(!bytes ||
              memcmp(ist_jagged_data(found.rows[k]), ist_jagged_data(expected.rows[k]), bytes) == 0);
    }
}

static void compare_walks(ist_mesh *mesh, ist_scalar type, size_t count, ist_intersect_options options) {
    void *rows = create_mixture(type, count);
    ist_triples starts = half_of(rows, type, count, 0), ends = half_of(rows, type, count, 1);
    options.device = ist_device_cpu();
    results expected = ask_everything(mesh, starts, ends, options);
    options.device = device;
    passes_of(mesh)->least_surveyed = 1;
    for (uint32_t unevenness = ALWAYS; unevenness <= NEVER; unevenness += NEVER) {
        passes_of(mesh)->least_unevenness = unevenness;
        results found = ask_everything(mesh, starts, ends, options);
        check_same(found, expected, count);
        release_results(found);
    }
    release_results(expected);
    free(rows);
}

static void both_walks_give_the_cpus_bits_in_every_mode(void) {
    ist_mesh *boxes = create_boxes();
    bool is_emulated = strncmp(ist_device_name(device), "emu", 3) == 0;
    const size_t counts[] = {1, 31, 33, is_emulated ? 301 : MOST_SEGMENTS};
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++) {
        compare_walks(boxes, IST_FLOAT32, counts[k], (ist_intersect_options){.has_open_ends = k % 2});
        compare_walks(boxes, IST_FLOAT64, counts[k], (ist_intersect_options){.are_rays = k == 2});
    }
    ist_mesh_release(boxes);
}

/* One corner of the last box lies so far away that the nodes cannot be compact. */
static void the_relay_walks_full_nodes(void) {
    ist_mesh *boxes = create_boxes(), *stretched = NULL;
    double vertices[4 * SHEETS][3];
    memcpy(vertices, ist_mesh_vertices(boxes).data, sizeof vertices);
    vertices[4 * SHEETS - 1][2] = 0x1p30;
    CHECK_OK(
        ist_mesh_create_refitted(boxes, (ist_triples){vertices, IST_FLOAT64, 4 * SHEETS}, NULL, &stretched));
    CHECK(!passes_of(stretched)->tree.is_compact);
    compare_walks(stretched, IST_FLOAT32, 200, (ist_intersect_options){.are_rays = true});
    ist_mesh_release(stretched);
    ist_mesh_release(boxes);
}

/* With the plain kernel in the relay's place, a batch that is the relay's gets no answer. */
static bool goes_to_relay(const float *rows, size_t count) {
    ist_mesh *sheets = create_sheets(1);
    isti_passes *passes = passes_of(sheets);
    passes->least_surveyed = 1;
    passes->relays[0][ISTI_MODE_ANY] = passes->kernels[0][ISTI_MODE_ANY];
    ist_vector *hits = NULL;
    uint8_t *marks = memset(malloc(count), 7, count);
    CHECK_OK(ist_vector_upload(device, IST_TYPED(uint8_t, marks), count, NULL, &hits));
    CHECK_OK(query_rows(sheets, rows, IST_FLOAT32, count,
                        (ist_intersect_options){IST_INTERSECT_ANY, .device = device},
                        (ist_intersect_outputs){.hit = {ist_vector_data(hits)}}));
    CHECK_OK(ist_vector_read(hits, 0, count, NULL, IST_TYPED(uint8_t, marks)));
    bool is_unanswered = marks[0] == 7;
    free(marks);
    ist_vector_release(hits);
    ist_mesh_release(sheets);
    return is_unanswered;
}

static void the_survey_compares_neighbours(void) {
    enum {
        COUNT = 1000
    };
    static float rows[COUNT][6];
    for (int order = 0; order < 2; order++) {
        for (size_t i = 0; i < COUNT; i++) {
            bool is_long = order ? random_fraction(i, 0) < 0.5 : i < COUNT / 2;
            memcpy(rows[i], (float[6]){0.3f, 0.6f, 0.5f, 0.3f, 0.6f, is_long ? SHEETS : 1.5f},
                   sizeof rows[i]);
        }
        CHECK_EQUAL(goes_to_relay(rows[0], COUNT), order);
    }
}

int main(int count, char **words) {
    CHECK(count == 2);
    CHECK_OK(ist_device_get(words[1], &device));
    RUN(both_walks_give_the_cpus_bits_in_every_mode);
    RUN(the_relay_walks_full_nodes);
    RUN(the_survey_compares_neighbours);
    return 0;
}
