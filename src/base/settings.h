/* Settings from the environment that more than one part reads. */
#ifndef ISTI_BASE_SETTINGS_H
#define ISTI_BASE_SETTINGS_H

#include <stdlib.h>
#include <string.h>

/* The name in ISTHMUS_DEVICE, or null if that leaves the choice to the library. */
static inline const char *isti_preset_device(void) {
    const char *name = getenv("ISTHMUS_DEVICE");
    return name && name[0] != '\0' && strcmp(name, "auto") != 0 ? name : NULL;
}

#endif
