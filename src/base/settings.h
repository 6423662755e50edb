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

/* Null if the variable is unset or empty, or the program runs with more rights than its user. */
static inline const char *isti_setting(const char *variable) {
    const char *value = secure_getenv(variable);
    return value && *value ? value : NULL;
}

/* TMPDIR, or /tmp. */
static inline const char *isti_scratch_folder(void) {
    const char *folder = isti_setting("TMPDIR");
    return folder ? folder : "/tmp";
}

#endif
