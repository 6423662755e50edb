/* Parts of containers, and access to their memory.
 *
 * A part is a whole container, or one field, column, channel or component of each of its items. Acquiring it
 * gives a strided view, and a lease that ends the access. Any number of leases may read a placed array, and
 * one that writes must be alone: a conflict is an error, and never a wait. */
#ifndef ISTHMUS_PART_H
#define ISTHMUS_PART_H

#include <isthmus/pipeline.h>
#include <isthmus/ref.h>

/* It is valid as long as its reference and its path are, and is checked when it is used. */
typedef struct ist_part {
    ist_ref whole;
    const char *path;
} ist_part;

/* `whole` refers to any container, to a column, a slice or a member of one, or to a span of your own. A fixed
 * vector or a stack serves only by its slices, and params only for reading.
 *
 * A path is written as in C, as in "energy", "track.start" or "velocity[2]", and null or "" is the whole. The
 * whole of a table or an image is its only column or channel. If it has more, it is the bytes of its block.
 */
IST_API ist_part ist_part_of(ist_ref whole, const char *path);

/* A part of your own memory, in any space: `count` entries of `components` adjacent items each. Entry i
 * begins `i * stride` bytes from `items`, and a stride of 0 means adjacent entries.
 * ist_strided_part(IST_TYPED(float, &rows[0][3]), count, 3, sizeof *rows) is the second half of each row. */
IST_API ist_part ist_strided_part(const ist_type *item, const void *items, uint64_t count,
                                  uint64_t components, ptrdiff_t stride) ISTI_ONLY_NOTES(2);

/* Entry i begins at (char *)data + i * stride. */
typedef struct ist_strided_view {
    void *data; /* null if there are no entries */
    uint64_t count;
    uint64_t components; /* adjacent items in an entry: 1, unless the field is an array */
    size_t item_bytes;
    ptrdiff_t stride;
    const ist_type *item; /* interned */
    char type_string[16]; /* NumPy's: "<f4", "|b1", "<i4" for an id, or "|V24" for a record */
    bool is_writable;
    uint32_t rank;     /* 3 for a part of an image, and else 1 */
    uint64_t shape[3]; /* the entries along x, y and z, of which x changes fastest; {count, 1, 1} at rank 1 */
    uint64_t reserved[4];
} ist_strided_view;

typedef struct ist_part_info {
    ist_strided_view layout; /* what a view would be, with no `data` */
    bool is_placed;          /* it moves to the device that acquires it */
    ist_memory_kind memory;  /* the kind that it has on `device` */
    /* Where to work on it. For a placed array that is its preferred device, or the CPU if something keeps it
     * from there. For other memory it is the device of its space. */
    ist_device *device;
    const struct ist_voxel_grid *grid; /* an image's, and else null */
    uint64_t reserved[5];
} ist_part_info;

/* Moves nothing. */
IST_API ist_status ist_part_describe(ist_part part, ist_part_info *out);

typedef struct ist_lease ist_lease;

/* Gives a view for a device's work on `stream`, or for the host if `device` is the CPU. The host first waits
 * for the work that it depends on.
 *
 * A placed array is copied to that side unless it is current there, or the part is all of it and is
 * overwritten. If the device has no room or the type holds pointers, the call fails and the data stays where
 * it was. Other memory never moves, so the device must be able to reach it. You order its streams, and keep
 * its container until the lease ends. */
IST_API ist_status ist_part_acquire(ist_part part, ist_device *device, ist_access access, ist_stream *stream,
                                    ist_strided_view *view, ist_lease **out);

typedef struct ist_part_request {
    ist_part part;
    ist_device *device;
    ist_access access;
    uint64_t reserved[2];
} ist_part_request;

/* Acquires all of the parts or none, and gives a view for each. They do not conflict with each other, unless
 * one array is written and is asked for on two devices. */
IST_API ist_status ist_parts_acquire(const ist_part_request *requests, size_t count, ist_stream *stream,
                                     ist_strided_view *views, ist_lease **out);

/* The same for a typed view, with the access that a launch would have:
 * ist_view_acquire(ist_array_ref(hits), ist_device_cpu(), NULL, IST_TYPED(IST_SPAN(hit), &span), &lease). */
IST_API ist_status ist_view_acquire(ist_ref ref, ist_device *device, ist_stream *stream, const ist_type *view,
                                    void *out, ist_lease **lease);

/* Gives a view of a placed array for a holder that never says when it reads or writes. Until the lease ends,
 * the address stays valid, the array cannot be resized, and it can still be acquired on either side.
 *
 * A read-only export shows its side's copy as of that side's latest refresh. While a side has writable
 * exports it owns the data: the other side copies afresh for each acquire, writes back at the release, and
 * cannot have writable exports. The array takes the holder's work to be on `stream`, and orders its own
 * around that. If it is a borrowed stream that may die, wait for it before you use the array. An overwrite
 * counts as a write. */
IST_API ist_status ist_part_export(ist_part part, ist_device *device, ist_access access, ist_stream *stream,
                                   ist_strided_view *view, ist_lease **out);

/* Ends a lease once its work has been queued. Unless it is an export, its stream must still be there, and a
 * borrowed one that may die must not have begun a capture. It fails only if a write cannot go back to an
 * owner, and that write is then lost. Null is ignored. */
IST_API ist_status ist_lease_release(ist_lease *lease);

/* Ends a lease whose work failed, and keeps the thread's message. What it was to write is unspecified, but an
 * overwrite gives way to the earlier data if the other side has that. Null is ignored. */
IST_API void ist_lease_abandon(ist_lease *lease);

#endif
