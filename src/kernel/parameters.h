/* Kernels in CUDA C++, which take the fields of a launch's arguments as separate parameters. */
#ifndef ISTI_KERNEL_PARAMETERS_H
#define ISTI_KERNEL_PARAMETERS_H

#include <isthmus/kernel.h>
#include <isthmus/program.h>

/* Fails unless each field of the interned type fits the parameter in its place. */
ist_status isti_parameters_check(const ist_program_entry *entry, const ist_type *given);

#endif
