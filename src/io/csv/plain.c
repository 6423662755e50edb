#include "io/csv/plain.h"

#include "base/checked.h"
#include "base/float_mode.h"
#include "base/threads.h"
#include "io/csv/lines.h"
#include "io/csv/number_layout.h"
#include "io/csv/short_number.h"
#include "io/csv/text.h"
#include "io/utf8.h"

#include <stdatomic.h>

enum {
    LINES_FOR_A_THREAD = 512
};

typedef struct run {
    isti_csv_reader *reader;
    const isti_csv_sink *sink;
    char mark;
    size_t first_row;
    _Atomic size_t length; /* the first line that is known not to be plain */
} run;

static inline bool next_number(isti_csv_cursor *cursor, char mark, double *out) {
    const char *text = cursor->rest.text;
    const char *stop = text && mark != cursor->delimiter ? isti_scan_short_number(text, mark, out) : NULL;
    if (!stop || (stop != text + cursor->rest.length && *stop != cursor->delimiter))
        return isti_csv_next_number(cursor, mark, out);
    cursor->rest = isti_csv_after_field(stop, text + cursor->rest.length);
    return true;
}

static bool read_line(const run *plain, size_t index) {
    const isti_span line = plain->reader->lines[index];
    const size_t row = plain->first_row + index;
    const isti_csv_layout *layout = &plain->reader->layout;
    const ist_csv_load_options *mixed = plain->reader->request.options;
    if (mixed && (isti_csv_role_of(layout, mixed->totals, line) != ISTI_CSV_ROW || !isti_span_is_utf8(line)))
        return false;
    const size_t number_count = layout->found.found, leftmost = plain->reader->order[0];
    bool has_label = layout->positions[leftmost] > 0 || leftmost == number_count;
    isti_span text = isti_csv_trim(line);
    if (isti_span_take_prefix(&text, "#") &&
        (mixed || !has_label || !text.length || isti_is_blank(text.text[0])))
        return false;
    if (!mixed && has_label &&
        (isti_csv_is_labelled_total(layout, line) || isti_csv_repeats_labels(layout, line)))
        return false;
    const isti_csv_sink *sink = plain->sink;
    double *numbers = sink->numbers ? sink->numbers + row * number_count : NULL;
    isti_csv_cursor cursor = {line, layout->delimiter};
    isti_span field;
    size_t fields = 0;
    for (size_t i = 0; i < layout->columns.count; i++, fields++) {
        size_t column = plain->reader->order[i];
        for (; fields < layout->positions[column]; fields++)
            if (!isti_csv_next_field(&cursor, &field))
                return false;
        if (!(!numbers                ? sink->try_next(sink, row, column, &cursor)
              : column < number_count ? next_number(&cursor, plain->mark, &numbers[column])
                                      : isti_csv_next_cell(&cursor, &plain->reader->line_ids[index])))
            return false;
    }
    for (; cursor.rest.text && isti_csv_next_field(&cursor, &field); fields++)
        if (fields >= layout->most_fields && field.length > 0)
            return false;
    return cursor.fault == ISTI_CSV_SOUND && fields >= layout->least_fields;
}

static void read_lines(void *context, uint64_t begin, uint64_t end) {
    run *plain = context;
    isti_float_mode previous = isti_float_mode_reset();
    for (size_t i = begin; i < end; i++) {
        size_t length = atomic_load_explicit(&plain->length, memory_order_relaxed);
        if (i < length && read_line(plain, i))
            continue;
        while (i < length && !atomic_compare_exchange_weak(&plain->length, &length, i))
            continue;
        break;
    }
    isti_float_mode_restore(previous);
}

/* Runs begin short and double, so the work that is lost past the end of one is at most what it gained. */
ist_status isti_csv_walk_plain_rows(isti_csv_reader *reader, const isti_csv_sink *sink, size_t capacity,
                                    size_t *count) {
    /* Until the mark is certain, only numbers without one are plain. No line holds a NUL. */
    run plain = {reader, sink, (char)(reader->marks.is_certain ? reader->marks.seen : '\0')};
    for (size_t most = 1; !isti_csv_sink_is_full(sink, capacity, *count);
         most = isti_min(2 * most, ISTI_LENGTH(reader->lines))) {
        size_t shown = 0;
        IST_TRY(
            isti_input_peek_lines(reader->input, isti_min(most, capacity - *count), reader->lines, &shown));
        plain.first_row = *count;
        plain.length = shown;
        if (shown <= LINES_FOR_A_THREAD)
            read_lines(&plain, 0, shown);
        else
            isti_parallel_for(shown, LINES_FOR_A_THREAD, reader->threads, read_lines, &plain);
        for (size_t i = 0; sink->ids && i < plain.length; i++)
            isti_csv_sink_add_id(sink, &reader->line_ids[i]);
        isti_input_skip_lines(reader->input, reader->lines, plain.length);
        *count += plain.length;
        if (shown == 0 || plain.length < shown)
            break;
    }
    return IST_OK;
}
