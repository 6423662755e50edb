/* Turning the sizes of rows into offsets, where the sizes lie. Streams here are resolved. Work on the memory
 * of another device than the stream's goes on that device's default stream. */
#ifndef ISTI_DATA_ROWS_H
#define ISTI_DATA_ROWS_H

#include <isthmus/prelude/jagged.h>
#include <isthmus/rows.h>

#include "data/storage.h"

/* Rows whose sizes are in `count` tallies: what each needed, or what each was granted. */
ist_rows isti_rows_needed(const ist_tally *tallies, uint64_t count);
ist_rows isti_rows_granted(const ist_tally *tallies, uint64_t count);

/* Checks all but the values, and gives their space, or `home` if there are none. */
ist_status isti_rows_find(ist_rows rows, ist_space home, ist_space *out);

/* Gives storage that begins with the rows' count + 1 offsets, and the last of them. `space` is that which
 * isti_rows_find gave. It blocks. Granted rows are refused after an overflow. */
ist_status isti_rows_sum(ist_rows rows, ist_space space, ist_stream *stream, isti_storage *offsets,
                         uint64_t *total);

/* Queues writing the sizes to any space. The values are sound, and lie in `storage`. */
ist_status isti_rows_list(ist_rows rows, const isti_storage *storage, ist_stream *stream, int64_t *sizes);

/* Queues copying the `count` items of resizable rows into rows that have just that room. Both views have the
 * addresses that the stream's device uses. */
ist_status isti_rows_pack(isti_any_jagged from, isti_any_jagged to, size_t item_bytes, uint64_t count,
                          ist_stream *stream);

#endif
