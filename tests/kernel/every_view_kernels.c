/* Compiled with the tests and again at run time. It uses each kind of view, and each part of the prelude. */
#include "every_view_kernels.h"

IST_CONSTANT int32_t scales[2] = {100, 1000};

IST_KERNEL(visit, visit_arguments, a, i) {
    walk w = walk_make(a.slab, a.walkers, ist_id_cast(walker_id, i));
    ist_slot(w, inside) = ist_id_cast(layer_id, i);
    layer here = ist_load(a.slab.layers, ist_slot(w, inside));
    ist_random random = ist_random_start(1, i);
    ist_slot(w, steps) = (int32_t)(1e6 * ist_exp(ist_random_normal(&random)));
    ist_item(ist_slot_row(w, trail), 1) = here.depth * a.slab.gain;
    ist_set_row(layer, a.survey.columns, ist_slot(w, inside), here);
    ist_atomic_add_i32(a.survey.total, here.weights[1]);
    ist_append(a.found, ist_item(ist_row(a.rows, i), 1) * scales[i]);
    layer_range taken = ist_take(a.spare, 1);
    ist_at(a.spare, taken.begin) = here;
}

typedef struct counter {
    uint32_t count;
} counter;

IST_BLOCK_KERNEL(count_threads, count_arguments, a, block, counter, shared) {
    IST_PHASE (block, thread) {
        if (thread.rank == 0)
            shared->count = 0;
    }
    IST_PHASE (block, thread) {
        ist_shared_atomic_add_u32(&shared->count, 1);
    }
    IST_PHASE (block, thread) {
        if (thread.rank == 0)
            ist_atomic_add_u32(a.total, shared->count);
    }
}
