/* Where a mesh's arrays may lie, who builds its tree, and its refits, on one device. test_exactness.py puts
 * each kind of tree to the hard scenes. */
#include "geometry/meshes/rig.h"

int main(int count, char **words) {
    CHECK(count == 2);
    CHECK_OK(ist_device_get(words[1], &device));
    is_cpu = device == ist_device_cpu();
    is_emu = is_of_backend(device, "emu");
    ist_mesh *sheets = create_sheets(1);
    memcpy(points, ist_mesh_vertices(sheets).data, sizeof points);
    memcpy(corners, ist_mesh_triangles(sheets).data, TRIANGLES * sizeof *corners);
    ist_mesh_release(sheets);
    RUN(arrays_may_have_any_place_type_and_stride);
    RUN(the_first_fault_is_named_wherever_it_lies);
    RUN(wrong_calls_are_refused);
    RUN(the_copy_follows_the_stream);
    RUN_IF(!is_cpu, a_held_mesh_stays_off_the_host_until_it_is_fetched);
    RUN_IF(!is_cpu, the_holder_answers_by_default);
    RUN(auto_goes_by_the_job_and_a_choice_overrides_it);
    RUN(builds_and_refits_can_be_cancelled);
    RUN(a_series_of_refits_is_exact_and_holds_constant_memory);
    RUN(closedness_is_not_inherited);
    RUN(threads_may_race_to_fetch_build_and_refit);
    if (is_emu)
        move_to_an_emu_with_no_pool();
    RUN_IF(is_emu, the_host_builds_if_the_device_lacks_room_unless_radix_was_asked_for);
    RUN_IF(is_emu, no_failed_copy_or_allocation_leaks);
    return 0;
}
