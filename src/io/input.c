#include "io/input.h"

#include "base/checked.h"
#include "base/failure.h"
#include "base/progress.h"
#include "base/settings.h"
#include "io/binary.h"
#include "io/descriptor.h"
#include "io/utf16.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The least that one read asks for. */
#define BLOCK_BYTES ((size_t)64 << 10)

static _Thread_local const isti_input *held_pipe;

static ist_status resume(const isti_input *held, const char *path, isti_input *input) {
    *input = *held;
    input->name = path;
    input->descriptor = -1;
    input->buffer = isti_new(held->capacity + ISTI_INPUT_SLACK, 1, "a file's buffer");
    if (!input->buffer)
        return IST_OUT_OF_MEMORY;
    memcpy(input->buffer, held->buffer, held->end);
    input->descriptor = fcntl(held->descriptor, F_DUPFD_CLOEXEC, 0);
    return input->descriptor < 0 ? isti_fail_to("open", path) : IST_OK;
}

ist_status isti_input_open(const char *path, isti_input *input) {
    if (path && held_pipe && strcmp(path, held_pipe->name) == 0)
        return resume(held_pipe, path, input);
    *input = (isti_input){.name = path ? path : "standard input", .size = ISTI_UNKNOWN_SIZE};
    input->descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat file;
    if (input->descriptor < 0 || fstat(input->descriptor, &file) != 0)
        return isti_fail_to("open", input->name);
    off_t origin = lseek(input->descriptor, 0, SEEK_CUR);
    if (S_ISREG(file.st_mode) && origin >= 0 && origin <= file.st_size) {
        input->origin = (uint64_t)origin;
        input->size = (uint64_t)(file.st_size - origin);
    }
    input->capacity = 4 * BLOCK_BYTES;
    input->buffer = isti_new(input->capacity + ISTI_INPUT_SLACK, 1, "a file's buffer");
    return input->buffer ? IST_OK : IST_OUT_OF_MEMORY;
}

ist_status isti_input_hold(const char *path, isti_input *input) {
    isti_span start;
    IST_TRY(isti_input_open(path, input));
    IST_TRY(isti_input_peek(input, ISTI_HELD_BYTES, &start));
    if (input->size == ISTI_UNKNOWN_SIZE)
        held_pipe = input;
    return IST_OK;
}

void isti_input_close(isti_input *input) {
    if (input == held_pipe)
        held_pipe = NULL;
    if (input->descriptor >= 0)
        close(input->descriptor);
    free(input->buffer);
    free(input->utf16);
}

