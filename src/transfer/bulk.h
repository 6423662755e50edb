/* Copies that may be large. */
#ifndef ISTI_TRANSFER_BULK_H
#define ISTI_TRANSFER_BULK_H

#include <isthmus/stream.h>

/* ist_copy on a resolved stream that is not capturing. A large copy between pageable memory and the stream's
 * device goes through the pipeline, and has finished when the call returns. */
ist_status isti_copy_bulk(const void *source, size_t bytes, ist_stream *stream, void *destination);

/* The bytes that could cross the bus in the time that it costs to cut such a copy in two. */
size_t isti_copy_cost_bytes(size_t bytes, ist_memory_kind host);

#endif
