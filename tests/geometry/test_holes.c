/* Drill holes in memory, against circles and against contacts that lie exactly on joints. */
#include <isthmus/holes.h>

#include "base/internal.h"
#include "check.h"

#include <math.h>

#define DEGREE (M_PI / 180)
#define CHECK_NEAR(actual, expected, error) CHECK(fabs((actual) - (expected)) <= (error))

enum {
    MOST_RESULTS = 8,
    MOST_BOXES = 4
};

static ist_hole_query_options query;

static const double origins[][3] = {{0, 0, 0}, {512345.678, 7012345.678, 1234.5}};

static ist_holes *make_hole(const double at[3], double length, const ist_station *stations, size_t count) {
    ist_holes *holes = NULL;
    ist_collar collar = {"H", {at[0], at[1], at[2]}, length};
    CHECK_OK(
        ist_holes_create(&collar, 1, stations, count, &(ist_holes_options){IST_DIP_SIGN_POSITIVE}, &holes));
    return holes;
}

/* From straight down to level, towards the azimuth, on a circle of that radius. */
static ist_holes *make_quarter(const double at[3], double radius, double azimuth) {
    double length = radius * M_PI / 2;
    return make_hole(at, length, (ist_station[]){{0, 0, 0, 90}, {0, length, azimuth, 0}}, 2);
}

static void check_position(const ist_holes *holes, double depth, const double origin[3],
                           const double offset[3], double error) {
    double point[3];
    CHECK_OK(ist_holes_positions(holes, 0, &depth, 1, point));
    for (int axis = 0; axis < 3; axis++)
        CHECK_NEAR(point[axis], origin[axis] + offset[axis], error);
}

/* Each box is its least and greatest corners, is a surface of its own, and has its normals outwards. */
static ist_mesh *make_boxes(const double *boxes, uint32_t count) {
    static const uint32_t faces[12][3] = {{0, 2, 3}, {0, 3, 1}, {4, 5, 7}, {4, 7, 6}, {0, 1, 5}, {0, 5, 4},
                                          {2, 6, 7}, {2, 7, 3}, {0, 4, 6}, {0, 6, 2}, {1, 3, 7}, {1, 7, 5}};
    static const char *const names[MOST_BOXES] = {"a", "b", "c", "d"};
    double vertices[MOST_BOXES * 8][3];
    uint32_t triangles[MOST_BOXES * 12][3], surfaces[MOST_BOXES * 12];
    for (uint32_t axis = 0; axis < 3; axis++) {
        for (uint32_t i = 0; i < 8 * count; i++)
            vertices[i][axis] = boxes[i / 8 * 6 + (i >> axis & 1) * 3 + axis];
        for (uint32_t i = 0; i < 12 * count; i++) {
            triangles[i][axis] = i / 12 * 8 + faces[i % 12][axis];
            surfaces[i] = i / 12;
        }
    }
    ist_mesh *mesh = NULL;
    CHECK_OK(ist_mesh_create((ist_triples){vertices, IST_FLOAT64, UINT64_C(8) * count},
                             (ist_triples){triangles, IST_UINT32, UINT64_C(12) * count},
                             &(ist_mesh_options){.surfaces = &(ist_surfaces){names, count, surfaces}},
                             &mesh));
    return mesh;
}

typedef struct results {
    uint64_t crossing_count, interval_count, chords;
    ist_hole_crossing crossings[MOST_RESULTS];
    ist_hole_interval intervals[MOST_RESULTS];
} results;

static results meet_boxes(const ist_holes *holes, const double *boxes, uint32_t count) {
    ist_mesh *mesh = make_boxes(boxes, count);
    results found = {0};
    ist_jagged *crossings = NULL, *intervals = NULL;
    ist_hole_query_summary summary;
    CHECK_OK(ist_holes_crossings(holes, mesh, NULL, &query, &crossings, &summary));
    CHECK_OK(ist_holes_intervals(holes, mesh, NULL, &query, &intervals, NULL));
    CHECK_OK(ist_jagged_read_row(crossings, 0, MOST_RESULTS, NULL, IST_TYPE(ist_hole_crossing),
                                 found.crossings, &found.crossing_count));
    CHECK_OK(ist_jagged_read_row(intervals, 0, MOST_RESULTS, NULL, IST_TYPE(ist_hole_interval),
                                 found.intervals, &found.interval_count));
    CHECK(summary.device == query.device && summary.results == found.crossing_count);
    found.chords = summary.chords;
    ist_jagged_release(crossings);
    ist_jagged_release(intervals);
    ist_mesh_release(mesh);
    return found;
}

