/* Rows that a device writes, and that its caller may want in another space. */
#ifndef ISTI_GEOMETRY_DELIVERY_H
#define ISTI_GEOMETRY_DELIVERY_H

#include <isthmus/jagged.h>

/* Where to make them: `wanted` if the device writes there well, else its `own` resource. `wanted` may be
 * null. */
ist_resource *isti_workplace(ist_resource *own, ist_resource *wanted);

/* Replaces the rows by a copy in `wanted`, unless they are there or that is null. `stream` has written them.
 * The copy is complete on return, since the caller has no stream on which to follow both devices. Whatever
 * the result, `rows` is the caller's to release. */
ist_status isti_deliver(ist_stream *stream, ist_resource *wanted, ist_jagged **rows);

#endif
