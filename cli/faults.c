#include "faults.h"

#include "progress.h"

#include <isthmus/resource.h>

#include <inttypes.h>
#include <stdio.h>

static _Atomic uint64_t faults;

static void print_fault(void *context, const char *message) {
    (void)context;
    faults++;
    cli_progress_erase();
    fprintf(stderr, "isthmus: %s\n", message);
}

void cli_faults_watch(void) {
    ist_misuse_set_handler(print_fault, NULL);
}

ist_status cli_faults_check(void) {
    uint64_t count = faults;
    if (count == 0)
        return IST_OK;
    return ist_fail(IST_BAD_DATA, "a memory resource reported %" PRIu64 " fault%s, shown above", count,
                    count == 1 ? "" : "s");
}
