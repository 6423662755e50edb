/* The scene that the tests of tracing share, and checks of its results. */
#ifndef TESTS_GEOMETRY_TRACING_RIG_H
#define TESTS_GEOMETRY_TRACING_RIG_H

#include "base/internal.h"
#include "base/random.h"
#include "device/features.h"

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

extern const ist_voxel_grid grid;
extern ist_device *device;
extern const char *name;
extern ist_stream *stream;
extern track tracks[COUNT]; /* with their projections on the CPU */
extern float voxels[VOXELS], back_projection[VOXELS];

typedef struct parts {
    ist_part starts, ends, values;
} parts;

parts parts_at(track *items, uint64_t count);
parts parts_of(const ist_array *array);
ist_image *new_image(const char *preferred, const float *contents);
ist_array *new_table(const char *preferred);
ist_status project(ist_image *image, parts p, ist_voxels_options options, ist_voxels_summary *summary);
ist_status back_project(ist_image *image, parts p, ist_voxels_options options, ist_voxels_summary *summary);
void check_values(const track *found);
void check_table(ist_array *table);
void check_back_projection(ist_image *image, float times);
void check_rows(ist_jagged *rows, ist_stream *on);
void make_scene(void);
ist_resource *default_resource(int kind);
void configure(ist_emu_options options);

/* parts.c */
void placed_parts_cross_no_bus_and_back_projection_adds(void);
void segments_and_rows_may_lie_in_any_space(void);
void a_channel_or_a_component_is_traced_alone(void);
void the_cpus_back_projection_has_the_same_bits_on_any_threads(void);
void an_absent_device_gives_way_and_no_segments_work(void);
void bad_input_is_refused_by_name(void);
void a_capturing_stream_is_refused_and_its_capture_goes_on(void);

/* crowds.c */
void preparing_for_a_crowd_changes_no_answer(void);
void a_crowd_does_without_scratch_memory(void);

/* steps.c */
void no_step_leaves_its_box(void);

/* failures.c */
void a_full_device_gives_way_to_the_cpu(void);
void a_failed_copy_is_reported_and_loses_nothing(void);
void each_call_can_be_cancelled_and_watching_changes_no_result(void);
void a_call_that_only_queues_reports_just_its_start_and_its_end(void);

#endif