static void positions_lie_on_the_circle_and_east_is_x(void) {
    const double radius = 300;
    for (size_t k = 0; k < ISTI_LENGTH(origins); k++)
        for (int azimuth = 0; azimuth <= 360; azimuth += 45) {
            ist_holes *holes = make_quarter(origins[k], radius, azimuth);
            for (int step = 0; step < 9; step++) {
                double turn = step * 10 * DEGREE, across = radius * (1 - cos(turn));
                check_position(holes, radius * turn, origins[k],
                               (double[]){across * sin(azimuth * DEGREE), across * cos(azimuth * DEGREE),
                                          -radius * sin(turn)},
                               k ? 2e-9 : 1e-12);
            }
            ist_holes_release(holes);
        }
}

/* The sideways drift of a level arc is 2 R sin^2(turn / 2). */
static void a_tiny_dogleg_keeps_its_digits(void) {
    for (int exponent = 1; exponent <= 15; exponent++) {
        double degrees = pow(10, -exponent), turn = degrees * DEGREE, depth = 100, point[3];
        ist_holes *holes =
            make_hole(origins[0], depth, (ist_station[]){{0, 0, 0, 0}, {0, depth, degrees, 0}}, 2);
        CHECK_OK(ist_holes_positions(holes, 0, &depth, 1, point));
        CHECK_NEAR(point[0] / (2 * depth / turn * pow(sin(turn / 2), 2)), 1, 1e-14);
        ist_holes_release(holes);
    }
}

static void an_azimuth_from_359_to_1_turns_the_short_way(void) {
    ist_holes *holes = make_hole(origins[0], 100, (ist_station[]){{0, 0, 359, 0}, {0, 100, 1, 0}}, 2);
    double radius = 100 / (2 * DEGREE);
    check_position(holes, 50, origins[0], (double[]){-radius * (1 - cos(DEGREE)), radius * sin(DEGREE), 0},
                   1e-11);
    check_position(holes, 100, origins[0], (double[]){0, 2 * radius * sin(DEGREE), 0}, 1e-11);
    ist_holes_release(holes);
}

/* Between two directions that dip by 45 degrees and face north and east, the dogleg is 60. */
static void a_dogleg_counts_both_angles(void) {
    ist_holes *holes = make_hole(origins[0], 100, (ist_station[]){{0, 0, 0, 45}, {0, 100, 90, 45}}, 2);
    double each = 100 / (60 * DEGREE) * tan(30 * DEGREE) * M_SQRT1_2;
    check_position(holes, 100, origins[0], (double[]){each, each, -2 * each}, 1e-12);
    ist_holes_release(holes);
}

static void a_hole_is_straight_above_its_first_station_and_below_its_last(void) {
    double turned = 10 + 50 * M_PI, beyond[] = {-1, 400.5, NAN}, points[9];
    ist_holes *holes = make_hole(origins[0], 400, (ist_station[]){{0, turned, 90, 0}, {0, 10, NAN, 90}}, 2);
    check_position(holes, 0, origins[0], (double[]){0, 0, 0}, 0);
    check_position(holes, 4, origins[0], (double[]){0, 0, -4}, 0);
    check_position(holes, 400, origins[0], (double[]){100 + 400 - turned, 0, -110}, 1e-12);
    CHECK_OK(ist_holes_positions(holes, 0, beyond, 3, points));
    for (int i = 0; i < 9; i++)
        CHECK(isnan(points[i]));
    ist_holes_release(holes);
}

