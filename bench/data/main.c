/* What views, launches and containers cost on a GPU, each beside the plain way.  Usage: bench_data */
#include "race.h"
#include "report.h"

#include <stdio.h>

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    ist_device_info info;
    require(ist_device_get("cuda:0", &device));
    require(ist_device_describe(device, &info));
    require(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &memory));
    require(ist_stream_create(device, &stream));
    printf("%s; each figure is the median of interleaved runs\n", info.model);
    bool met = race_views();
    met &= race_launches();
    met &= race_appends();
    met &= race_uploads();
    return !met && targets_apply_to(info.model);
}
