/* The number types that arrays may hold, in the machine's byte order. */
#ifndef ISTHMUS_SCALAR_H
#define ISTHMUS_SCALAR_H

#include <isthmus/status.h>

/* Zero is no type, so that a field left unset is an error and never a wrong guess. */
typedef enum ist_scalar {
    IST_INT8 = 1,
    IST_UINT8 = 2,
    IST_INT16 = 3,
    IST_UINT16 = 4,
    IST_INT32 = 5,
    IST_UINT32 = 6,
    IST_INT64 = 7,
    IST_UINT64 = 8,
    IST_FLOAT32 = 9,
    IST_FLOAT64 = 10
} ist_scalar;

/* Bytes in one value; 0 if `type` is none of the above. */
IST_API size_t ist_scalar_size(ist_scalar type);

/* NumPy's name for the type, such as "float32"; "unknown" if it is none of the above. */
IST_API const char *ist_scalar_name(ist_scalar type);

#endif