/* The hole enters the box's top at a turn of 30 degrees, and leaves its east face at 60. */
static void crossings_and_intervals_of_an_arc_keep_to_the_tolerance(void) {
    const double radius = 400, tolerances[] = {0, 0.1, 1e-6};
    for (size_t k = 0; k < ISTI_LENGTH(origins); k++)
        for (size_t i = 0; i < ISTI_LENGTH(tolerances); i++) {
            const double *at = origins[k],
                         error = tolerances[i] > 0 ? tolerances[i] : IST_HOLE_DEFAULT_TOLERANCE;
            ist_holes *holes = make_quarter(at, radius, 90);
            query.tolerance = tolerances[i];
            results found = meet_boxes(
                holes, (double[]){at[0] - 9, at[1] - 9, at[2] - 900, at[0] + 200, at[1] + 9, at[2] - 200}, 1);
            CHECK(found.crossing_count == 2 && found.interval_count == 1);
            CHECK_NEAR((double)found.chords, M_PI / 4 / acos(1 - error / radius), 1.01);
            for (int end = 0; end < 2; end++) {
                const ist_hole_crossing *crossing = &found.crossings[end];
                CHECK_NEAR(crossing->depth, radius * (end + 1) * 30 * DEGREE, error);
                CHECK_EQUAL(crossing->side, end ? 1 : -1);
                check_position(holes, crossing->depth, origins[0], crossing->point, error);
                CHECK(found.intervals[0].depth[end] == crossing->depth);
                CHECK_EQUAL(found.intervals[0].triangle[end], crossing->triangle);
            }
            CHECK_NEAR(found.intervals[0].from[2], at[2] - 200, 1e-8);
            CHECK_NEAR(found.intervals[0].to[0], at[0] + 200, 1e-8);
            ist_holes_release(holes);
        }
    query.tolerance = 0;
}

/* The joint at a depth of 64 is on the diagonal of the first box's bottom, and on the second's top. */
static void a_crossing_on_a_joint_and_an_edge_counts_once_a_surface(void) {
    ist_holes *holes = make_hole(origins[0], 99, (ist_station[]){{0, 64, 0, 90}, {0, 99, 30, 80}}, 2);
    results found = meet_boxes(holes, (double[]){-50, -50, -64, 50, 50, 0, -50, -50, -500, 50, 50, -64}, 2);
    CHECK(found.crossing_count == 3 && found.interval_count == 2);
    const ist_hole_crossing *crossings = found.crossings;
    CHECK(crossings[0].depth == 0 && crossings[0].surface == 0 && crossings[0].side == -1);
    CHECK(crossings[1].depth == 64 && crossings[1].surface == 0 && crossings[1].side == 1);
    CHECK(crossings[2].depth == 64 && crossings[2].surface == 1 && crossings[2].side == -1);
    const ist_hole_interval *intervals = found.intervals;
    CHECK(intervals[0].depth[0] == 0 && intervals[0].depth[1] == 64 && intervals[0].surface == 0);
    CHECK(intervals[1].depth[0] == 64 && intervals[1].depth[1] == 99 && intervals[1].surface == 1);
    CHECK(intervals[0].triangle[1] == crossings[1].triangle &&
          intervals[1].triangle[0] == crossings[2].triangle);
    CHECK_EQUAL(intervals[1].triangle[1], -1);
    ist_holes_release(holes);
}

/* The joint is at z = 0. Both faces of the leaf are so near it that t rounds to 1 in the chord above. */
static void contacts_beside_a_joint_are_not_merged(void) {
    ist_holes *holes =
        make_hole((double[]){1, 2, 64}, 99, (ist_station[]){{0, 64, 0, 90}, {0, 99, 30, 80}}, 2);
    const double leaves[][2] = {{-1e-30, 1e-30}, {0, 1e-30}, {-1e-30, 0}, {1e-30, 2e-30}};
    for (size_t i = 0; i < ISTI_LENGTH(leaves); i++) {
        results found = meet_boxes(holes, (double[]){-50, -50, leaves[i][0], 50, 50, leaves[i][1]}, 1);
        CHECK(found.crossing_count == 2 && found.crossings[0].side == -1 && found.crossings[1].side == 1);
        CHECK(found.interval_count == 1 && found.intervals[0].depth[0] == 64);
    }
    ist_holes_release(holes);
}

/* A hole that begins with that dip is level at a depth of 100, on the face between two boxes. */
static results meet_at_turn(double dip, double last_dip, bool is_box_ahead) {
    ist_station stations[] = {{0, 0, 90, dip}, {0, 100, 90, 0}, {0, 200, 90, last_dip}};
    ist_holes *holes = make_hole(origins[0], 200, stations, 3);
    double turn[3], box[] = {-500, -500, -500, 500, 500, 500};
    CHECK_OK(ist_holes_positions(holes, 0, (double[]){100}, 1, turn));
    box[(dip > 0) == is_box_ahead ? 5 : 2] = turn[2];
    results found = meet_boxes(holes, box, 1);
    CHECK(found.crossing_count == 1 && found.crossings[0].depth == 100 && found.crossings[0].side == 0);
    ist_holes_release(holes);
    return found;
}

