/* The number types that arrays may hold, in the machine's byte order. descriptor.h lists them. */
#ifndef ISTHMUS_SCALAR_H
#define ISTHMUS_SCALAR_H

#include <isthmus/descriptor.h>
#include <isthmus/status.h>

/* Bytes in one value; 0 if `type` is no number type. */
IST_API size_t ist_scalar_bytes(ist_scalar type);

/* NumPy's name for the type, such as "float32"; "unknown" if it is no number type. */
IST_API const char *ist_scalar_name(ist_scalar type);

#endif
