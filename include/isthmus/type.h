/* Using descriptors. prelude/record.h declares types, and descriptor.h has their layout. */
#ifndef ISTHMUS_TYPE_H
#define ISTHMUS_TYPE_H

#include <isthmus/descriptor.h>
#include <isthmus/status.h>

/* Checks a descriptor, and gives the library's copy of it, which lasts until the process ends. Each source
 * file has descriptors of its own, but types that are equal in names and layout have one copy, so those
 * compare with ==. So do the types that they refer to. Every call that takes a descriptor does this itself.
 */
IST_API ist_status ist_type_intern(const ist_type *type, const ist_type **out);

/* The descriptor of a number type, or null if `scalar` is none. */
IST_API const ist_type *ist_type_of_scalar(ist_scalar scalar);

/* Gives an interned record whose fields have these names, types and shapes, and are laid out as in a C
 * struct. It equals what IST_RECORD or IST_DESCRIBE makes of the same. */
IST_API ist_status ist_type_make_record(const char *name, const ist_field *fields, uint32_t count,
                                        const ist_type **out);

/* Fails, naming the first difference, unless the two types are equal. */
IST_API ist_status ist_type_check_equal(const ist_type *expected, const ist_type *given);

/* Fails, naming the field, unless values of the type mean the same in any memory: they hold no pointer. */
IST_API ist_status ist_type_check_storable(const ist_type *type);

/* Sets `count` values in host memory to the blank value, with which new items start: every id is null and all
 * other bytes are zero, so every range is empty. */
IST_API ist_status ist_type_blank(const ist_type *type, void *values, size_t count);

#endif
