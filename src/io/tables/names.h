/* Finds a table's coordinates and its id among the names of its columns. */
#ifndef ISTI_IO_TABLES_NAMES_H
#define ISTI_IO_TABLES_NAMES_H

#include "io/csv/header.h"
#include "io/tables/choice.h"

#define ISTI_COLUMN_NAME_BYTES (ISTI_QUOTED_BYTES + 1)
#define ISTI_NAME_LIST_BYTES 256
#define ISTI_OBJECTION_BYTES 512

/* In its arrays the id follows the coordinates. */
typedef struct isti_found_columns {
    size_t fields, through_last_filled;
    size_t found; /* of the coordinates. With all of them, the names are a header's, even if it is faulty. */
    bool has_id;
    size_t positions[ISTI_MAX_COORDINATES + 1];
    char names[ISTI_MAX_COORDINATES][ISTI_COLUMN_NAME_BYTES]; /* for messages */
    char objection[ISTI_OBJECTION_BYTES]; /* why they cannot be used, as in "has no column 'z'"; or empty */
    const char *caution;                  /* their naming's */
    const char *units[ISTI_MAX_COORDINATES]; /* symbols; null where none is known */
} isti_found_columns;

/* `names` are the fields of a CSV's line. */
void isti_find_columns(isti_span names, char delimiter, const isti_column_choice *choice,
                       isti_found_columns *out);

/* The columns of a table that has no names: those that were chosen by number, or else the first ones, around
 * an id that was. */
void isti_take_columns_in_order(const isti_column_choice *choice, isti_found_columns *out);

/* The usual spelling of a coordinate's name, such as x0 or from_x. */
void isti_spell_name(const isti_naming *naming, size_t coordinate, char name[ISTI_COLUMN_NAME_BYTES]);

/* Those of the first naming, between commas. */
void isti_list_recommended_names(const isti_wanted_columns *wanted, char list[ISTI_NAME_LIST_BYTES]);

#endif
