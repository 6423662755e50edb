/* Descriptors from a second source file, where some types are declared otherwise. */
#ifndef TESTS_RECORD_OTHER_FILE_H
#define TESTS_RECORD_OTHER_FILE_H

#include <isthmus/descriptor.h>

extern const ist_type *const other_element, *const other_part, *const other_material, *const other_ball;

#endif
