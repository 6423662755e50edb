/* Whether to take the CPU's vector paths. They are built only where ISTI_HAS_AVX2 is defined. */
#ifndef ISTI_GEOMETRY_AVX2_H
#define ISTI_GEOMETRY_AVX2_H

#include <isthmus/device.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline bool isti_uses_avx2(const ist_device *device) {
#ifdef ISTI_HAS_AVX2
    const char *setting = getenv("ISTHMUS_AVX2");
    return device == ist_device_cpu() && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           !(setting && strcmp(setting, "0") == 0);
#else
    (void)device;
    return false;
#endif
}

#endif
