/* Copies and fills in any space. The library finds the space of each pointer.
 *
 * A null stream is the default stream of the destination's device, or of the source's if the destination is
 * pageable. Any other stream must belong to a device that owns one of the pointers, unless all are host
 * memory. */
#ifndef ISTHMUS_COPY_H
#define ISTHMUS_COPY_H

#include <isthmus/stream.h>

/* Queues a copy between ranges that do not overlap. When the call returns, a pageable source has been read
 * and a pageable destination has been written; all other memory is in use until the stream has finished.
 * A copy between the memory of two devices blocks, and also follows the default stream of each device whose
 * own memory it touches. */
IST_API ist_status ist_copy(const void *source, size_t bytes, ist_stream *stream, void *destination);

/* Queues setting each of `bytes` bytes to `value`. Pageable memory has been written when the call returns. */
IST_API ist_status ist_fill(uint8_t value, size_t bytes, ist_stream *stream, void *destination);

#endif
