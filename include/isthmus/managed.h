/* Steering managed memory, whoever allocated it. These calls change how fast it is, never what it holds.
 *
 * They act on whole pages. On pageable memory, which is what the CPU gives for managed, they do nothing. A
 * device that cannot migrate pages on demand gives IST_UNAVAILABLE. */
#ifndef ISTHMUS_MANAGED_H
#define ISTHMUS_MANAGED_H

#include <isthmus/stream.h>

typedef enum ist_side {
    IST_SIDE_NONE = 0,
    IST_SIDE_DEVICE = 1, /* the one that the memory belongs to */
    IST_SIDE_HOST = 2
} ist_side;

typedef enum ist_advice {
    IST_ADVICE_NONE = 0,
    IST_ADVICE_READ_MOSTLY = 1,   /* each side that reads keeps a copy, and a write is slow */
    IST_ADVICE_PREFER_DEVICE = 2, /* pages stay there if the other side can reach them */
    IST_ADVICE_PREFER_HOST = 3
} ist_advice;

/* Queues moving the range to one side. It cannot be captured. */
IST_API ist_status ist_managed_prefetch(const void *start, size_t bytes, ist_side to, ist_stream *stream);

/* Replaces the range's advice. The side `accessed_by` keeps the pages mapped wherever they are, and so does
 * not fault on them. */
IST_API ist_status ist_managed_advise(const void *start, size_t bytes, ist_advice advice,
                                      ist_side accessed_by);

#endif
