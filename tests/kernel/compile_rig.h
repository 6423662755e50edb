/* What the tests of compilation at run time share. Each works in a folder of its own, which holds its cache
 * and its TMPDIR. */
#ifndef TESTS_KERNEL_COMPILE_RIG_H
#define TESTS_KERNEL_COMPILE_RIG_H

#include <isthmus/compile.h>

#include "device/fixtures.h"
#include "io/scratch.h"
#include "kernel/compile/workspace.h"

#include <sys/stat.h>

/* Sets a list of the options, and its count. */
#define LIST(singular, array) .singular##s = (array), .singular##_count = ISTI_LENGTH(array)

static inline void begin_compiling(void) {
    enter_scratch_folder();
    CHECK(mkdir("tmp", S_IRWXU) == 0 && mkdir("files", S_IRWXU) == 0);
    setenv("TMPDIR", "tmp", 1);
    setenv("ISTHMUS_CACHE", "cache", 1);
    unsetenv("ISTHMUS_CACHE_MIB");
}

/* It fails if a compilation left a file behind. */
static inline void end_compiling(void) {
    CHECK(rmdir("tmp") == 0);
    isti_workspace_remove("cache");
    isti_workspace_remove("files");
    leave_scratch_folder();
}

static inline ist_compile_cache_info cache_info(void) {
    ist_compile_cache_info info;
    CHECK_OK(ist_compile_cache_describe(&info));
    return info;
}

static inline void check_log_has(const char *words) {
    if (!strstr(ist_compile_log(), words))
        fprintf(stderr, "the log lacks \"%s\":\n%s", words, ist_compile_log());
    CHECK(strstr(ist_compile_log(), words));
}

static inline void check_log_is_empty(void) {
    fputs(ist_compile_log(), stderr);
    CHECK(!*ist_compile_log());
}

#endif
