/* Any part as sections of entries, and each entry as fields, however its container stores them. */
#ifndef ISTI_INSPECT_ENTRIES_H
#define ISTI_INSPECT_ENTRIES_H

#include "data/section.h"
#include "inspect/piece.h"
#include "inspect/window.h"

typedef struct isti_sections {
    isti_text list;
    const isti_section *items;
    size_t count; /* at least 1 */
} isti_sections;

/* Gives those of a container's sections that the part's path selects. Release the list, even after a failure.
 */
ist_status isti_sections_find(ist_part part, isti_sections *out);

/* Whether a section is a value beside entries. It has one copy, which goes with every copy of theirs. */
bool isti_section_is_shared(const isti_sections *sections, const isti_section *section);

static inline uint32_t isti_section_column_count(const isti_section *section) {
    return section->row ? section->row->field_count : 1;
}

ist_status isti_section_find_column(const isti_section *section, uint32_t column, isti_extent *out);

/* Adds what a section of the part with this name is called, such as "matter.elements". The name may be null.
 */
void isti_add_section_title(isti_text *text, const char *name, const char *member);

/* An open section. */
typedef struct isti_entries {
    const isti_section *section;
    const char *name; /* of the part, or null */
    const ist_type *type;
    uint64_t count;  /* of entries, or of rows if the section has those */
    uint64_t needed; /* the room that a fixed vector needed, if it overflowed; else 0 */
    /* A record's, or else one with no name. Their offsets are 0, since each has a sample of its own. */
    ist_field *fields;
    uint32_t field_count;
    isti_extent_window *columns;
    uint32_t column_count;
    isti_extent_window offsets, tallies;
} isti_entries;

/* Close them even after a failure. */
ist_status isti_entries_open(const isti_section *section, const char *name, ist_device *copy,
                             ist_stream *stream, isti_entries *out);
void isti_entries_close(isti_entries *entries);

static inline bool isti_entries_have_pointers(const isti_entries *entries) {
    return isti_type_traits_of(entries->type)->has_pointers;
}

static inline bool isti_entries_are_on_device(const isti_entries *entries) {
    return entries->columns->extent.space.kind == IST_MEMORY_DEVICE;
}

/* Brings an entry into view. The entries of rows count on from row to row. */
ist_status isti_entries_seek(isti_entries *entries, uint64_t index);

/* A field of an entry that is in view. */
isti_sample isti_entries_sample(const isti_entries *entries, uint64_t index, uint32_t field);

/* The entries that one index stands for: one, unless the section has rows. */
typedef struct isti_entry_run {
    uint64_t first, count;
    uint64_t needed; /* the room that a row needed, if it overflowed; else 0 */
} isti_entry_run;

ist_status isti_entries_find_run(isti_entries *entries, uint64_t index, isti_entry_run *out);

/* Where a leaf is. */
typedef struct isti_leaf_place {
    uint64_t index, in_row;
    uint32_t field;
    size_t offset; /* in the field */
} isti_leaf_place;

/* Add "nodes[12]", and "nodes[12].box.low[1]". */
void isti_add_entry_path(isti_text *text, const isti_entries *entries, uint64_t index);
void isti_add_leaf_path(isti_text *text, const isti_entries *entries, isti_leaf_place place);

/* Adds " (overflowed: needed 9)", or nothing for 0. */
void isti_add_overflow(isti_text *text, uint64_t needed);

/* Adds the entries' type, such as "float32[3]". */
void isti_add_entry_type(isti_text *text, const isti_entries *entries);

/* Adds where the entries lie, such as "device memory of cuda:0". */
void isti_add_entry_space(isti_text *text, const isti_entries *entries);

#endif
