/* What views, launches and containers cost on a GPU, each beside the plain way.  Usage: bench_data */
#include "races.h"
#include "report.h"

IST_DECLARE_PROGRAM(data_bench_program);

ist_kernel *find_kernel(const char *name) {
    ist_kernel *kernel = NULL;
    require(ist_kernel_load(device, data_bench_program(), name, &kernel));
    return kernel;
}

int main(void) {
    bool has_targets = start_races();
    bool met = race_views();
    met &= race_launches();
    met &= race_appends();
    met &= race_uploads();
    return !met && has_targets;
}
