/* The queued work that may still use some free memory: for each stream, the latest tick that does.
 * The caller's lock guards the sets and the stock. */
#ifndef ISTI_MEMORY_CACHES_DEPENDENCIES_H
#define ISTI_MEMORY_CACHES_DEPENDENCIES_H

#include "device/stream.h"

typedef struct isti_dependency {
    struct isti_dependency *next;
    isti_timeline *timeline; /* owned */
    uint64_t tick;
    uint64_t follower; /* the id of the latest stream that was held back behind it, or 0 */
} isti_dependency;

/* All zeros is the empty set. */
typedef struct isti_dependencies {
    isti_dependency *first;
} isti_dependencies;

/* Records made ahead of time, so that a free need not allocate. */
typedef struct isti_dependency_stock {
    isti_dependency *first;
    size_t count;
} isti_dependency_stock;

ist_status isti_dependency_stock_fill(isti_dependency_stock *stock, size_t count);
void isti_dependency_stock_shrink(isti_dependency_stock *stock, size_t count);

/* Takes at most one record from the stock. */
void isti_dependencies_add(isti_dependencies *set, isti_timeline *timeline, uint64_t tick,
                           isti_dependency_stock *stock);

/* For a split. Takes at most as many records as `from` has. */
void isti_dependencies_copy(isti_dependencies *set, const isti_dependencies *from,
                            isti_dependency_stock *stock);

/* For a merge. Leaves `from` empty, and takes no record. */
void isti_dependencies_move(isti_dependencies *set, isti_dependencies *from, isti_dependency_stock *stock);

void isti_dependencies_clear(isti_dependencies *set, isti_dependency_stock *stock);
size_t isti_dependencies_count(const isti_dependencies *set);

/* Whether `stream` is known to come after all of them already. It makes no driver call. */
bool isti_dependencies_precede(const isti_dependencies *set, const ist_stream *stream);

/* As isti_timeline_cover, for each. */
bool isti_dependencies_cover(const isti_dependencies *set);

/* Drops those that have finished, and tells whether that was all. It does not block. */
bool isti_dependencies_poll(isti_dependencies *set, isti_dependency_stock *stock);

/* Holds back a stream that has a timeline behind all of them. `follows` is false if one cannot be covered. */
ist_status isti_dependencies_follow(isti_dependencies *set, ist_stream *stream, isti_dependency_stock *stock,
                                    bool *follows);

/* Blocks until a covered set has finished. It has afterwards, even if some of its work failed. */
ist_status isti_dependencies_wait(const isti_dependencies *set);

#endif
