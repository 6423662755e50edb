/* What the kernel and the program that launches it share. */
#ifndef SAXPY_KERNEL_H
#define SAXPY_KERNEL_H

#include <isthmus/prelude.h>

IST_ARGUMENTS(saxpy_arguments, (float, a), (IST_CONST_SPAN(float), x), (IST_SPAN(float), y));

#endif
