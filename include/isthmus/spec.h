/* Names by which a spec, ISTHMUS_RESOURCE included, reaches what exists only in a program.
 *
 * A name is a letter followed by letters, digits and underscores, and is copied. All kinds share one set of
 * names for the whole process, which excludes those of forms and devices. Every call is thread-safe.
 *
 * A resource that is made in C prints the name that its functions and their context have at that time. If
 * they have none it prints `<unnamed>`, which does not parse. */
#ifndef ISTHMUS_SPEC_H
#define ISTHMUS_SPEC_H

#include <isthmus/adaptors.h>
#include <isthmus/callbacks.h>

#define IST_SPEC_MAX_NAME_BYTES 63 /* bytes */

/* For `retry(SPEC, hook=NAME)`. */
IST_API ist_status ist_spec_define_hook(const char *name, ist_retry_hook *hook, void *context);

/* For `route(SPEC, SPEC, if=NAME)`. */
IST_API ist_status ist_spec_define_predicate(const char *name, ist_route_predicate *predicate, void *context);

/* For `callbacks(name=NAME)`. It copies the struct. */
IST_API ist_status ist_spec_define_callbacks(const char *name, const ist_callbacks *callbacks);

/* For `buffer(name=NAME)`. It calls ist_buffer_create at once, and every spec gives that one resource. The
 * memory is yours again once the name is undefined and those are released. */
IST_API ist_status ist_spec_define_buffer(const char *name, void *start, size_t bytes);

/* For `NAME`, through which specs share `resource`. The name keeps it alive. A spec gives an equivalent
 * resource that prints as the name, and is one level deeper. */
IST_API ist_status ist_spec_define_resource(const char *name, ist_resource *resource);

/* Makes a resource over the upstreams that a spec lists, which may be none. It checks their number, and
 * retains those that it keeps, as ist_resource_create does. It may be called from any thread. */
typedef ist_status ist_resource_factory(void *context, ist_resource *const *upstreams, size_t upstream_count,
                                        ist_resource **out);

/* For `NAME` and `NAME(SPEC, ...)`. Give the factory's table the same name, so that it prints back. */
IST_API ist_status ist_spec_define_factory(const char *name, ist_resource_factory *factory, void *context);

/* Frees a name of any kind. Resources that were made through it live on. */
IST_API ist_status ist_spec_undefine(const char *name);

#endif
