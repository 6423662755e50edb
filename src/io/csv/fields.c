#include "io/csv/fields.h"

#include "base/ascii.h"
#include "base/number.h"

static const char no_break_space[] = "\xc2\xa0";

static bool is_padding(char c) {
    return (unsigned char)c <= ' ';
}

static inline isti_span trim(isti_span text) {
    const size_t wide = strlen(no_break_space);
    while (text.length > 0) {
        if (is_padding(text.text[0]))
            text = isti_span_from(text, 1);
        else if (is_padding(text.text[text.length - 1]))
            text.length--;
        else if (text.length >= wide && memcmp(text.text + text.length - wide, no_break_space, wide) == 0)
            text.length -= wide;
        else if (!isti_span_take_prefix(&text, no_break_space))
            break;
    }
    return text;
}

isti_span isti_csv_trim(isti_span text) {
    return trim(text);
}

bool isti_csv_is_empty_row(isti_span line) {
    for (size_t i = 0; i < line.length; i++)
        if (isti_is_digit(line.text[i]) ||
            (!is_padding(line.text[i]) && !strchr(ISTI_CSV_DELIMITERS "\"", line.text[i])))
            return false;
    return true;
}

bool isti_csv_is_whole_empty_row(isti_span line) {
    bool is_empty = isti_csv_is_empty_row(line), is_open = false;
    for (size_t i = 0; is_empty && i < line.length; i++)
        is_open ^= line.text[i] == '"';
    return is_empty && !is_open;
}

bool isti_csv_is_rule(isti_span line, char delimiter) {
    if (delimiter != '|' && delimiter != ' ')
        return false;
    for (size_t i = 0; i < line.length; i++)
        if (!strchr("-+|: ", line.text[i]))
            return false;
    return memmem(line.text, line.length, "---", 3);
}

/* The delimiter that ends the field at `text`, or `end`. */
static const char *find_delimiter(const char *text, const char *end, char delimiter) {
    if (delimiter != ' ') {
        const char *found = memchr(text, delimiter, (size_t)(end - text));
        return found ? found : end;
    }
    while (text < end && !isti_is_blank(*text))
        text++;
    return text;
}

static const char *find_closing_quote(const char *text, const char *end) {
    for (;; text += 2) {
        text = memchr(text, '"', (size_t)(end - text));
        if (!text || text + 1 == end || text[1] != '"')
            return text;
    }
}

bool isti_csv_next_field(isti_csv_cursor *cursor, isti_span *field) {
    if (!cursor->rest.text)
        return false;
    const char *text = cursor->rest.text, *end = text + cursor->rest.length;
    while (text < end && isti_is_blank(*text) && (*text == ' ' || cursor->delimiter != '\t'))
        text++;
    if (text == end && cursor->delimiter == ' ')
        return false;
    const char *quote = NULL;
    if (text < end && *text == '"') {
        quote = find_closing_quote(++text, end);
        if (!quote) {
            cursor->fault = ISTI_CSV_OPEN_QUOTE;
            return false;
        }
    }
    const char *stop = find_delimiter(quote ? quote + 1 : text, end, cursor->delimiter);
    if (quote && trim((isti_span){quote + 1, (size_t)(stop - quote - 1)}).length > 0) {
        cursor->fault = ISTI_CSV_TEXT_AFTER_QUOTE;
        return false;
    }
    *field = trim((isti_span){text, (size_t)((quote ? quote : stop) - text)});
    cursor->quoted = quote ? (isti_span){text, (size_t)(quote - text)} : (isti_span){0};
    cursor->rest = isti_csv_after_field(stop, end);
    return true;
}

static isti_span through_line_of(const char *begin, const char *place, const char *end) {
    while (place < end && *place != '\n' && *place != '\r')
        place++;
    return (isti_span){begin, (size_t)(place - begin)};
}

static isti_span first_record(isti_span text, char delimiter) {
    const char *end = text.text + text.length;
    isti_span line = through_line_of(text.text, text.text, end), record = line, field;
    for (isti_csv_cursor cursor = {line, delimiter};;) {
        while (isti_csv_next_field(&cursor, &field))
            continue;
        if (cursor.fault != ISTI_CSV_OPEN_QUOTE)
            return cursor.fault == ISTI_CSV_SOUND ? record : line;
        const char *quote = find_closing_quote(record.text + record.length, end);
        if (!quote)
            return line;
        record = through_line_of(text.text, quote, end);
        cursor =
            (isti_csv_cursor){isti_span_from(record, (size_t)(cursor.rest.text - record.text)), delimiter};
    }
}

isti_span isti_csv_take_record(isti_span *text, char delimiter) {
    isti_span record = first_record(*text, delimiter);
    *text = isti_span_from(*text, record.length);
    isti_span_take_prefix(text, "\r");
    isti_span_take_prefix(text, "\n");
    return record;
}

uint64_t isti_csv_count_lines(isti_span record) {
    const char *text = record.text;
    uint64_t lines = 1;
    for (size_t i = 0; i < record.length; i++)
        lines += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
    return lines;
}

/* Most numbers stand bare between delimiters, and then one pass finds both their value and their end. */
bool isti_csv_next_number(isti_csv_cursor *cursor, char mark, double *out) {
    if (cursor->rest.text && mark != cursor->delimiter) {
        const char *end = cursor->rest.text + cursor->rest.length;
        const char *stop = isti_scan_double(cursor->rest.text, end, mark, out);
        if (stop && (stop == end || *stop == cursor->delimiter)) {
            cursor->rest = isti_csv_after_field(stop, end);
            return true;
        }
    }
    isti_span field;
    return isti_csv_next_field(cursor, &field) && isti_parse_double(field.text, field.length, mark, out);
}
