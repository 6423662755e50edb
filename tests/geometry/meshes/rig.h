/* The arrays that the tests of meshes share. Copies last until forget_copies(). */
#ifndef TESTS_GEOMETRY_MESHES_RIG_H
#define TESTS_GEOMETRY_MESHES_RIG_H

#include "base/internal.h"
#include "base/random.h"
#include "device/features.h"
#include "geometry/scene.h"

#include <isthmus/isthmus.h>

#include <math.h>

enum {
    VERTICES = 4 * SHEETS,
    TRIANGLES = 2 * SHEETS,
    PADDED_TRIANGLES = 2000, /* not tiny; the rest have no area */
    SEGMENTS = 210,
    MOST_BLOCKS = 16
};

extern ist_device *device;
extern bool is_cpu, is_emu;
extern uint64_t seed;
extern double points[VERTICES][3]; /* of scene.h's sheets */
extern uint32_t corners[PADDED_TRIANGLES][3];

char *copy_to(ist_space space, const void *data, size_t bytes);
void forget_copies(void);
ist_space own_memory(void);
ist_space host_memory(void);
ist_triples vertices_in(ist_space space, double (*given)[3]);
ist_mesh *create_in(ist_space space, double (*given)[3], uint64_t count, ist_tree_builder builder);
ist_mesh_tree_info tree_of(ist_mesh *mesh, ist_device *where);
ist_status count_here(ist_mesh *mesh);
ist_device_counters counters(void);
uint64_t live_bytes(void);
void scatter(double (*out)[3]);

/* arrays.c */
void arrays_may_have_any_place_type_and_stride(void);
void the_first_fault_is_named_wherever_it_lies(void);
void wrong_calls_are_refused(void);
void the_copy_follows_the_stream(void);
void a_held_mesh_stays_off_the_host_until_it_is_fetched(void);
void the_holder_answers_by_default(void);

/* builds.c */
void auto_goes_by_the_job_and_a_choice_overrides_it(void);
void builds_and_refits_can_be_cancelled(void);
void a_series_of_refits_is_exact_and_holds_constant_memory(void);
void closedness_is_not_inherited(void);
void threads_may_race_to_fetch_build_and_refit(void);

/* failures.c */
void move_to_an_emu_with_no_pool(void);
void the_host_builds_if_the_device_lacks_room_unless_radix_was_asked_for(void);
void no_failed_copy_or_allocation_leaks(void);

#endif
