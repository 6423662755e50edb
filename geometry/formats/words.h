/* The words of a line in a text format, which blanks separate. */
#ifndef ISTI_GEOMETRY_FORMATS_WORDS_H
#define ISTI_GEOMETRY_FORMATS_WORDS_H

#include "base/ascii.h"
#include "io/input.h"

/* Removes the first word from `line` and returns it; it is empty if there is none. */
isti_span isti_next_word(isti_span *line);

bool isti_has_words(isti_span line);

/* From the start of the first word to the end of the last. */
isti_span isti_trimmed(isti_span line);

/* What comes before the first '#'. */
isti_span isti_without_comment(isti_span line);

/* The first word that is not in a comment, in a text of many lines. */
isti_span isti_first_word(isti_span text);

/* Reads the next line that has words, less its comment if the format has those. At the end its text is null.
 */
ist_status isti_line_of_words(isti_input *input, bool has_comments, isti_span *line);

/* Each removes a word from `line`, and fails with the place and `what` unless it is such a number. */
ist_status isti_next_double(const isti_input *input, isti_span *line, const char *what, double *out);
ist_status isti_next_count(const isti_input *input, isti_span *line, const char *what, uint64_t *out);
ist_status isti_next_point(const isti_input *input, isti_span *line, double point[3]);

#endif
