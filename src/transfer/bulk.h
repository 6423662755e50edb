/* Copies that may be large. */
#ifndef ISTI_TRANSFER_BULK_H
#define ISTI_TRANSFER_BULK_H

#include <isthmus/stream.h>

/* ist_copy on a resolved stream that is not capturing. A large copy between pageable memory and the stream's
 * device goes through the pipeline, and has finished when the call returns. */
ist_status isti_copy_bulk(const void *source, size_t bytes, ist_stream *stream, void *destination);

#endif
