#include "io/csv/rounds.h"

#include "base/checked.h"

/* How a rank read its block. The lines and rows count from the block's start. */
typedef struct attempt {
    uint64_t begin, end; /* offsets */
    uint64_t lines, rows, footer_line;
    isti_csv_marks assumed, marks; /* before and after */
    bool is_guess, has_failed;
} attempt;

_Static_assert(sizeof(attempt) <= ISTI_TEAM_NOTE_BYTES, "ranks exchange their attempts");

typedef struct block {
    isti_csv_reader *reader;
    uint64_t begin, end; /* each is the start of a line */
    size_t capacity;
    double *rows;
    isti_ids *ids;
    attempt latest;
} block;

ist_status isti_csv_rounds_begin(isti_csv_reader *reader, isti_csv_place *place) {
    isti_input *input = reader->input;
    *place = (isti_csv_place){input->size, .marks = reader->marks};
    if (!reader->line.text)
        return IST_OK;
    place->lines = input->line - 1;
    return isti_input_find_line(input, 0, place->lines, &place->offset);
}

/* The last row goes on past the block's end if its quotes do. */
static ist_status read_from(block *mine, isti_csv_place place, bool is_guess) {
    isti_csv_reader *reader = mine->reader;
    isti_input *input = reader->input;
    size_t count = 0;
    input->line = place.lines;
    reader->marks = place.marks;
    reader->footer.line = 0;
    reader->is_partial = true;
    ist_status status = isti_ids_begin(mine->ids, mine->capacity);
    if (status == IST_OK)
        status = isti_input_select(input, place.offset, isti_max(place.offset, mine->end));
    if (status == IST_OK)
        status = isti_input_line(input, &reader->line);
    if (status == IST_OK)
        status = isti_csv_reader_read(reader, mine->capacity, mine->rows, mine->ids, &count);
    mine->latest = (attempt){.begin = place.offset,
                             .end = input->selection_end,
                             .lines = input->line - place.lines,
                             .rows = count,
                             .footer_line = reader->footer.line ? reader->footer.line - place.lines : 0,
                             .assumed = place.marks,
                             .marks = reader->marks,
                             .is_guess = is_guess,
                             .has_failed = status != IST_OK};
    return status;
}

/* Lines that are no row, at the block's start, are likely the rest of a row of the block before. */
static ist_status guess(block *mine, isti_csv_marks marks) {
    isti_csv_place place = {mine->begin, .marks = marks};
    for (int skipped = 0; skipped < ISTI_CSV_MAX_LINES_IN_A_ROW; skipped++) {
        if (read_from(mine, place, true) != IST_BAD_DATA || mine->latest.rows > 0)
            break;
        IST_TRY(isti_input_find_line(mine->reader->input, place.offset, 1, &place.offset));
    }
    return IST_OK;
}

static bool read_alike(const isti_csv_marks *a, const isti_csv_marks *b) {
    return a->seen == b->seen && a->is_certain == b->is_certain && a->has_groups == b->has_groups;
}

/* A guess that met the file's first mark does not know that number's line, which a message may need. */
static bool follows(const isti_csv_place *place, const attempt *next) {
    return !next->has_failed && next->begin == place->offset && read_alike(&next->assumed, &place->marks) &&
           (!next->is_guess || next->marks.seen == next->assumed.seen);
}

static void pass(isti_csv_place *place, const attempt *next) {
    if (next->rows > 0)
        place->footer_line = next->footer_line ? place->lines + next->footer_line : 0;
    place->offset = next->end;
    place->lines += next->lines;
    place->rows += next->rows;
    place->marks = next->marks;
}

/* Each exchange settles at least one more block. The marks change at most three times in a file, and a guess
 * of a row's start is rarely wrong, so the first exchange usually settles them all. */
static ist_status settle(block *mine, ist_team *team, isti_csv_place *place, uint64_t *first_row) {
    const uint32_t rank = isti_team_options(team)->rank, size = isti_team_options(team)->size;
    for (uint32_t next = 0;;) {
        if (next == rank)
            IST_TRY(read_from(mine, *place, false));
        else if (next < rank && (next == 0 || !read_alike(&mine->latest.assumed, &place->marks)))
            IST_TRY(guess(mine, place->marks));
        IST_TRY(isti_team_exchange(team, &mine->latest, sizeof mine->latest));
        do {
            if (next == rank)
                *first_row = place->rows;
            pass(place, isti_team_note(team, next));
            if (++next == size)
                return IST_OK;
        } while (follows(place, isti_team_note(team, next)));
    }
}

static ist_status check_end(isti_csv_reader *reader, const isti_csv_place *place) {
    reader->marks = place->marks;
    reader->footer.line = place->footer_line;
    return isti_csv_reader_check_end(reader);
}

ist_status isti_csv_rounds_read(isti_csv_reader *reader, ist_team *team, isti_csv_place *place,
                                size_t capacity, double *rows, isti_ids *ids, isti_table_batch *batch) {
    isti_input *input = reader->input;
    const ist_team_options *ranks = isti_team_options(team);
    /* Each coordinate takes a digit, and a delimiter or a line ending, so a block cannot overfill the batch.
     */
    const uint64_t least_row_bytes = 2 * reader->request.numbers->count;
    const uint64_t bytes =
        isti_min((capacity - 1) * least_row_bytes, isti_divide_up(input->size - place->offset, ranks->size));
    block mine = {reader, .capacity = capacity, .rows = rows, .ids = ids};
    IST_TRY(isti_input_align_to_line(input, place->offset + ranks->rank * bytes, &mine.begin));
    IST_TRY(isti_input_align_to_line(input, place->offset + (ranks->rank + 1) * bytes, &mine.end));
    IST_TRY(settle(&mine, team, place, &batch->first_row));
    batch->count = mine.latest.rows;
    batch->rows_so_far = place->rows;
    batch->is_last = place->offset == input->size;
    return batch->is_last ? check_end(reader, place) : IST_OK;
}
