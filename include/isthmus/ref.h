/* References, and the views that are made from them.
 *
 * Host code names device data by an ist_ref, which it cannot index. Each container gives one, and
 * ist_span_ref makes one for other memory. A launch turns it into the view that the kernel declares, once it
 * has checked the kind of view, the type of the items, and that the device can reach them. It also notes the
 * stream, so a container may be released while launches that use it are queued. A reference to a container is
 * valid until that is released, and follows it as it grows. */
#ifndef ISTHMUS_REF_H
#define ISTHMUS_REF_H

#include <isthmus/descriptor.h>
#include <isthmus/stream.h>

/* Keeps gcc from warning that an output which is not yet set may be read. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__) && !defined(__CUDACC__)
#define ISTI_ONLY_NOTES(argument) __attribute__((access(none, argument)))
#else
#define ISTI_ONLY_NOTES(argument)
#endif

/* Refers to `count` items in any space, for a span or a pointer: ist_span_ref(IST_TYPED(float, x), count).
 * The memory stays yours, and must outlast the work that uses it. */
IST_API ist_ref ist_span_ref(const ist_type *item, const void *items, uint64_t count) ISTI_ONLY_NOTES(2);

/* Gives a view for host code: ist_view_on_host(ref, IST_TYPED(IST_SPAN(float), &span)). It refuses device
 * memory, and waits for nothing. The view is valid until its container moves or is released. */
IST_API ist_status ist_view_on_host(ist_ref ref, const ist_type *view, void *out);

/* Gives a view for a kernel that you launch by other means on `stream`, which is not null. Host code must not
 * read through it; isthmus::sealed enforces that in C++. The stream is noted as by ist_ref_mark_in_use. */
IST_API ist_status ist_view_on_device(ist_ref ref, ist_stream *stream, const ist_type *view, void *out);

/* ist_resource_mark_in_use for a container's memory. On a borrowed stream that may die, call it after the
 * work is queued. */
IST_API ist_status ist_ref_mark_in_use(ist_ref ref, ist_stream *stream);

#endif
