/* What stands behind an ist_ref. Each kind of container has a table. */
#ifndef ISTI_KERNEL_REF_H
#define ISTI_KERNEL_REF_H

#include <isthmus/pipeline.h>
#include <isthmus/ref.h>

#include "base/text.h"

typedef enum isti_outcome {
    ISTI_DONE,
    ISTI_FAILED, /* part of the work may have been queued */
    ISTI_UNUSED
} isti_outcome;

/* One access to a container that must hear when it ends. It stays at one address until then. */
typedef struct isti_loan {
    const void *party; /* the launch or the lease; its loans do not conflict with each other */
    ist_stream *stream;
    bool is_leased; /* it lies on the heap, and outlasts the call that began it */
    /* The container sets the rest. Null means that there is nothing to end. */
    ist_status (*end)(struct isti_loan *loan, isti_outcome outcome);
    struct isti_loan *next;
    struct ist_array *array;
    struct isti_replica *replica;
    struct isti_timeline *holder; /* of an export's stream, retained */
    ist_access access;
    bool is_export;
} isti_loan;

/* Ends loans whose work had `status`. It gives that or the first failure of its own, with the message. */
ist_status isti_loans_end(isti_loan *loans, size_t count, ist_status status, isti_outcome if_failed);

/* A request for a view. */
typedef struct isti_access {
    const ist_type *view; /* interned */
    ist_device *device;   /* whose code will use the view; the CPU for host code */
    isti_loan *loan;      /* with its party and stream; null if the use will end unannounced */
    bool ignores_record_names;
} isti_access;

/* Fails unless the view, which has an `item`, takes items of this interned type. */
ist_status isti_access_check_item(const isti_access *access, const char *subject, const ist_type *item);

/* Where the entries of a part lie. Each is an array of `shape`, as a field is. */
typedef struct isti_extent {
    const char *subject;  /* for messages */
    const ist_type *item; /* interned */
    uint32_t shape[IST_FIELD_MAX_RANK];
    uint64_t count;
    ptrdiff_t stride;
    size_t offset; /* of the first, in the block */
    bool is_block; /* they are the bytes of several columns */
    bool is_read_only;
    /* Either a placed array, or a block and its space. */
    struct ist_array *array;
    uint64_t capacity; /* the array's, for which the offset holds */
    char *block;
    ist_space space;
    char *mirror; /* the host's copy of a block that never changes, or null */
} isti_extent;

typedef struct isti_ref_table {
    const char *noun; /* such as "the vector" */
    /* Writes the view, which need not be aligned. It lies on the path of every launch: many threads may call
     * it at once, and it queues nothing unless it takes the loan. */
    ist_status (*open)(const ist_ref *ref, const isti_access *access, void *view);
    /* Optional. Notes that work which was just queued on a resolved stream uses the memory. */
    ist_status (*mark)(const ist_ref *ref, ist_stream *stream);
    /* Finds the items, and takes the name of a column off the path. */
    ist_status (*find)(const ist_ref *ref, const char **path, isti_extent *out);
    /* Adds each isti_section (data/section.h) of the whole. It is null if `find` gives all that there is. */
    void (*outline)(const ist_ref *ref, isti_text *sections);
} isti_ref_table;

/* Refuses a reference that is not set. A container's function gives such a one for a null container. */
ist_status isti_ref_open(const ist_ref *ref, const isti_access *access, void *view);

/* Work that cannot be marked is waited for, so the memory is safe either way. */
void isti_ref_mark_or_wait(const ist_ref *ref, ist_stream *stream);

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

static inline isti_extent isti_extent_of(const ist_ref *ref, isti_items items) {
    return (isti_extent){ref->table->noun,     items.type,
                         .count = items.count, .stride = (ptrdiff_t)items.type->bytes,
                         .block = items.data,  .space = items.space};
}

/* The layout of every span and collection. */
typedef struct isti_span_view {
    void *data;
    uint64_t count;
} isti_span_view;

/* Opens them as a span or a pointer, and refuses any other view. */
ist_status isti_ref_open_items(const ist_ref *ref, const isti_access *access, isti_items items, void *view);

#endif