static void a_hole_that_touches_and_turns_back_has_no_side(void) {
    for (int dip = -30; dip <= 30; dip += 60) {
        CHECK_EQUAL(meet_at_turn(dip, -dip, true).interval_count, 0);
        results inside = meet_at_turn(dip, -dip, false);
        CHECK_EQUAL(inside.interval_count, 1);
        CHECK(inside.intervals[0].depth[0] == 0 && inside.intervals[0].depth[1] == 200);
    }
}

/* A box has its bottom, but not its top. */
static void a_hole_that_lands_on_a_face_and_runs_along_it_has_no_side(void) {
    CHECK_EQUAL(meet_at_turn(30, 0, true).interval_count, 0);
    results beneath = meet_at_turn(-30, 0, true);
    CHECK_EQUAL(beneath.interval_count, 1);
    CHECK(beneath.intervals[0].depth[0] == 100 && beneath.intervals[0].depth[1] == 200);
}

static bool stop_at_once(void *context, uint64_t done, uint64_t total) {
    (void)context;
    return done == total;
}

/* Every third hole is too short to reach the box, and each of the others is endless. */
static void rows_keep_their_holes_across_batches(void) {
    enum {
        COUNT = 5000
    };
    static ist_collar collars[COUNT];
    for (int i = 0; i < COUNT; i++)
        collars[i] = (ist_collar){.position = {1, 2, i + 1}, .length = i % 3 ? 0 : 0.5};
    ist_holes *holes = NULL;
    CHECK_OK(ist_holes_create(collars, COUNT, NULL, 0, NULL, &holes));
    CHECK(strcmp(ist_holes_id(holes, 12), "12") == 0 && isinf(ist_holes_length(holes, 1)));
    ist_mesh *mesh = make_boxes((double[]){-9, -9, -10, 9, 9, 0}, 1);
    ist_jagged *rows = NULL;
    CHECK_OK(ist_holes_intervals(holes, mesh, NULL, &query, &rows, NULL));
    const int64_t *offsets = ist_jagged_offsets(rows);
    const ist_hole_interval *intervals = ist_jagged_data(rows);
    for (int i = 0; i < COUNT; i++) {
        CHECK_EQUAL(offsets[i + 1] - offsets[i], i % 3 != 0);
        if (i % 3)
            CHECK_NEAR(intervals[offsets[i]].depth[1], i + 11, 1e-9);
    }
    ist_jagged_release(rows);
    ist_hole_query_options stopped = {.device = query.device, .progress = stop_at_once};
    CHECK_FAILS(ist_holes_crossings(holes, mesh, NULL, &stopped, &rows, NULL), IST_CANCELLED, "cancelled");
    ist_holes_release(holes);

    CHECK_OK(ist_holes_create(NULL, 0, NULL, 0, NULL, &holes));
    CHECK_OK(ist_holes_crossings(holes, mesh, NULL, &query, &rows, NULL));
    CHECK_EQUAL(ist_jagged_row_count(rows), 0);
    ist_jagged_release(rows);
    ist_holes_release(holes);
    ist_mesh_release(mesh);
}

static void bad_arrays_and_options_are_named(void) {
    ist_holes *holes = NULL;
    ist_collar collar = {"H", {0, 0, 0}, 100};
    ist_station turns_back[] = {{0, 0, 10, 0}, {0, 50, 190, 0}};
    CHECK_FAILS(ist_holes_create(&collar, 1, turns_back, 2, NULL, &holes), IST_BAD_DATA,
                "station 1: hole 'H': the direction reverses between the depths 0 and 50");
    CHECK_FAILS(ist_holes_create(&collar, 1, &(ist_station){1}, 1, NULL, &holes), IST_BAD_DATA,
                "is of hole 1");
    CHECK_FAILS(ist_holes_create(&(ist_collar){"H", {0, INFINITY, 0}}, 1, NULL, 0, NULL, &holes),
                IST_BAD_DATA, "collar 0: hole 'H': y is inf");
    CHECK_FAILS(ist_holes_create(&collar, 1, NULL, 0, &(ist_holes_options){.assumed_length = 5}, &holes),
                IST_INVALID_ARGUMENT, "assumed length");
    CHECK_FAILS(ist_holes_create(&collar, UINT64_MAX, NULL, 0, NULL, &holes), IST_OVER_LIMIT, "collars");

    holes = make_quarter(origins[0], 100, 0);
    ist_mesh *mesh = make_boxes((double[]){0, 0, 0, 1, 1, 1}, 1);
    ist_jagged *rows = NULL;
    CHECK_FAILS(ist_holes_crossings(holes, mesh, NULL, &(ist_hole_query_options){1e-300}, &rows, NULL),
                IST_OVER_LIMIT, "hole 'H' needs more than");
    CHECK_FAILS(ist_holes_crossings(holes, mesh, NULL, &(ist_hole_query_options){NAN}, &rows, NULL),
                IST_INVALID_ARGUMENT, "tolerance");
    CHECK_FAILS(ist_holes_positions(holes, 1, NULL, 0, NULL), IST_INVALID_ARGUMENT, "no hole 1");
    ist_mesh_release(mesh);
    ist_holes_release(holes);
}

