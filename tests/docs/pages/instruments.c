#include "harness.h"

static void *terrain;

static ist_status load_terrain(ist_resource *from) {
    terrain = allocated(from, 100);
    return IST_OK;
}

static void print_line(void *context, const char *line) {
    puts(line);
}

static ist_status run_page(void) {
    IST_TRY(ist_log_create(parsed("pool(cuda)"), &(ist_log_options){.callback = print_line}, &resource));
    /* page: Labels */
    ist_deallocate(resource, terrain, 100, stream);
    CHECK(ist_label_set(NULL).text[0] == 0);
    return IST_OK;
}
