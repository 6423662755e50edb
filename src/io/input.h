/* Reads a file or a pipe once from start to end, as lines or as bytes, and knows the place for messages. */
#ifndef ISTI_IO_INPUT_H
#define ISTI_IO_INPUT_H

#include <isthmus/pipeline.h>

#include "base/internal.h"
#include "io/span.h"

#define ISTI_MAX_LINE_BYTES ((size_t)64 << 20)
#define ISTI_INPUT_SLACK 8 /* zeros after the buffered bytes */
#define ISTI_UNKNOWN_SIZE UINT64_MAX

typedef struct isti_input {
    const char *name;
    uint64_t size;        /* of a regular file; else ISTI_UNKNOWN_SIZE */
    uint64_t line;        /* the latest line's number, from 1 */
    bool line_had_crlf;   /* the latest line ended in both */
    bool place_is_a_byte; /* messages name `byte`, and not `line` */
    uint64_t byte;        /* the offset of the bytes taken last */
    bool is_rows;         /* it stands for a table in memory, whose row 0 is line 1 */
    bool has_selection;
    uint64_t selection_end; /* the offset at which the file then seems to end */

    ist_progress_function *progress; /* may be set after opening; it hears of bytes */
    void *progress_context;

    /* The rest is private. The unread bytes are buffer[begin] up to buffer[end], which is a NUL. */
    int descriptor;
    uint64_t origin; /* the descriptor's position at offset 0 */
    uint64_t bytes_read;
    char *buffer;
    size_t capacity, begin, end, line_begin;
    bool has_ended;
    struct isti_utf16 *utf16; /* null unless the buffer holds text converted from that */
} isti_input;

/* A null path is standard input. The path must outlive the input. Close it even after a failure. */
ISTI_API ist_status isti_input_open(const char *path, isti_input *input);
ISTI_API void isti_input_close(isti_input *input);

/* Opens a file so that several readers can look at its start, even if it is a pipe. Until this input is
 * closed, each one that the thread opens by the same path begins with the bytes held here. Only the last of
 * them may read more than ISTI_HELD_BYTES. Nothing is to be consumed from this one. */
#define ISTI_HELD_BYTES ((size_t)32 << 10)
ist_status isti_input_hold(const char *path, isti_input *input);

/* What messages call a line, and its number there: "%s %" PRIu64. */
#define ISTI_PLACE(is_rows, line) (is_rows) ? "row" : "line", (uint64_t)(line) - (is_rows)

/* Sets a message that begins with the file's name and the place, and returns IST_BAD_DATA. */
ISTI_API ist_status isti_input_fail(const isti_input *input, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The bytes not yet consumed, or ISTI_UNKNOWN_SIZE. For UTF-16 it is a bound from above. */
ISTI_API uint64_t isti_input_remaining(const isti_input *input);

/* Refuses a header that promises `count` things of at least `least_bytes` each when the rest of the file is
 * too small for them. */
ISTI_API ist_status isti_input_check_claim(const isti_input *input, uint64_t count, uint64_t least_bytes,
                                           const char *things);

/* Shows the next `count` bytes, or all that are left, without consuming them. Like every span that an input
 * gives, it lasts until the next call. Memory grows with what is there, and not with `count`. */
ISTI_API ist_status isti_input_peek(isti_input *input, size_t count, isti_span *bytes);

/* Consumes `count` bytes. If there are fewer, the file is cut off in `what`. */
ISTI_API ist_status isti_input_take(isti_input *input, size_t count, const char *what, const char **bytes);

/* Copies bytes from any offset of a regular file, or of a spooled one, and consumes nothing. */
ist_status isti_input_read_at(isti_input *input, uint64_t offset, size_t count, void *bytes);

/* Moves the rest of a pipe to a scratch file. Offsets and the size then count from the first unread byte. */
ist_status isti_input_spool(isti_input *input);

/* Goes back to offset 0 of a regular file, or of a spooled one, as if it were just opened. */
ist_status isti_input_rewind(isti_input *input);

/* Goes to the offset `begin` of a regular file, which then seems to end at `end`. In a text each is the start
 * of a line, and only isti_input_extend_line moves the end on. The caller sets `line`. */
ist_status isti_input_select(isti_input *input, uint64_t begin, uint64_t end);

/* The offset in a regular file's text after `endings` line endings from `offset` on, or else its size. */
ist_status isti_input_find_line(isti_input *input, uint64_t offset, uint64_t endings, uint64_t *out);

/* The same for the first line that begins at or after any offset. */
ist_status isti_input_align_to_line(isti_input *input, uint64_t offset, uint64_t *out);

/* At the start of a text: skips a byte order mark, and from here on converts UTF-16 to UTF-8. */
ISTI_API ist_status isti_input_begin_text(isti_input *input);

/* Consumes a line that ends in LF, CRLF, CR or the end of the file, and gives it without the ending. At the
 * end its text is null. A NUL byte is an error. The byte after the text is its ending's first, or a NUL. */
ISTI_API ist_status isti_input_line(isti_input *input, isti_span *line);

/* Shows up to `most` of the next lines without consuming them. It gives only those that are whole and near,
 * so it may give none even before the end. ISTI_INPUT_SLACK bytes may be loaded from each line's end on. */
ist_status isti_input_peek_lines(isti_input *input, size_t most, isti_span *lines, size_t *count);

/* Consumes the first `count` of the lines that were just shown. */
void isti_input_skip_lines(isti_input *input, const isti_span *lines, size_t count);

/* Straight after a line: gives it again with the next one attached, and the ending between them. If there is
 * no next one, the text is null. */
ISTI_API ist_status isti_input_extend_line(isti_input *input, isti_span *line);

/* Straight after a line that ended in CRLF: the LF was binary data, and is to be read again. */
ISTI_API void isti_input_restore_line_feed(isti_input *input);

#endif
