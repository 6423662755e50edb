/* The columns that a user chose, in the syntax of the command's --columns. */
#ifndef ISTI_IO_TABLES_CHOICE_H
#define ISTI_IO_TABLES_CHOICE_H

#include <isthmus/descriptor.h>

#include "io/table_reader.h"

typedef enum isti_chosen_by {
    ISTI_BY_USUAL_NAME,
    ISTI_BY_NAME,
    ISTI_BY_NUMBER,
    ISTI_NOT_CHOSEN /* only an id */
} isti_chosen_by;

/* In its arrays the id follows the coordinates. */
typedef struct isti_column_choice {
    const isti_wanted_columns *wanted;
    size_t count; /* of the coordinates */
    isti_chosen_by coordinates, id;
    char names[ISTI_MAX_COORDINATES + 1][IST_TYPE_MAX_NAME_BYTES + 1];
    size_t positions[ISTI_MAX_COORDINATES + 1]; /* from 0 */
} isti_column_choice;

/* A mistake gives IST_INVALID_ARGUMENT. */
ist_status isti_column_choice_parse(const isti_wanted_columns *wanted, isti_column_choice *choice);

/* The fields that a row needs for the columns that were chosen by number. */
size_t isti_column_choice_width(const isti_column_choice *choice);

#endif
