/* A billion segments on one GPU, each checked against how it was made; then a share of them from the host's
 * memory, on the GPU, on the CPU and on both. The arguments may name another device, and a count. */
#include <isthmus/geometry.h>
#include <isthmus/isthmus.h>

#include "base/checked.h"
#include "base/clock.h"
#include "report.h"
#include "survey.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEGMENTS 1000000000
#define HOST_SEGMENTS 100000000
#define ROW_BYTES (6 * sizeof(float))
#define RUNS 3

IST_DECLARE_PROGRAM(survey_program);

typedef struct survey {
    ist_device *device;
    ist_mesh *terrain;
    ist_vector *rows, *triangles, *right_and_hit;
} survey;

static ist_mesh *create_terrain(void) {
    enum {
        SIDE = SURVEY_CELLS + 1
    };
    static float vertices[SIDE * SIDE][3];
    static uint32_t cells[SURVEY_CELLS * SURVEY_CELLS][6];
    for (uint32_t y = 0; y < SIDE; y++)
        for (uint32_t x = 0, at = y * SIDE; x < SIDE; x++, at++) {
            memcpy(vertices[at], (float[]){(float)x, (float)y, survey_height(x, y)}, sizeof *vertices);
            if (x < SURVEY_CELLS && y < SURVEY_CELLS)
                memcpy(cells[y * SURVEY_CELLS + x],
                       (uint32_t[]){at, at + 1, at + SIDE, at + SIDE + 1, at + SIDE, at + 1}, sizeof *cells);
        }
    ist_mesh *mesh = NULL;
    require(ist_mesh_create((ist_triples){vertices, IST_FLOAT32, ISTI_LENGTH(vertices)},
                            (ist_triples){cells, IST_UINT32, 2 * ISTI_LENGTH(cells)}, NULL, &mesh));
    return mesh;
}

static ist_vector *new_vector(ist_device *device, const ist_type *item, uint64_t count) {
    ist_vector *vector = NULL;
    require(ist_vector_upload(device, item, NULL, 0, NULL, &vector));
    require(ist_vector_resize(vector, count, NULL, NULL));
    return vector;
}

static void launch(const survey *s, const char *name, uint64_t count, const ist_type *type,
                   const void *arguments) {
    ist_kernel *kernel = NULL;
    require(ist_kernel_load(s->device, survey_program(), name, &kernel));
    require(ist_launch(kernel, count, type, arguments, NULL, NULL));
    require(ist_stream_wait(ist_stream_default(s->device)));
}

static void aim(const survey *s, uint64_t first, uint64_t count) {
    aim_arguments arguments = {first, ist_vector_ref(s->rows)};
    launch(s, "aim_segments", count, IST_TYPED(aim_arguments, &arguments));
}

static void check(const survey *s, uint64_t first, uint64_t count) {
    check_arguments arguments = {first, ist_vector_ref(s->triangles), ist_vector_ref(s->right_and_hit)};
    launch(s, "check_answers", count, IST_TYPED(check_arguments, &arguments));
}

/* Gives how many answers were right since the last call, and how many of them were contacts. */
static uint64_t take_score(const survey *s, uint64_t *contacts) {
    uint64_t score[2];
    require(ist_vector_read(s->right_and_hit, 0, 2, NULL, IST_TYPED(uint64_t, score)));
    require(ist_fill(0, sizeof score, NULL, ist_vector_data(s->right_and_hit)));
    *contacts = score[1];
    return score[0];
}

static double time_query(const survey *s, const float *rows, uint64_t count,
                         const ist_intersect_options *options, void *triangles) {
    double start = isti_seconds();
    require(ist_mesh_intersect(s->terrain, (ist_triples){rows, IST_FLOAT32, count, ROW_BYTES},
                               (ist_triples){rows + 3, IST_FLOAT32, count, ROW_BYTES}, options,
                               &(ist_intersect_outputs){.triangle = {triangles}}, NULL));
    return isti_seconds() - start;
}

static bool survey_on_device(const survey *s, uint64_t total) {
    uint64_t batch = ist_vector_count(s->triangles), contacts = 0;
    double seconds = 0;
    for (uint64_t first = 0; first < total; first += batch) {
        uint64_t count = isti_min(batch, total - first);
        aim(s, first, count);
        seconds += time_query(s, ist_vector_data(s->rows), count, NULL, ist_vector_data(s->triangles));
        check(s, first, count);
    }
    uint64_t right = take_score(s, &contacts);
    printf("%" PRIu64 " segments, %" PRIu64 " a call, %" PRIu64
           " with a contact: %.3f s, %.0f million a second\n",
           total, batch, contacts, seconds, 1e-6 * (double)total / seconds);
    return report_target("wrong answers", (double)(total - right), true, 0);
}

static bool survey_from_host(const survey *s, const float *rows, uint64_t count, const char *names) {
    ist_device_list list;
    require(ist_device_list_get(names, &list));
    ist_intersect_options options = {.device = list.devices[0], .devices = list.count > 1 ? &list : NULL};
    int32_t *triangles = touched_memory(count * sizeof *triangles);
    double seconds[RUNS];
    time_query(s, rows, count / 8, &options, triangles);
    for (size_t run = 0; run < RUNS; run++)
        seconds[run] = time_query(s, rows, count, &options, triangles);
    require(ist_copy(triangles, count * sizeof *triangles, NULL, ist_vector_data(s->triangles)));
    free(triangles);
    check(s, 0, count);
    uint64_t contacts = 0, wrong = count - take_score(s, &contacts);
    printf("%" PRIu64 " from pageable memory on %-12s %6.0f million a second, %" PRIu64 " wrong\n", count,
           names, 1e-6 * (double)count / sort_to_median(seconds, RUNS), wrong);
    return wrong == 0;
}

static bool compare_lists(const survey *s, uint64_t count) {
    float *rows = touched_memory(count * ROW_BYTES);
    aim(s, 0, count);
    require(ist_copy(ist_vector_data(s->rows), count * ROW_BYTES, NULL, rows));
    char both[64];
    snprintf(both, sizeof both, "%s,cpu", ist_device_name(s->device));
    const char *lists[] = {ist_device_name(s->device), "cpu", both, "all"};
    bool is_right = true;
    for (size_t k = 0; k < ISTI_LENGTH(lists); k++)
        is_right &= survey_from_host(s, rows, count, lists[k]);
    free(rows);
    return is_right;
}

int main(int argc, char **argv) {
    survey s = {.terrain = create_terrain()};
    ist_device_info info;
    require(ist_device_get(argc > 1 ? argv[1] : "cuda", &s.device));
    require(ist_device_describe(s.device, &info));
    require(ist_mesh_prepare(s.terrain, s.device, NULL));
    uint64_t total = argc > 2 ? strtoull(argv[2], NULL, 10) : SEGMENTS;
    uint64_t batch = isti_min(total, info.free_bytes / 2 / (ROW_BYTES + sizeof(int32_t)));
    printf("%s, %" PRIu64 " triangles, the mode first\n", info.model, ist_mesh_triangles(s.terrain).count);
    s.rows = new_vector(s.device, IST_TYPE(float), 6 * batch);
    s.triangles = new_vector(s.device, IST_TYPE(int32_t), batch);
    s.right_and_hit = new_vector(s.device, IST_TYPE(uint64_t), 2);
    bool is_right = survey_on_device(&s, total);
    is_right &= compare_lists(&s, isti_min(batch, HOST_SEGMENTS));
    ist_vector_release(s.right_and_hit);
    ist_vector_release(s.triangles);
    ist_vector_release(s.rows);
    ist_mesh_release(s.terrain);
    return !is_right;
}
