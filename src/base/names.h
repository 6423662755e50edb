/* Names for some of a set of numbered things, with lookup both ways. All zeros is empty. */
#ifndef ISTI_BASE_NAMES_H
#define ISTI_BASE_NAMES_H

#include "base/hash_index.h"

typedef struct isti_names {
    char **by_number;
    size_t capacity;
    isti_hash_index by_name;
} isti_names;

/* Copies the name. Neither it nor the number is there yet. */
ISTI_API ist_status isti_names_add(isti_names *names, int64_t number, const char *name);

/* -1 if absent. */
ISTI_API int64_t isti_names_find(const isti_names *names, const char *name);

/* Null if absent. The name lasts until the set is destroyed. */
ISTI_API const char *isti_names_at(const isti_names *names, int64_t number);

/* Adds all of `source` to an empty set, which the caller destroys even after a failure. */
ist_status isti_names_copy(const isti_names *source, isti_names *destination);

ISTI_API void isti_names_destroy(isti_names *names);

#endif
