/* The scenes and views that the tests of reading trees back share. */
#ifndef TESTS_GEOMETRY_READBACK_RIG_H
#define TESTS_GEOMETRY_READBACK_RIG_H

#include "base/internal.h"
#include "base/random.h"
#include "check.h"
#include "geometry/damage.h"
#include "geometry/scene.h"
#include "readback/snapshot.h"

#include <isthmus/copy.h>
#include <isthmus/emu.h>

enum {
    MOST_TRIANGLES = 3000,
    TRIANGLES = 90,
    PROBES = 3 * TRIANGLES
};

extern ist_device *device;
extern uint64_t seed;
extern int effort;
extern ist_tree_builder builder;
extern bool is_refitted; /* from the same corners, so that the links suit them */
extern double corners[MOST_TRIANGLES][3][3];

uint32_t below(size_t count);

/* It has two surfaces. */
ist_mesh *mesh_of_corners(uint32_t count);

/* On a lattice, so that corners, edges and planes are often shared. */
void scatter(uint32_t count, double unit, double offset);

/* A stray vertex gives the kernels the full form. */
ist_mesh *create_scene(uint32_t count, bool has_stray);

ist_mesh_tree *read_tree(ist_mesh *mesh);
ist_mesh_tree_info info_of(ist_mesh *mesh);

/* Through a corner or the middle of an edge, or anywhere. */
ist_mesh_tree_query random_query(uint32_t triangles, double unit);

bool view_has(const ist_mesh_tree *tree, ist_mesh_tree_write_options options, const char *words);
void show_in_every_way(const ist_mesh_tree *tree, const ist_mesh_tree_query *query);

/* sound.c */
void extreme_scenes_are_sound_and_explained(void);
void each_form_is_read(void);
void zero_areas_are_counted_exactly(void);
void the_padding_is_checked_exactly(void);
void explanations_have_the_answers_that_are_plain_to_see(void);

/* damaged.c */
void an_answer_is_confirmed_by_the_tree_that_was_read(void);
void ids_that_were_read_as_int32_are_named(void);
void a_build_that_stopped_early_is_named(void);
void both_causes_are_named_together(void);
void one_run_of_damage_is_a_stray_write(void);
void each_fault_is_found_and_marked_but_not_blamed_on_a_builder(void);
void a_chain_may_be_as_deep_as_the_stacks_and_no_deeper(void);
void random_damage_is_reported_or_changes_no_answer(void);

/* calls.c */
void the_tree_comes_from_the_device(void);
void the_copy_follows_the_stream_and_may_be_of_the_kernels_tree(void);
void wrong_calls_are_refused(void);

#endif
