/* Placed arrays: items of one type that have a preferred device, and know which of their copies are current.
 *
 * An array has a copy on the host and on each device that uses it, and makes each when it is first needed.
 * Every use says whether it reads, writes or overwrites, so nothing is copied that need not be. A launch and
 * the calls below do that themselves; part.h has the calls for your own code.
 *
 * - The array orders its work across streams, and the host waits for what it needs.
 * - A stream may be null or any device's. A device that it does not belong to uses its default one.
 * - A stream that captures is refused, since a graph's launches would go unseen. Give a graph an export.
 * - Threads may use an array side by side, and a conflict between them is an error. A call that changes its
 *   count needs it alone. */
#ifndef ISTHMUS_ARRAY_H
#define ISTHMUS_ARRAY_H

#include <isthmus/location.h>
#include <isthmus/part.h>
#include <isthmus/vector.h>

typedef struct ist_array ist_array;

typedef struct ist_array_options {
    const char *preferred_device;  /* null is "cpu" */
    const char *label;             /* names it in messages; copied, and cut at 63 bytes */
    ist_resource *host_resource;   /* of host or pinned memory; null is the default */
    ist_resource *device_resource; /* serves its own device; others use their default */
    bool leaves_unset;             /* the first items hold anything, and are not blank */
    uint64_t reserved[7];
} ist_array_options;

/* `count` blank items that lie side by side: a vector of numbers or records. It is placed at once. */
IST_API ist_status ist_array_create(const ist_type *item, uint64_t count, const ist_array_options *options,
                                    ist_stream *stream, ist_array **out);

/* The same for an event table: records that are stored by column, each aligned to 256 bytes. An array or a
 * nested record makes one column. */
IST_API ist_status ist_array_create_table(const ist_type *row, uint64_t count,
                                          const ist_array_options *options, ist_stream *stream,
                                          ist_array **out);

/* Adds an owner, and returns `array`. */
IST_API ist_array *ist_array_retain(ist_array *array);

/* Does not block. Queued work and leases keep what they use. Null is ignored. */
IST_API void ist_array_release(ist_array *array);

IST_API uint64_t ist_array_count(const ist_array *array);
IST_API const ist_type *ist_array_type(const ist_array *array);
IST_API bool ist_array_is_table(const ist_array *array);

/* Placement */

/* Sets the preferred device, and places the data at once. Preferring "cpu" frees the device's copy. It
 * succeeds even if the data must stay on the host, because the device is absent or full or the type holds
 * pointers. It is refused while the array is acquired. */
IST_API ist_status ist_array_prefer(ist_array *array, const char *device, ist_stream *stream);

/* The name as it was given, until the next ist_array_prefer. */
IST_API const char *ist_array_preference(const ist_array *array);

/* Where the current data is. Of two current copies, `device` is the preferred one's. */
IST_API ist_status ist_array_location(ist_array *array, ist_location *out);

/* Uses */

/* Serves as a span or a pointer, and a table as its record's columns. A table of one column also serves as
 * that. A launch acquires the array on its device: to read for a read-only view, and else to write. */
IST_API ist_ref ist_array_ref(const ist_array *array);

/* Serves as a span or a pointer of a table's column. A wrong name is reported when the reference is used. */
IST_API ist_ref ist_array_column_ref(const ist_array *array, const char *name);

/* Promises that the user of a reference writes all that it refers to, and reads none of it first. If that is
 * all of a placed array, nothing is copied for it. */
IST_API ist_ref ist_ref_overwritten(ist_ref ref);

/* ist_part_of the array's reference. */
IST_API ist_part ist_array_part(const ist_array *array, const char *path);

/* Items in and out. Yours lie side by side in any space, and are treated as by ist_copy. These calls use a
 * copy that is current, and so move only the items that they name, unless its device is too full to convert
 * a table's rows. */

/* Overwrites `count` items from `first` on. */
IST_API ist_status ist_array_write(ist_array *array, uint64_t first, const ist_type *item, const void *items,
                                   uint64_t count, ist_stream *stream);

/* Copies them out: ist_array_read(array, 0, count, NULL, IST_TYPED(hit, hits)). */
IST_API ist_status ist_array_read(ist_array *array, uint64_t first, uint64_t count, ist_stream *stream,
                                  const ist_type *item, void *items);

/* Changing the count. It is refused while the array is acquired or exported, and for an image's array. The
 * data is placed afterwards, on the host if it has outgrown the device. */

/* New items are blank: see ist_type_blank. */
IST_API ist_status ist_array_resize(ist_array *array, uint64_t count, const ist_resize_options *options,
                                    ist_stream *stream);

/* The room grows by half at least. */
IST_API ist_status ist_array_append(ist_array *array, const ist_type *item, const void *items, uint64_t count,
                                    ist_stream *stream);

#endif
