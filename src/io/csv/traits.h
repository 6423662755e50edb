/* What the cells of a column have shown, from which its type follows. */
#ifndef ISTI_IO_CSV_TRAITS_H
#define ISTI_IO_CSV_TRAITS_H

#include <isthmus/descriptor.h>

#include "io/csv/fields.h"
#include "io/csv/number.h"

/* All zeros is a column with no cells. Each member only grows, so few cells tell anything new. */
typedef struct isti_csv_traits {
    uint32_t sightings; /* a bit for each sort of cell */
    size_t longest;     /* the bytes of a cell as text */
    isti_csv_evidence evidence;
    isti_csv_marks marks; /* of the number that gave the evidence */
} isti_csv_traits;

/* What is asked of a cell, and what is needed to judge it. */
typedef struct isti_csv_inquiry {
    const isti_input *input;
    char delimiter, usual_mark;
    char given_mark; /* a number with the other one is text; 0 if the file is to tell */
    bool is_only_for_marks;
} isti_csv_inquiry;

bool isti_csv_tells_more(const isti_csv_inquiry *inquiry, const isti_csv_traits *traits,
                         const isti_csv_cell *cell);

/* Adds a cell of the input's latest line. */
void isti_csv_note_cell(const isti_csv_inquiry *inquiry, isti_csv_traits *traits, const isti_csv_cell *cell);

/* Once all cells are noted: makes text of the columns that are always quoted, if others have bare values. */
void isti_csv_heed_quotes(isti_csv_traits *columns, size_t count);

/* The marks of the most telling number in any column that is not text. */
isti_csv_marks isti_csv_choose_marks(const isti_csv_traits *columns, size_t count);

/* Adds the cells of another column, for the elements of an array share a type. */
void isti_csv_merge_traits(isti_csv_traits *traits, const isti_csv_traits *other);

/* The first of bool, int64, uint64, float64 and char that holds every cell unchanged. */
const ist_type *isti_csv_item_for(const isti_csv_traits *traits, char mark);

#endif
