/* What the two files of the table's test share. */
#ifndef TESTS_DATA_TABLE_RIG_H
#define TESTS_DATA_TABLE_RIG_H

#include "data/rig.h"
#include "data/table_kernels.h"

IST_DECLARE_PROGRAM(table_test_program);

void test_jagged_columns(void);

#define CHECK_REFUSED(call, words) CHECK_FAILS(call, IST_INVALID_ARGUMENT, words)

static inline ist_kernel *kernel_named(const char *name) {
    ist_kernel *kernel = NULL;
    CHECK_OK(ist_kernel_load(device, table_test_program(), name, &kernel));
    return kernel;
}

#define LAUNCH(name, count, type, ...)                                                                       \
    ist_launch(kernel_named(name), count, IST_TYPE(type), &(type){__VA_ARGS__}, NULL, stream)

static inline ist_emu_counters counters(void) {
    ist_emu_counters now = {0};
    CHECK_OK(ist_stream_wait(stream));
    CHECK_OK(ist_emu_read_counters(device, &now));
    return now;
}

#endif
