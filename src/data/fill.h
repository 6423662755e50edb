/* Filling memory with copies of one item. */
#ifndef ISTI_DATA_FILL_H
#define ISTI_DATA_FILL_H

#include <isthmus/stream.h>

/* Queues setting `count` items in `space` to `value`, which is in host memory and has been read when the call
 * returns. `count` is not 0, and the stream is resolved. */
ist_status isti_fill_items(const void *value, size_t item_bytes, uint64_t count, ist_space space,
                           ist_stream *stream, void *destination);

#endif
