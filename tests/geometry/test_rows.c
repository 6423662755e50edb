/* How the queries for all contacts and for solids take their arrays and give their rows, on one device.
 * test_exactness.py and test_inside.py test the geometry. */
#include "base/threads.h"
#include "cancelling.h"
#include "device/features.h"
#include "scene.h"

#include <isthmus/isthmus.h>

#include <math.h>

enum {
    FEW = 300,
    MANY = 70001 /* more than a chunk */
};

static ist_device *device;
static ist_mesh *sheets;
static float *segments;

static ist_triples starts(size_t count) {
    return half_of(segments, IST_FLOAT32, count, 0);
}

static ist_triples ends(size_t count) {
    return half_of(segments, IST_FLOAT32, count, 1);
}

typedef struct host_rows {
    int64_t *offsets;
    void *items;
} host_rows;

static host_rows take_rows(ist_jagged *rows) {
    uint64_t count = ist_jagged_row_count(rows), items = ist_jagged_capacity(rows);
    host_rows taken = {calloc(count + 1, sizeof(int64_t)), calloc(items + 1, ist_jagged_type(rows)->bytes)};
    CHECK(taken.offsets && taken.items);
    CHECK_OK(ist_jagged_read_offsets(rows, 0, count + 1, NULL, taken.offsets));
    CHECK_OK(ist_jagged_read(rows, 0, items, NULL, ist_jagged_type(rows), taken.items));
    ist_jagged_release(rows);
    return taken;
}

static void free_rows(host_rows rows) {
    free(rows.offsets);
    free(rows.items);
}

static void check_contacts(ist_jagged *rows, size_t count) {
    CHECK_EQUAL(ist_jagged_row_count(rows), count);
    host_rows found = take_rows(rows);
    for (size_t i = 0; i < count; i++) {
        const ist_contact *row = (const ist_contact *)found.items + found.offsets[i];
        CHECK_EQUAL(found.offsets[i + 1] - found.offsets[i], expected_count(i));
        for (int k = 0; k < expected_count(i); k++) {
            CHECK(row[k].triangle == 2 * k + expected_triangle(i) && row[k].side == 1 && row[k].surface == 0);
            CHECK(row[k].point[2] == k + 1 && fabs(row[k].distance - (k + 1)) < 1e-13);
        }
    }
    free_rows(found);
}

static void rows_may_be_wanted_in_any_space(void) {
    ist_stream *stream = NULL;
    CHECK_OK(ist_stream_create(device, &stream));
    const ist_space spaces[] = {{ist_device_cpu(), IST_MEMORY_HOST},
                                {device, IST_MEMORY_DEVICE},
                                {device, IST_MEMORY_PINNED},
                                {device, IST_MEMORY_MANAGED}};
    for (size_t k = 0; k < sizeof spaces / sizeof *spaces - !has_kind(device, IST_MEMORY_MANAGED); k++) {
        ist_resource *resource = NULL;
        ist_jagged *rows = NULL;
        CHECK_OK(ist_resource_default(spaces[k], &resource));
        CHECK_OK(ist_mesh_intersect_all(sheets, starts(FEW), ends(FEW), NULL, resource,
                                        &(ist_intersect_options){.stream = stream}, &rows, NULL));
        CHECK(ist_jagged_resource(rows) == resource);
        check_contacts(rows, FEW);
        ist_resource_release(resource);
    }
    ist_stream_release(stream);
}

static bool follow_progress(void *latest, uint64_t done, uint64_t total) {
    CHECK(done >= *(uint64_t *)latest && total == MANY);
    *(uint64_t *)latest = done;
    return true;
}

static void rows_span_chunks_and_progress_only_rises(void) {
    uint64_t latest = 0;
    ist_jagged *rows = NULL;
    ist_intersect_summary summary;
    ist_intersect_options options = {
        .device = device, .progress = follow_progress, .progress_context = &latest};
    float kept = segments[6 * 9];
    segments[6 * 9] = NAN; /* a segment that has no contact anyway */
    CHECK_OK(ist_mesh_intersect_all(sheets, starts(MANY), ends(MANY), NULL, NULL, &options, &rows, &summary));
    segments[6 * 9] = kept;
    CHECK(latest == MANY && summary.device == device && summary.non_finite == 1);
    CHECK(ist_resource_space(ist_jagged_resource(rows)).device == device);
    check_contacts(rows, MANY);
}

IST_RECORD(facing, (double, normal, 3));
IST_RECORD(misnamed, (double, t), (double, depth));
IST_RECORD(mistyped, (float, t));
IST_RECORD(misshapen, (double, point, 2));