static bool stop(void *context, uint64_t done, uint64_t total) {
    (void)context, (void)done, (void)total;
    return false;
}

static void frames_are_joined_by_their_ids_and_can_be_read_back(void) {
    const double zeros[3] = {0};
    const ist_hole_column collars[] = {
        {"East", zeros},
        {"North", zeros},
        {"RL", (double[]){1, 1, NAN}, (const char *[]){NULL, "", "2,5"}},
        {"BHID", (double[]){7, 7, NAN}, (const char *[]){NULL, NULL, " Deep "}}};
    const ist_hole_column surveys[] = {{NULL, NULL, (const char *[]){"deep", "deep", "7"}},
                                       {NULL, (double[]){40, 0, 0}},
                                       {NULL, zeros},
                                       {NULL, (double[]){-80, -70, -90}}};
    ist_hole_tables tables = {.collars_frame = &(ist_hole_frame){collars, 4, 3},
                              .surveys_frame = &(ist_hole_frame){surveys, 4, 3}};
    ist_holes *holes = NULL;
    CHECK_OK(ist_holes_load(&tables, NULL, &holes));
    ist_holes_info info;
    CHECK_OK(ist_holes_describe(holes, &info));
    CHECK(info.id_column == 3);
    CHECK(ist_holes_row(holes, 1) == 2 && ist_holes_row(holes, 2) == -1);
    int64_t found[3];
    CHECK_OK(
        ist_holes_find(holes, &(ist_hole_column){.texts = (const char *[]){"DEEP", "007", "7"}}, 3, found));
    CHECK(found[0] == 1 && found[1] == -1 && found[2] == 0);
    ist_collar collar;
    ist_station station;
    uint64_t count = 0;
    CHECK_OK(ist_holes_get(holes, 1, 1, &collar, &station, &count));
    CHECK(collar.position[2] == 2.5 && collar.length == 40 && collar.dip == 70);
    CHECK(count == 1 && station.depth == 40 && station.dip == 80);
    CHECK_FAILS(ist_holes_get(holes, 2, 0, &collar, NULL, &count), IST_INVALID_ARGUMENT, "no hole 2");
    ist_holes_release(holes);

    CHECK_FAILS(ist_holes_load(&tables, &(ist_holes_options){.progress = stop}, &holes), IST_CANCELLED,
                "cancelled");
    tables.surveys_path = "surveys.csv";
    CHECK_FAILS(ist_holes_load(&tables, NULL, &holes), IST_INVALID_ARGUMENT, "both a path and a frame");
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    CHECK_OK(ist_device_get(argv[1], &query.device));
    RUN(positions_lie_on_the_circle_and_east_is_x);
    RUN(a_tiny_dogleg_keeps_its_digits);
    RUN(an_azimuth_from_359_to_1_turns_the_short_way);
    RUN(a_dogleg_counts_both_angles);
    RUN(a_hole_is_straight_above_its_first_station_and_below_its_last);
    RUN(crossings_and_intervals_of_an_arc_keep_to_the_tolerance);
    RUN(a_crossing_on_a_joint_and_an_edge_counts_once_a_surface);
    RUN(contacts_beside_a_joint_are_not_merged);
    RUN(a_hole_that_touches_and_turns_back_has_no_side);
    RUN(a_hole_that_lands_on_a_face_and_runs_along_it_has_no_side);
    RUN(rows_keep_their_holes_across_batches);
    RUN(frames_are_joined_by_their_ids_and_can_be_read_back);
    RUN(bad_arrays_and_options_are_named);
    return 0;
}