ist_status isti_input_fail(const isti_input *input, const char *format, ...) {
    char cause[ISTI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (input->place_is_a_byte)
        return ist_fail(IST_BAD_DATA, "%s: byte %" PRIu64 ": %s", input->name, input->byte, cause);
    if (input->line > 0)
        return ist_fail(IST_BAD_DATA, "%s: %s %" PRIu64 ": %s", input->name,
                        ISTI_PLACE(input->is_rows, input->line), cause);
    return ist_fail(IST_BAD_DATA, "%s: %s", input->name, cause);
}

static size_t buffered(const isti_input *input) {
    return input->end - input->begin;
}

uint64_t isti_input_remaining(const isti_input *input) {
    if (input->size == ISTI_UNKNOWN_SIZE || input->bytes_read > input->size)
        return ISTI_UNKNOWN_SIZE;
    size_t unconverted = input->utf16 ? input->utf16->end - input->utf16->begin : 0;
    return input->size - input->bytes_read + unconverted + buffered(input);
}

ist_status isti_input_check_claim(const isti_input *input, uint64_t count, uint64_t least_bytes,
                                  const char *things) {
    uint64_t remaining = isti_input_remaining(input);
    if (remaining == ISTI_UNKNOWN_SIZE || least_bytes == 0 || count <= remaining / least_bytes)
        return IST_OK;
    return isti_input_fail(
        input, "the file is cut off: its header promises %" PRIu64 " %s, but only %" PRIu64 " bytes follow",
        count, things, remaining);
}

static ist_status read_more(isti_input *input, void *bytes, size_t room, size_t *count) {
    if (input->has_selection)
        room = isti_min(room, input->selection_end - input->bytes_read);
    ssize_t done = isti_read_some(input->descriptor, bytes,
                                  input->progress ? isti_min(room, ISTI_PROGRESS_BYTES) : room);
    if (done < 0)
        return isti_fail_to("read", input->name);
    input->bytes_read += (size_t)done;
    input->has_ended = done == 0;
    *count = (size_t)done;
    uint64_t total = input->size == ISTI_UNKNOWN_SIZE ? 0 : isti_max(input->size, input->bytes_read);
    if (input->progress && !input->progress(input->progress_context, input->bytes_read, total))
        return ist_fail(IST_CANCELLED, "%s: reading was cancelled", input->name);
    return IST_OK;
}

static ist_status convert_more(isti_input *input, char *text, size_t room, size_t *count) {
    isti_utf16 *source = input->utf16;
    while ((*count = isti_utf16_convert(source, text, room)) == 0) {
        size_t left = source->end - source->begin, added = 0;
        memmove(source->bytes, source->bytes + source->begin, left);
        IST_TRY(read_more(input, source->bytes + left, source->capacity - left, &added));
        source->begin = 0;
        source->end = left + added;
        if (input->has_ended) /* this reads ahead, so the line in hand is not the place */
            return left ? ist_fail(IST_BAD_DATA, "%s: the file is cut off inside a UTF-16 character",
                                   input->name)
                        : IST_OK;
    }
    return IST_OK;
}

static ist_status make_room(isti_input *input) {
    if (input->capacity - input->end >= BLOCK_BYTES)
        return IST_OK;
    memmove(input->buffer, input->buffer + input->begin, buffered(input) + 1);
    input->end -= input->begin;
    input->begin = 0;
    if (input->end <= input->capacity / 2)
        return IST_OK;
    char *larger = realloc(input->buffer, 2 * input->capacity + ISTI_INPUT_SLACK);
    if (!larger)
        return ist_fail(IST_OUT_OF_MEMORY, "%s: no host memory for a buffer of %zu bytes", input->name,
                        2 * input->capacity);
    input->buffer = larger;
    input->capacity *= 2;
    return IST_OK;
}

/* Reads until `count` bytes are buffered or the file ends. */
static ist_status fill(isti_input *input, size_t count) {
    while (buffered(input) < count && !input->has_ended) {
        IST_TRY(make_room(input));
        char *vacant = input->buffer + input->end;
        size_t room = input->capacity - input->end, added = 0;
        IST_TRY(input->utf16 ? convert_more(input, vacant, room, &added)
                             : read_more(input, vacant, room, &added));
        input->end += added;
        memset(input->buffer + input->end, 0, ISTI_INPUT_SLACK);
    }
    return IST_OK;
}

ist_status isti_input_peek(isti_input *input, size_t count, isti_span *bytes) {
    IST_TRY(fill(input, count));
    *bytes = (isti_span){input->buffer + input->begin, isti_min(count, buffered(input))};
    return IST_OK;
}

ist_status isti_input_take(isti_input *input, size_t count, const char *what, const char **bytes) {
    IST_TRY(fill(input, count));
    input->place_is_a_byte = true;
    if (buffered(input) < count) {
        input->byte = input->bytes_read;
        isti_input_fail(input, "the file is cut off in %s", what);
        return IST_BAD_DATA;
    }
    input->byte = input->bytes_read - buffered(input);
    *bytes = input->buffer + input->begin;
    input->begin += count;
    return IST_OK;
}

ist_status isti_input_read_at(isti_input *input, uint64_t offset, size_t count, void *bytes) {
    input->place_is_a_byte = true;
    input->byte = offset;
    for (size_t copied = 0; copied < count;) {
        ssize_t done = pread(input->descriptor, (char *)bytes + copied, count - copied,
                             (off_t)(input->origin + offset + copied));
        if (done < 0)
            return isti_fail_to("read", input->name);
        if (done == 0)
            return isti_input_fail(input, "the file is cut off");
        copied += (size_t)done;
    }
    return IST_OK;
}

ist_status isti_input_spool(isti_input *input) {
    struct stat file;
    if (fstat(input->descriptor, &file) == 0 && S_ISDIR(file.st_mode)) {
        errno = EISDIR; /* the copy would fail too, but blame the scratch folder */
        return isti_fail_to("read", input->name);
    }
    int spool = isti_open_scratch(isti_scratch_folder());
    if (spool < 0 || !isti_write_all(spool, input->buffer + input->begin, buffered(input)) ||
        !isti_copy_rest(input->descriptor, spool)) {
        isti_fail_to("keep a copy of the input here (TMPDIR chooses the folder)", isti_scratch_folder());
        if (spool >= 0)
            close(spool);
        return IST_IO_ERROR;
    }
    close(input->descriptor);
    input->descriptor = spool;
    input->size = (uint64_t)lseek(spool, 0, SEEK_CUR);
    lseek(spool, 0, SEEK_SET);
    input->origin = input->bytes_read = 0;
    input->begin = input->end;
    input->has_ended = false;
    return IST_OK;
}

ist_status isti_input_rewind(isti_input *input) {
    if (lseek(input->descriptor, (off_t)input->origin, SEEK_SET) < 0)
        return isti_fail_to("read", input->name);
    free(input->utf16);
    input->utf16 = NULL;
    input->line = input->bytes_read = 0;
    input->begin = input->end;
    input->has_ended = input->place_is_a_byte = false;
    return IST_OK;
}

static ist_status skip_byte_order_marks(isti_input *input) {
    static const char mark[] = "\xef\xbb\xbf";
    for (;; input->begin += strlen(mark)) {
        IST_TRY(fill(input, strlen(mark)));
        if (strncmp(input->buffer + input->begin, mark, strlen(mark)) != 0)
            return IST_OK;
    }
}

ist_status isti_input_select(isti_input *input, uint64_t begin, uint64_t end) {
    if (lseek(input->descriptor, (off_t)(input->origin + begin), SEEK_SET) < 0)
        return isti_fail_to("read", input->name);
    if (input->utf16)
        input->utf16->begin = input->utf16->end = 0;
    input->begin = input->end;
    input->bytes_read = begin;
    input->selection_end = end;
    input->has_selection = true;
    input->has_ended = false;
    return begin == 0 ? skip_byte_order_marks(input) : IST_OK;
}

static size_t unit_bytes(const isti_input *input) {
    return input->utf16 ? sizeof(uint16_t) : 1;
}

ist_status isti_input_find_line(isti_input *input, uint64_t offset, uint64_t endings, uint64_t *out) {
    const size_t unit = unit_bytes(input);
    const bool is_big_endian = input->utf16 && input->utf16->is_big_endian;
    char bytes[4096];
    uint64_t previous = 0;
    for (size_t count = 0; offset + unit <= input->size; offset += count) {
        count = isti_min(sizeof bytes, (input->size - offset) / unit * unit);
        IST_TRY(isti_input_read_at(input, offset, count, bytes));
        for (size_t i = 0; i < count; i += unit) {
            uint64_t code = isti_decode_bits(bytes + i, unit, is_big_endian);
            endings -= previous == '\n' || (previous == '\r' && code != '\n');
            previous = code;
            *out = offset + i;
            if (endings == 0)
                return IST_OK;
        }
    }
    *out = input->size;
    return IST_OK;
}

ist_status isti_input_align_to_line(isti_input *input, uint64_t offset, uint64_t *out) {
    const size_t unit = unit_bytes(input);
    offset = isti_align_up(offset, unit);
    return isti_input_find_line(input, offset ? offset - unit : 0, offset > 0, out);
}

ist_status isti_input_begin_text(isti_input *input) {
    IST_TRY(fill(input, 4));
    bool is_big_endian = false;
    if (isti_utf16_recognize(input->buffer + input->begin, buffered(input), &is_big_endian)) {
        input->utf16 = isti_new(sizeof *input->utf16 + input->capacity, 1, "a file's buffer");
        if (!input->utf16)
            return IST_OUT_OF_MEMORY;
        *input->utf16 = (isti_utf16){is_big_endian, 0, buffered(input), input->capacity};
        memcpy(input->utf16->bytes, input->buffer + input->begin, buffered(input));
        input->begin = input->end;
        input->has_ended = false;
    }
    return skip_byte_order_marks(input);
}

/* Consumes up to the first line ending that follows `length` bytes. */
static ist_status finish_line(isti_input *input, size_t length, isti_span *line) {
    input->place_is_a_byte = false;
    IST_TRY(fill(input, length + 1));
    *line = (isti_span){NULL, 0};
    if (buffered(input) == length)
        return IST_OK;
    input->line++;
    for (;;) {
        length += strcspn(input->buffer + input->begin + length, "\r\n");
        if (length > ISTI_MAX_LINE_BYTES) {
            isti_input_fail(input, "the line passes the limit of %zu MiB", ISTI_MAX_LINE_BYTES >> 20);
            return IST_OVER_LIMIT;
        }
        if (length < buffered(input) || input->has_ended)
            break;
        IST_TRY(fill(input, length + 1));
    }
    bool has_ending = length < buffered(input);
    char ending = input->buffer[input->begin + length];
    if (has_ending && ending == '\0')
        return isti_input_fail(input, "there is a NUL byte where text should be");
    if (ending == '\r')
        IST_TRY(fill(input, length + 2));
    *line = (isti_span){input->buffer + input->begin, length};
    input->line_had_crlf = ending == '\r' && line->text[length + 1] == '\n';
    input->line_begin = input->begin;
    input->begin += length + has_ending + input->line_had_crlf;
    return IST_OK;
}

ist_status isti_input_line(isti_input *input, isti_span *line) {
    return finish_line(input, 0, line);
}

static const char *after_ending(isti_span line) {
    const char *ending = line.text + line.length;
    return ending + 1 + (ending[0] == '\r' && ending[1] == '\n');
}

ist_status isti_input_peek_lines(isti_input *input, size_t most, isti_span *lines, size_t *count) {
    const size_t usual_line_bytes = 128;
    IST_TRY(fill(input, most * usual_line_bytes));
    const char *text = input->buffer + input->begin;
    for (*count = 0; *count < most; text = after_ending(lines[(*count)++])) {
        size_t length = strcspn(text, "\r\n");
        if (text[length] == '\0' || text[length + 1] == '\0') /* an LF may yet follow a CR */
            break;
        lines[*count] = (isti_span){text, length};
    }
    return IST_OK;
}

void isti_input_skip_lines(isti_input *input, const isti_span *lines, size_t count) {
    input->line += count;
    if (count > 0)
        input->begin = (size_t)(after_ending(lines[count - 1]) - input->buffer);
}

ist_status isti_input_extend_line(isti_input *input, isti_span *line) {
    size_t length = input->begin - input->line_begin;
    input->begin = input->line_begin;
    IST_TRY(fill(input, length + 1));
    if (input->has_selection && buffered(input) == length) {
        IST_TRY(isti_input_find_line(input, input->selection_end, 1, &input->selection_end));
        input->has_ended = false;
    }
    IST_TRY(finish_line(input, length, line));
    if (!line->text)
        input->begin = input->end;
    return IST_OK;
}

void isti_input_restore_line_feed(isti_input *input) {
    input->begin--;
}
