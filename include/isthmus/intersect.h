/* Exact queries of line segments against a mesh.
 *
 * Coordinates are taken as exact numbers. A contact is a point where the segment, ends included, meets a
 * triangle, edges included. A triangle of zero area, a segment of zero length and a segment in a triangle's
 * plane make no contact. Every yes or no, count and triangle index is what rational arithmetic gives, and
 * every output has the same bits on every device. */
#ifndef ISTHMUS_INTERSECT_H
#define ISTHMUS_INTERSECT_H

#include <isthmus/array.h>
#include <isthmus/jagged.h>
#include <isthmus/mesh.h>
#include <isthmus/pipeline.h>
#include <isthmus/prelude.h>

typedef enum ist_intersect_mode {
    IST_INTERSECT_FIRST = 0, /* the contact nearest the start; on a tie, that of the lowest triangle index */
    IST_INTERSECT_ANY = 1,   /* whether there is a contact */
    IST_INTERSECT_COUNT =
        2,                /* the number of distinct contacts: a shared edge or vertex counts once a surface */
    IST_INTERSECT_ALL = 3 /* each of those, nearest first; in memory that is ist_mesh_intersect_all */
} ist_intersect_mode;

/* "first", "any", "count" or "all"; null for what is no mode. */
IST_API const char *ist_intersect_mode_name(ist_intersect_mode mode);

/* Where the answers go, one item a segment, each aligned to its type. Leave null what is not wanted; an array
 * that the mode does not give is an error. Without a contact, the indices are -1 and the doubles NaN. */
typedef struct ist_intersect_outputs {
    ist_strided hit;      /* uint8_t, 0 or 1; every mode */
    ist_strided count;    /* int64_t; COUNT */
    ist_strided triangle; /* int32_t; FIRST, as are all below */
    ist_strided t;        /* double: the fraction of the segment, within 1e-9 */
    ist_strided distance; /* double: t times the segment's length */
    ist_strided point;    /* three doubles: (1 - u - v) v0 + u v1 + v v2 */
    ist_strided u;        /* double, within 1e-6 */
    ist_strided v;        /* double, within 1e-6 */
    ist_strided normal;   /* three doubles: the unit vector along (v1 - v0) x (v2 - v0), within 1e-9 */
    ist_strided surface;  /* int32_t */
    uint64_t reserved[16];
} ist_intersect_outputs;

typedef struct ist_intersect_options {
    ist_intersect_mode mode;
    uint32_t threads; /* the most host threads to use; 0 chooses */
    /* Null: the stream's, else the one whose own memory holds the starts, else the mesh's preference, else
     * the device that holds the mesh. Then come the device of pinned or managed starts, and "auto". There a
     * GPU that cannot run the kernels gives way to the CPU, unless ISTHMUS_DEVICE names it. */
    ist_device *device;
    ist_stream *stream;              /* the query follows the work queued here; null is the default stream */
    ist_progress_function *progress; /* counts segments; it hears 0 again and again while a tree is built */
    void *progress_context;
    bool has_open_ends; /* ignore contacts that lie exactly at a start or an end */
    /* The "ends" are directions, and a ray goes on for ever. Its t counts lengths of the direction, and has
     * a relative error of at most 1e-9, unless it overflows or underflows. */
    bool are_rays;
    /* In place of `device`. Each gets the tree, and then takes portions of the segments as it comes free.
     * `stream` may be of any device. An output in a device's own memory must have adjacent items. */
    const ist_device_list *devices;
    uint64_t reserved[9];
} ist_intersect_options;

typedef struct ist_intersect_summary {
    ist_device *device;  /* where the query ran; of several, the one that answered most */
    uint64_t non_finite; /* segments with a NaN or an infinity; they have no contact, and deserve a warning */
    uint64_t reserved[14];
} ist_intersect_summary;

/* Answers segment i, from starts[i] to ends[i], for every i, and blocks until the answers are in place.
 * The two arrays have one count, and each is float32 or float64. Each input and output may lie in pageable,
 * pinned, managed or device memory, and may be larger than the device's. `summary` may be null. */
IST_API ist_status ist_mesh_intersect(ist_mesh *mesh, ist_triples starts, ist_triples ends,
                                      const ist_intersect_options *options,
                                      const ist_intersect_outputs *outputs, ist_intersect_summary *summary);

/* `side` is 1 where the segment runs along the normal of every triangle of that surface that has this
 * contact, -1 where it runs against them all, and else 0. The other fields are those of
 * ist_intersect_outputs. */
IST_RECORD(ist_contact, (double, t), (double, distance), (double, point, 3), (double, u), (double, v),
           (int32_t, triangle), (int32_t, surface), (int64_t, side));

/* Gives a row for each segment, with its distinct contacts, nearest first and however many. Those at one
 * point are in the order of their surfaces. The options' mode is not read.
 *
 * `item` is a record whose fields have names and types of ist_contact's, or are `normal`; null is
 * ist_contact. The vector is in `resource`, or if that is null in the default resource of the device that
 * answered, or of the host for a list of them. It is complete on return. */
IST_API ist_status ist_mesh_intersect_all(ist_mesh *mesh, ist_triples starts, ist_triples ends,
                                          const ist_type *item, ist_resource *resource,
                                          const ist_intersect_options *options, ist_jagged **out,
                                          ist_intersect_summary *summary);

/* ist_mesh_intersect for segments that are parts of three components. `results` has a record for each. Its
 * fields that have the names and types of the mode's outputs are set, and the rest stay as they are. It may
 * hold the segments too, in other fields.
 *
 * Placed arrays move to the device that answers. It is chosen as above, with the device of `results` in the
 * place of "auto". Unless the options name it, it gives way to the CPU if it cannot take the parts or run the
 * kernels. Several devices work on the host's copies. */
IST_API ist_status ist_mesh_intersect_parts(ist_mesh *mesh, ist_part starts, ist_part ends,
                                            const ist_intersect_options *options, ist_array *results,
                                            ist_intersect_summary *summary);

#endif
