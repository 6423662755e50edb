/* What the source files of placed arrays share.
 *
 * An array has a replica for the host, and one for each device that it has visited. All their blocks are laid
 * out alike, as columns with room for `capacity` rows; items that lie side by side are one column. At least
 * one replica is current. If one is the owner, no other counts as current. Devices copy only from and to the
 * host.
 */
#ifndef ISTI_DATA_ARRAY_H
#define ISTI_DATA_ARRAY_H

#include <isthmus/image.h>

#include "base/process.h"
#include "data/column.h"
#include "data/order.h"

typedef struct isti_replica {
    struct isti_replica *next;
    ist_device *device;
    isti_storage storage; /* it has no resource while there is no block */
    bool is_current;
    isti_order order; /* empty on the host, whose work has always finished */
} isti_replica;

struct ist_array {
    _Atomic size_t owners;
    uint64_t number;  /* for traces; from 1, and never reused */
    char subject[96]; /* for messages */
    const ist_type *item;
    bool is_table, is_image;
    const ist_field *columns; /* the record's fields, or `only_column` */
    uint32_t column_count;
    ist_field only_column;
    ist_voxel_grid grid;
    ist_resource *host_resource, *device_resource; /* retained, or null */
    uint64_t count;
    _Atomic uint64_t capacity; /* another thread may change it, unless there is a loan */

    isti_mutex mutex;    /* guards all below */
    isti_replica host;   /* the first in the list */
    isti_replica *owner; /* which has writable exports, or null */
    isti_loan *loans;
    isti_loan *leased; /* the end of that list; the loans before it lie on the stacks of calls */
    char preference[IST_PREFERENCE_MAX_BYTES + 1];
    ist_device *wanted;    /* the preferred device; null if it is absent or cannot hold the type */
    char obstacle[448];    /* what keeps the data from the preferred device, or "" */
    bool awaits_placement; /* exports kept the last one from finishing */
};

/* The subject without its article. */
static inline const char *isti_array_name(const ist_array *array) {
    return array->subject + sizeof "the " - 1;
}

/* array.c */

/* Makes an array or an image, which has a grid. */
ist_status isti_array_create(const ist_type *item, bool is_table, uint64_t count, const ist_voxel_grid *grid,
                             const ist_array_options *options, ist_stream *stream, ist_array **out);

/* Sets the count, and makes every item blank. */
ist_status isti_array_renew(ist_array *array, uint64_t count, ist_stream *stream);

/* Gives up the spare room, if `device` could then hold the array. The data is left on the host. The caller
 * holds the mutex, and there is no loan. */
ist_status isti_array_trim_for(ist_array *array, ist_device *device, ist_stream *stream);

/* Puts the array's name before the message of a failure. */
ist_status isti_array_blame(const ist_array *array, ist_status status);

/* replica.c. The caller holds the mutex. A stream is any device's, or null. */

/* Adds one if the device has none. */
ist_status isti_replica_find(ist_array *array, ist_device *device, isti_replica **out);

/* The device's replica if that is current, and else null. */
isti_replica *isti_replica_if_current(ist_array *array, const ist_device *device);

/* The owner, or else the first that is current. */
isti_replica *isti_replica_any_current(ist_array *array);

/* Gives a block of the replica's kind for `capacity` rows. isti_replica_adopt takes it, and frees the old. */
ist_status isti_replica_allocate(const ist_array *array, const isti_replica *replica, uint64_t capacity,
                                 ist_stream *stream, isti_storage *out);
void isti_replica_adopt(isti_replica *replica, isti_storage block, ist_stream *stream);

/* Frees the block. */
void isti_replica_drop(isti_replica *replica);

/* Gives it a block if it has none. */
ist_status isti_replica_provide(const ist_array *array, isti_replica *replica, ist_stream *stream);

/* Gives it a block with the current data. */
ist_status isti_replica_refresh(ist_array *array, isti_replica *replica, ist_stream *stream);

/* Copies one replica to another, whatever their states. */
ist_status isti_replica_copy(ist_array *array, isti_replica *source, ist_stream *stream,
                             isti_replica *destination);

/* Makes it the only one that is current. */
void isti_replica_prevail(ist_array *array, isti_replica *replica);

/* Gives a resolved stream of the replica's device that has followed the work that it must. */
ist_status isti_replica_enter(const ist_array *array, isti_replica *replica, bool writes, ist_stream *stream,
                              ist_stream **own);

/* Notes the work that was queued on that stream since. */
void isti_replica_leave(const ist_array *array, isti_replica *replica, bool writes, ist_stream *own);

/* loan.c */

/* Begins an access. The loan has its party and its stream, which may be null or any device's. */
ist_status isti_array_lend(ist_array *array, ist_device *device, ist_access access, bool is_export,
                           isti_loan *loan, char **block);

/* Fails, saying that `action` must wait, if the array is acquired, or exported unless that is allowed. The
 * caller holds the mutex. */
ist_status isti_array_check_idle(const ist_array *array, bool allows_exports, const char *action);

/* placement.c */

/* A preferred device that is gone, as in a forked child, counts as absent from here on. A child also forgets
 * the loans of its parent's calls, whose stacks it may reuse. */
void isti_array_lock(ist_array *array);
void isti_array_unlock(ist_array *array);

/* ist_array_prefer for a new array and a name from a file, which is cut if it is too long. Whatever keeps the
 * data from the device leaves it on the host, and becomes the location's reason. */
void isti_array_prefer_any(ist_array *array, const char *device, ist_stream *stream);

/* The caller of these holds the mutex. */

/* Sets the preference, and moves nothing. */
ist_status isti_array_set_preference(ist_array *array, const char *device, bool allows_unknown);

/* Places the data. A failure only becomes the obstacle. */
void isti_array_settle(ist_array *array, bool keeps_room, ist_stream *stream);

/* Where to work on it. */
ist_device *isti_array_home(const ist_array *array);

#endif
