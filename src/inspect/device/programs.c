/* A file of its own, so that a static link takes every program only for a caller who lists them. */
#include <isthmus/inspect.h>

#include "base/internal.h"

IST_DECLARE_PROGRAM(isti_bandwidth_program);
IST_DECLARE_PROGRAM(isti_fill_program);
IST_DECLARE_PROGRAM(isti_fold_program);
IST_DECLARE_PROGRAM(isti_map_program);
IST_DECLARE_PROGRAM(isti_probe_program);
IST_DECLARE_PROGRAM(isti_rows_program);
IST_DECLARE_PROGRAM(isti_transpose_program);

const ist_program *ist_builtin_program(size_t index) {
    static const ist_program *(*const programs[])(void) = {
        isti_bandwidth_program, isti_fill_program, isti_fold_program,     isti_map_program,
        isti_probe_program,     isti_rows_program, isti_transpose_program};
    return index < ISTI_LENGTH(programs) ? programs[index]() : NULL;
}
