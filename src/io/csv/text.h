/* Cells that are not numbers: text, truth values, and the words for a missing value.
 *
 * A spreadsheet runs a cell that begins with = + - or @ as a formula, so such text is written after an
 * apostrophe, and read without it. Text that already looks so gets one more, which keeps the two apart. */
#ifndef ISTI_IO_CSV_TEXT_H
#define ISTI_IO_CSV_TEXT_H

#include "base/text.h"
#include "io/csv/fields.h"

typedef enum isti_csv_kind {
    ISTI_CSV_MISSING, /* empty, or a word such as NA */
    ISTI_CSV_NUMBER,
    ISTI_CSV_TRUTH,
    ISTI_CSV_TEXT
} isti_csv_kind;

isti_csv_kind isti_csv_kind_of(isti_span field);

bool isti_csv_is_missing(isti_span field);

/* Reads true or false, in any case. */
bool isti_csv_parse_truth(isti_span field, bool *out);

/* Whether the field is a label such as "Total:". */
bool isti_csv_is_total(isti_span field);

/* Whether the cell has quotes that no delimiter in it calls for. Where others have none, that marks text. */
static inline bool isti_csv_is_marked(const isti_csv_cell *cell, char delimiter) {
    return cell->quoted.text && !memchr(cell->quoted.text, delimiter, cell->quoted.length);
}

/* Stores as much of the cell's text as fits in `room`, with no terminator, and returns its whole length. */
size_t isti_csv_unquote(const isti_csv_cell *cell, char *text, size_t room);

/* Adds the text of a cell that holds an id, in which an apostrophe is like any other byte. */
void isti_csv_add_label(const isti_csv_cell *cell, isti_text *text);

/* The most bytes that text of this length is printed as. */
static inline size_t isti_csv_text_room(size_t length) {
    return 2 * length + 3;
}

/* Prints text as a cell, and returns its end. It is quoted unless any reader must take it for that text. */
char *isti_csv_print_text(isti_span text, char *cell);

/* The same for a user's id or name, which changes no more than it must: it is quoted only for the sake of the
 * CSV's form, and gets an apostrophe only if it would run as a formula and is not to stay raw. */
char *isti_csv_print_label(isti_span text, bool is_raw, char *cell);

#endif
