/* Converting values that were stored as one type to the type that a program wants now. Fields match by name,
 * and no value ever changes: docs/records.md has the rules. A conversion is planned once. It never changes,
 * so any threads may use it at once. */
#ifndef ISTHMUS_CONVERT_H
#define ISTHMUS_CONVERT_H

#include <isthmus/type.h>

#define IST_CONVERSION_MAX_FIELDS (1 << 18) /* at all depths; a record's count at each place that it has */

typedef struct ist_conversion ist_conversion;

/* An earlier name of a field. It applies where the stored record lacks the present one. */
typedef struct ist_conversion_alias {
    const char *path;        /* in the wanted type, with no subscripts: "energy" or "track.start" */
    const char *stored_name; /* within the same record: "e" or "origin" */
} ist_conversion_alias;

typedef enum ist_conversion_change_kind {
    IST_CONVERSION_DROPPED = 1,
    IST_CONVERSION_DEFAULTED = 2,
    IST_CONVERSION_RENAMED = 3,
    IST_CONVERSION_WIDENED = 4
} ist_conversion_change_kind;

/* It lasts for the call that it is passed to. */
typedef struct ist_conversion_change {
    ist_conversion_change_kind kind;
    const char *path;        /* in the wanted type, but for a dropped field's own name; "" is the whole */
    const ist_field *stored; /* null if it is defaulted */
    const ist_field *wanted; /* null if it is dropped */
    uint64_t reserved[4];
} ist_conversion_change;

/* Any status but IST_OK ends the planning with that status. The message names the change, unless the function
 * sets another with ist_fail. */
typedef ist_status ist_conversion_function(void *context, const ist_conversion_change *change);

typedef struct ist_conversion_options {
    const ist_conversion_alias *aliases; /* of several for one field, the first that is stored applies */
    size_t alias_count;
    const void *defaults; /* a value of the wanted type, for added fields; null is the blank one */
    ist_conversion_function *on_change; /* hears of each change as it is planned, so a refusal may follow */
    void *context;
    uint64_t reserved[5];
} ist_conversion_options;

/* Both types are storable. Two views of params can be planned, with no `defaults`, but not applied. A field
 * that cannot be converted gives IST_BAD_DATA, with its path and both types. Nothing of the options is
 * referred to later. */
IST_API ist_status ist_conversion_create(const ist_type *stored, const ist_type *wanted,
                                         const ist_conversion_options *options, ist_conversion **out);

/* Null is ignored. */
IST_API void ist_conversion_release(ist_conversion *conversion);

/* Makes `count` adjacent wanted values from as many stored ones. Both lie in host memory at any alignment,
 * and do not overlap. Every byte is written: a bool as 0 or 1, and padding as zero. */
IST_API ist_status ist_conversion_apply(const ist_conversion *conversion, const void *stored, size_t count,
                                        void *wanted);

#endif
