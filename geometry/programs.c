/* A file of its own, so that a static link takes every program only for a caller who lists them. */
#include <isthmus/geometry.h>

#include "base/internal.h"

IST_DECLARE_PROGRAM(isti_float_pass);
IST_DECLARE_PROGRAM(isti_bare_double_pass);
IST_DECLARE_PROGRAM(isti_double_pass);
IST_DECLARE_PROGRAM(isti_exact_pass);
IST_DECLARE_PROGRAM(isti_radix_program);
IST_DECLARE_PROGRAM(isti_intake_program);
IST_DECLARE_PROGRAM(isti_locality_program);
IST_DECLARE_PROGRAM(isti_voxel_program);

const ist_program *ist_geometry_program(size_t index) {
    static const ist_program *(*const programs[])(void) = {
        isti_float_pass,    isti_bare_double_pass, isti_double_pass,      isti_exact_pass,
        isti_radix_program, isti_intake_program,   isti_locality_program, isti_voxel_program};
    return index < ISTI_LENGTH(programs) ? programs[index]() : NULL;
}
