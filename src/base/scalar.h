/* Facts about the number types that the public header does not give. */
#ifndef ISTI_BASE_SCALAR_H
#define ISTI_BASE_SCALAR_H

#include <isthmus/scalar.h>

static inline bool isti_is_signed_integer(ist_scalar type) {
    return type == IST_INT8 || type == IST_INT16 || type == IST_INT32 || type == IST_INT64;
}

#endif
