/* What a query inside a kernel can say. */
#ifndef ISTHMUS_VERDICT_H
#define ISTHMUS_VERDICT_H

/* Compare it with each name: as a truth value it would take an undecided case for a hit. */
typedef enum ist_verdict {
    IST_MISS = 0,
    IST_HIT = 1,
    IST_UNDECIDED = 2
} ist_verdict;

#endif
