#include "harness.h"

#include <signal.h>

/* page: * */

static ist_status run_page(void) {
    ist_mesh *mesh = sample_mesh("bunny.obj");
    sig_atomic_t was_interrupted = 1;
    /* page: Progress and cancellation */
    CHECK_EQUAL(status, IST_CANCELLED);
    return IST_OK;
}
