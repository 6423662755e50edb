/* What stands behind an ist_ref. Each kind of container has a table. */
#ifndef ISTI_KERNEL_REF_H
#define ISTI_KERNEL_REF_H

#include <isthmus/ref.h>

#include "base/internal.h"

/* A request for a view. */
typedef struct isti_access {
    const ist_type *view; /* interned */
    ist_device *device;   /* whose code will use the view; the CPU for host code */
} isti_access;

typedef struct isti_ref_table {
    const char *noun; /* such as "the vector" */
    /* Writes the view, which need not be aligned. It lies on the path of every launch: it queues nothing, and
     * many threads may call it at once. */
    ist_status (*open)(const ist_ref *ref, const isti_access *access, void *view);
    /* Optional. Notes that work which was just queued on a resolved stream uses the memory. */
    ist_status (*mark)(const ist_ref *ref, ist_stream *stream);
} isti_ref_table;

/* Refuses a reference that is not set. A container's function gives such a one for a null container. */
ist_status isti_ref_open(const ist_ref *ref, const isti_access *access, void *view);

/* For tables */

/* Fails with "NOUN cannot serve as VIEW". */
ist_status isti_ref_refuse(const ist_ref *ref, const isti_access *access);

/* Refuses a view that is not of this kind and size, or not of the interned `item`. */
ist_status isti_ref_check_view(const ist_ref *ref, const isti_access *access, ist_type_kind kind,
                               size_t bytes, const ist_type *item);

/* A reference to a part of a container that has no part of that name. It keeps the name's start, and fails to
 * open. */
ist_ref isti_ref_to_unknown(const char *name);

/* Turns the address of memory in `space` into the one that the access must use, or refuses memory that is out
 * of its reach. Null stays null, but its space is checked too. */
ist_status isti_ref_reach(const ist_ref *ref, const isti_access *access, ist_space space, void **address);

/* Items that lie side by side. */
typedef struct isti_items {
    const ist_type *type; /* interned */
    ist_space space;
    void *data;
    uint64_t count;
} isti_items;

/* The layout of every span and collection. */
typedef struct isti_span {
    void *data;
    uint64_t count;
} isti_span;

/* Opens them as a span or a pointer, and refuses any other view. */
ist_status isti_ref_open_items(const ist_ref *ref, const isti_access *access, isti_items items, void *view);

#endif
