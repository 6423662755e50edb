/* What a builder and finished params both are: the members of a group and of its nested groups. */
#ifndef ISTI_DATA_PARAMS_MEMBERS_H
#define ISTI_DATA_PARAMS_MEMBERS_H

#include <isthmus/params.h>

#include "base/names.h"

typedef enum isti_member_kind {
    ISTI_MEMBER_GROUP,
    ISTI_MEMBER_COLLECTION,
    ISTI_MEMBER_VALUE
} isti_member_kind;

/* Members lie in one array, depth first, and the whole group is the first. Types are interned. */
typedef struct isti_member {
    isti_member_kind kind;
    char *title;            /* such as "matter.optics.tables" */
    const char *path;       /* the part of the title after the whole group's name */
    const ist_field *field; /* null for the whole group */
    const ist_type *type;
    const ist_type *index; /* of a collection */
    size_t view_offset;    /* in the whole group's view */
    const struct isti_member *parent;
    size_t extent; /* the members that it spans, itself included */

    /* The owner sets these. */
    char *items; /* in host memory */
    uint64_t count;
    isti_names names;
} isti_member;

/* Checks a descriptor, and gives members without items. */
ist_status isti_members_create(const ist_type *view, isti_member **out);

/* Frees the names, but not the items. Null is ignored. */
void isti_members_destroy(isti_member *whole);

/* `path` is relative to `group`, and may be null. */
ist_status isti_members_find(const isti_member *group, const char *path, const isti_member **out);

/* Fails with "matter.cutoff is a value, not a collection". */
ist_status isti_member_check_kind(const isti_member *member, isti_member_kind kind);

/* Checks the lengths of the collections, and every id and range in the items. */
ist_status isti_members_check(const isti_member *whole);

/* Gives the whole group of a builder, or its kept failure. */
ist_status isti_params_builder_members(const ist_params_builder *builder, const isti_member **out);

/* Gives the whole group of finished params. */
const isti_member *isti_params_members(const ist_params *params);

#endif
