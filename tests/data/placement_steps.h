/* What the steps of the model test share. */
#ifndef TESTS_DATA_PLACEMENT_STEPS_H
#define TESTS_DATA_PLACEMENT_STEPS_H

#include "data/placement_kernels.h"
#include "data/placement_rig.h"

IST_DECLARE_PROGRAM(placement_test_program);

#define ARRAYS 2

extern model models[ARRAYS];

/* test_placement_model.c */

bool holds_cells(void);
model *any_model(void);
ist_device *any_side(void);
change change_for(ist_access access);
word changed_word(change how, word old, word added);

/* These go round each call under test. */
void begin_call(void);

/* Tells whether the call succeeded. One that is refused changes nothing. One that meets trouble may have
 * moved the data anywhere, but loses none. */
bool end_call(ist_status status, bool is_allowed);

void expect_placed(model *m);
void check_models(void);

/* placement_leases.c */

void acquire_parts(void);
void export_part(void);
void use_export(void);
void release_lease(void);
void change_stream(void);
void end_leases(void);

#endif
