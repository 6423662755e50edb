/* A plug-in that links the library, and starts its threads. */
#include <isthmus/pipeline.h>

static ist_status do_nothing(void *context, const ist_chunk *chunk) {
    (void)context;
    (void)chunk;
    return IST_OK;
}

static ist_status run_on_threads(void) {
    ist_pipeline_options options = {.threads = 4};
    return ist_pipeline_run(ist_device_cpu(), NULL, 0, 1 << 20, do_nothing, NULL, &options);
}

__attribute__((visibility("default"))) ist_status (*const plugin_run)(void) = run_on_threads;
