/* Showing a cache's blocks to memory checkers, which otherwise see only the large pieces that it cuts them
 * from. Every call is thread-safe, and none fails. */
#ifndef ISTI_MEMORY_CHECKER_H
#define ISTI_MEMORY_CHECKER_H

#include <isthmus/stream.h>

/* One cache's dealings with the checkers. */
typedef struct isti_checker isti_checker;

/* Null if no checker watches the space, as is usual; the other calls then do nothing. A cache that has one
 * leaves a gap after each block where it can, so that an overrun does not land in the next. */
isti_checker *isti_checker_create(ist_space space);
void isti_checker_release(isti_checker *checker);

/* Whether the checker sees only into the upstream's own blocks, each added and removed whole, as
 * compute-sanitizer does. A cache should then not grow by a virtual range, whose blocks would go unchecked.
 */
bool isti_checker_needs_chunks(const isti_checker *checker);

/* Memory that the cache got, which is forbidden from now on but for its live blocks. Work that was queued on
 * `stream` may still use it; in device memory it is ready for other streams at a tick read after this call.
 * Neighbouring pieces of a range may be added one by one, and a block may span several. */
void isti_checker_add_memory(isti_checker *checker, void *start, size_t bytes, ist_stream *stream);

/* Idle memory with no live block, before the cache gives it back. It is any part of what was added. */
void isti_checker_remove_memory(isti_checker *checker, void *start, size_t bytes);

/* Called once `stream` has been held back behind the block's last owner. */
void isti_checker_add_block(isti_checker *checker, void *block, size_t bytes, ist_stream *stream);

/* Called for a valid free, before its tick is read and before any other thread can get the block. Work that
 * was queued on `stream` may still use the block. */
void isti_checker_remove_block(isti_checker *checker, void *block, size_t bytes, ist_stream *stream);

#endif
