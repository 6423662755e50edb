/* Failed allocations and copies, on emu. */
#include "rig.h"

/* A pool would hide most allocations, and try again after a failure. */
void move_to_an_emu_with_no_pool(void) {
    CHECK(setenv("ISTHMUS_RESOURCE", "stats(device)", 1) == 0);
    CHECK_OK(ist_device_get("emu:2", &device));
}

void the_host_builds_if_the_device_lacks_room_unless_radix_was_asked_for(void) {
    for (int is_asked = 0; is_asked < 2; is_asked++) {
        ist_mesh *mesh = create_in(host_memory(), points, PADDED_TRIANGLES,
                                   is_asked ? IST_TREE_BUILDER_RADIX : IST_TREE_BUILDER_AUTO);
        CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_allocation = 1}));
        ist_status status =
            ist_mesh_prepare(mesh, device, &(ist_mesh_prepare_options){.expected_queries = 1});
        if (is_asked)
            CHECK_FAILS(status, IST_OUT_OF_MEMORY, "placing a mesh of 2000 triangles on emu:2");
        else
            CHECK(status == IST_OK && tree_of(mesh, device).builder == IST_TREE_BUILDER_SAH);
        CHECK_OK(ist_emu_configure(device, NULL));
        CHECK_OK(count_here(mesh));
        ist_mesh_release(mesh);
    }
}

static ist_status create_refit_and_fetch(ist_triples vertices, ist_triples triangles) {
    ist_mesh *mesh = NULL, *moved = NULL;
    IST_TRY(ist_mesh_create(vertices, triangles, NULL, &mesh));
    ist_status status = ist_mesh_prepare(mesh, device, NULL);
    if (status == IST_OK)
        status = ist_mesh_create_refitted(mesh, vertices, NULL, &moved);
    if (status == IST_OK)
        status = ist_mesh_prepare(moved, device, NULL);
    if (status == IST_OK && (status = ist_mesh_fetch(moved)) != IST_OK) {
        CHECK(strstr(ist_last_error(), "fetching a mesh of 80 triangles to the host"));
        CHECK(ist_mesh_vertices(moved).data);
    }
    ist_mesh_release(mesh);
    ist_mesh_release(moved);
    return status;
}

void no_failed_copy_or_allocation_leaks(void) {
    ist_triples vertices = vertices_in(own_memory(), points);
    ist_triples triangles = {copy_to(own_memory(), corners, sizeof corners), IST_UINT32, TRIANGLES};
    uint64_t before = live_bytes(), nth = 0;
    for (ist_status status = IST_DEVICE_ERROR; status != IST_OK;) {
        CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_copy = ++nth}));
        status = create_refit_and_fetch(vertices, triangles);
        CHECK(status == IST_OK || status == IST_DEVICE_ERROR);
        CHECK_EQUAL(live_bytes(), before);
    }
    CHECK(nth > 6);
    ist_emu_counters start, end;
    CHECK_OK(ist_emu_configure(device, NULL));
    CHECK_OK(ist_emu_read_counters(device, &start));
    CHECK_OK(create_refit_and_fetch(vertices, triangles));
    CHECK_OK(ist_emu_read_counters(device, &end));
    for (nth = 1; nth <= end.allocations - start.allocations; nth++) {
        CHECK_OK(ist_emu_configure(device, &(ist_emu_options){.fail_allocation = nth}));
        /* The two copies and the verdict have no fallback, and the trees have the host. */
        ist_status status = create_refit_and_fetch(vertices, triangles);
        CHECK(status == IST_OUT_OF_MEMORY || (status == IST_OK && nth > 3));
        CHECK_EQUAL(live_bytes(), before);
    }
    CHECK_OK(ist_emu_configure(device, NULL));
    forget_copies();
}
