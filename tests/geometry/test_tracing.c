/* How tracing takes its parts and options, on one device. test_voxels.py tests the geometry. */
#include "geometry/tracing/rig.h"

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
