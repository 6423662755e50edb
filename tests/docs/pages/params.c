#include "harness.h"

IST_RECORD(hit, (double, deposit));
IST_ID(slot);
IST_STATE(dose, slot, (double, total));

typedef struct dose_settings {
    uint64_t most_hits;
} dose_settings;

/* page: * */

#ifndef KERNELS
static ist_status attach(uint64_t count) {
    ist_aux_registry *registry = NULL;
    ist_aux_states *states = NULL;
    ist_state *state = NULL;
    ist_aux_id id;
    dose_settings *settings = malloc(sizeof *settings);
    CHECK(settings);
    settings->most_hits = 9;
    IST_TRY(ist_aux_registry_create(&registry));
    /* page: Auxiliary data */
    CHECK(ist_state_slot_count(state) == count && ist_fixed_vector_capacity(hits) == 9);
    return IST_OK;
}

static ist_status finish_wrongly(void) {
    matter_builder b;
    ist_params *params = NULL;
    IST_TRY(ist_params_begin(matter, &b));
    for (int i = 0; i < 3; i++)
        ist_params_push(b.parts, (part){ist_null(element_id), 1});
    ist_params_push(b.materials, (material){1, {{0}, {7}}});
    return ist_params_finish(&b, resource, stream, &params);
}

static ist_status run_page(void) {
    uint64_t count = 4;
    ist_kernel *kernel = page_kernel("slow");
    ist_params *params = NULL;
    ist_state *state = NULL;
    /* page: Params, state and views */
    CHECK(sum_of(ist_part_of(ist_state_ref(state), "energy")) == -0.4);
    print_failure(finish_wrongly());
    return attach(count);
}
#endif
