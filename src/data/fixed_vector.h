/* A stack is a fixed vector with another view. */
#ifndef ISTI_DATA_FIXED_VECTOR_H
#define ISTI_DATA_FIXED_VECTOR_H

#include <isthmus/fixed_vector.h>

/* `view` is IST_TYPE_APPENDER or IST_TYPE_STACK. No pointer but the stream is null. */
ist_status isti_fixed_vector_create(ist_type_kind view, const ist_type *item, uint64_t capacity,
                                    ist_resource *resource, ist_stream *stream, ist_fixed_vector **out);

#endif
