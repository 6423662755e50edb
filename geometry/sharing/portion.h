/* A portion of a query, as a query of its own on one device. */
#ifndef ISTI_GEOMETRY_SHARING_PORTION_H
#define ISTI_GEOMETRY_SHARING_PORTION_H

#include "query.h"
#include "sharing/dealer.h"

/* An array that lies in another device's own memory, and its copy on the portion's device. */
typedef struct isti_stand_in {
    char *original; /* the lowest address of the portion's items */
    void *copy;
    size_t bytes;
} isti_stand_in;

typedef struct isti_portion_query {
    isti_query query;
    isti_stand_in stand_ins[ISTI_COLUMNS];
} isti_portion_query;

/* Checks that each array can be shared out, and waits for the work that may write it. Gives the most items
 * for a portion. */
ist_status isti_portions_prepare(const isti_query *whole, uint64_t *most_items);

/* It must be ended, even after a failure. */
ist_status isti_portion_begin(const isti_query *whole, const isti_portion *portion, isti_portion_query *out);

/* If `status` is IST_OK, it brings the answers to where they belong. */
ist_status isti_portion_end(isti_portion_query *part, ist_status status);

#endif
