/* A new working folder for a test, and whole files in it. */
#ifndef TESTS_IO_SCRATCH_H
#define TESTS_IO_SCRATCH_H

#include "check.h"

#include <unistd.h>

static char scratch_folder[] = "scratch-XXXXXX";

static inline void enter_scratch_folder(void) {
    CHECK(mkdtemp(scratch_folder) && chdir(scratch_folder) == 0);
}

/* It fails if any file is left. */
static inline void leave_scratch_folder(void) {
    CHECK(chdir("..") == 0 && rmdir(scratch_folder) == 0);
}

static inline void write_file(const char *path, const char *text, int times) {
    FILE *file = fopen(path, "w");
    CHECK(file);
    for (int i = 0; i < times; i++)
        fputs(text, file);
    CHECK(fclose(file) == 0);
}

static inline bool file_begins_with(const char *path, const char *text) {
    char start[64] = "";
    FILE *file = fopen(path, "r");
    CHECK(file);
    size_t length = fread(start, 1, sizeof start, file);
    fclose(file);
    return length >= strlen(text) && memcmp(start, text, strlen(text)) == 0;
}

#endif