static void a_record_chooses_what_a_contact_holds(void) {
    ist_intersect_options options = {.device = device};
    ist_jagged *rows = NULL;
    CHECK_OK(
        ist_mesh_intersect_all(sheets, starts(1), ends(1), IST_TYPE(facing), NULL, &options, &rows, NULL));
    host_rows found = take_rows(rows);
    CHECK_EQUAL(found.offsets[1], SHEETS);
    for (const facing *item = found.items; item < (const facing *)found.items + SHEETS; item++)
        CHECK(item->normal[0] == 0 && item->normal[1] == 0 && item->normal[2] == 1);
    free_rows(found);
    const ist_type *bad[] = {IST_TYPE(misnamed), IST_TYPE(mistyped), IST_TYPE(misshapen), IST_TYPE(double)};
    const char *causes[] = {"the field 'depth'", "1 of float64", "3 of float64", "must be a record"};
    for (size_t k = 0; k < sizeof causes / sizeof *causes; k++)
        CHECK_FAILS(ist_mesh_intersect_all(sheets, starts(1), ends(1), bad[k], NULL, &options, &rows, NULL),
                    IST_INVALID_ARGUMENT, causes[k]);
}

static void no_segments_and_no_contacts_give_empty_rows(void) {
    ist_mesh *empty = NULL;
    CHECK_OK(ist_mesh_create((ist_triples){0}, (ist_triples){0}, NULL, &empty));
    for (size_t count = 0; count < 2; count++) {
        ist_jagged *rows = NULL;
        CHECK_OK(ist_mesh_intersect_all(count ? empty : sheets, starts(count), ends(count), NULL, NULL,
                                        &(ist_intersect_options){.device = device, .are_rays = true}, &rows,
                                        NULL));
        CHECK(ist_jagged_row_count(rows) == count && ist_jagged_capacity(rows) == 0);
        ist_jagged_release(rows);
    }
    ist_mesh_release(empty);
}

static void check_places(ist_mesh *boxes) {
    struct {
        int32_t surface;
        uint8_t where, contains;
    } places[FEW];
    ist_locate_outputs outputs = {{&places->contains, sizeof *places},
                                  {&places->where, sizeof *places},
                                  {&places->surface, sizeof *places}};
    CHECK_OK(ist_mesh_locate(boxes, ends(FEW), &(ist_intersect_options){.device = device}, &outputs, NULL));
    for (size_t i = 0; i < FEW; i++) {
        int64_t sheets_met = expected_count(i);
        ist_where where = !sheets_met                          ? IST_OUTSIDE
                          : height_of(i) == (double)sheets_met ? IST_ON_SURFACE
                          : sheets_met % 2                     ? IST_INSIDE
                                                               : IST_OUTSIDE;
        CHECK(places[i].where == where && places[i].contains == (where != IST_OUTSIDE));
        CHECK_EQUAL(places[i].surface, where == IST_OUTSIDE ? -1 : (sheets_met - 1) / 2);
    }
}

static void check_intervals(ist_mesh *boxes) {
    ist_jagged *rows = NULL;
    CHECK_OK(ist_mesh_intervals(boxes, starts(FEW), ends(FEW), NULL,
                                &(ist_intersect_options){.device = device}, &rows, NULL));
    host_rows found = take_rows(rows);
    for (size_t i = 0; i < FEW; i++) {
        const ist_interval *row = (const ist_interval *)found.items + found.offsets[i];
        int64_t count = expected_count(i) ? (int64_t)ceil((height_of(i) - 1) / 2) : 0;
        CHECK_EQUAL(found.offsets[i + 1] - found.offsets[i], count);
        for (int k = 0; k < count; k++) {
            CHECK(row[k].surface == k && (row[k].triangle[1] < 0) == (height_of(i) < 2 * k + 2));
            CHECK(fabs(row[k].distance[0] - (2 * k + 1)) < 1e-13);
            CHECK(fabs(row[k].distance[1] - fmin(2 * k + 2, height_of(i))) < 1e-13);
        }
    }
    free_rows(found);
}

static void ask_from_thread(void *boxes, uint32_t worker) {
    (worker % 2 ? check_places : check_intervals)(boxes);
}

static void threads_may_race_to_be_the_first_to_ask_about_solids(void) {
    ist_mesh *boxes = create_boxes();
    isti_run_workers(4, ask_from_thread, boxes);
    check_places(boxes);
    check_intervals(boxes);
    ist_mesh_release(boxes);
}

static ist_status find_all_contacts(canceller *c) {
    ist_intersect_options options = {.device = device, .progress = cancel_on_cue, .progress_context = c};
    ist_jagged *rows = NULL;
    IST_TRY(ist_mesh_intersect_all(sheets, starts(FEW), ends(FEW), NULL, NULL, &options, &rows, NULL));
    check_contacts(rows, FEW);
    return IST_OK;
}

static void either_pass_can_be_cancelled(void) {
    CHECK_EQUAL(cancel_at_each_call(find_all_contacts), FEW);
}

int main(int count, char **words) {
    CHECK(count == 2);
    CHECK_OK(ist_device_get(words[1], &device));
    sheets = create_sheets(1);
    segments = create_segments(IST_FLOAT32, 1, MANY);
    RUN(rows_may_be_wanted_in_any_space);
    RUN(rows_span_chunks_and_progress_only_rises);
    RUN(either_pass_can_be_cancelled);
    RUN(a_record_chooses_what_a_contact_holds);
    RUN(no_segments_and_no_contacts_give_empty_rows);
    RUN(threads_may_race_to_be_the_first_to_ask_about_solids);
    ist_mesh_release(sheets);
    free(segments);
    return 0;
}
