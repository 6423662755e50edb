/* Points as a binary PLY. The format has neither text nor 64-bit integers, and viewers take a list among the
 * vertices' properties for a face. So text becomes a number, which comments in the header explain. */
#include "base/checked.h"
#include "base/sha256.h"
#include "io/binary.h"
#include "io/tables/held.h"

#include <inttypes.h>

/* Readers have a fixed buffer for a line, of as little as 512 bytes. */
enum {
    TEXT_BYTES_IN_A_COMMENT = 120
};

/* A name's number is its index. Other text gets the next number whenever it differs from the row before. */
typedef struct numbering {
    isti_text latest;
    uint64_t count;
    bool has_latest;
    isti_spool starts; /* with a team, a round_start for each round */
} numbering;

/* How a rank's rows of a round follow those before them, which are another rank's. */
typedef struct round_start {
    uint64_t count;     /* of the numbers so far */
    uint64_t continues; /* the first row has the latest of them */
} round_start;

/* What a rank tells the others of those rows. */
typedef struct round_texts {
    uint64_t count; /* of the numbers that they would take by themselves */
    isti_digest first, last;
} round_texts;

typedef struct ply_writer {
    isti_held_table *table;
    isti_output *output;
    isti_held_column *order[ISTI_MAX_WRITTEN_COLUMNS];
    numbering numberings[ISTI_MAX_WRITTEN_COLUMNS];
    isti_text text;
    size_t column;      /* in that order, of the text that is being explained */
    round_texts so_far; /* of that column, on all ranks */
} ply_writer;

/* `is_common` if every rank has made the same text. */
static ist_status flush(ply_writer *writer, bool is_common) {
    IST_TRY(isti_text_check(&writer->text, "a PLY file's text"));
    IST_TRY((is_common ? isti_output_write_once : isti_output_write)(
        writer->output, isti_text_string(&writer->text), writer->text.length));
    isti_text_cut(&writer->text, 0);
    return IST_OK;
}

static ist_status number_text(numbering *numbers, isti_span text) {
    if (numbers->has_latest &&
        isti_span_equals(text, (isti_span){isti_text_string(&numbers->latest), numbers->latest.length}))
        return IST_OK;
    numbers->count++;
    numbers->has_latest = true;
    isti_text_cut(&numbers->latest, 0);
    isti_text_add(&numbers->latest, text.text, text.length);
    return isti_text_check(&numbers->latest, "a cell's text");
}

/* The text is encoded as in a URL. Some readers find the header's end by searching for its keyword. */
static ist_status write_comment(ply_writer *writer, const isti_table_column *column, uint64_t number,
                                isti_span text) {
    size_t i = 0;
    do {
        isti_text_print(&writer->text, "comment %s %" PRIu64 " ", column->name, number);
        for (size_t end = isti_min(i + TEXT_BYTES_IN_A_COMMENT, text.length); i < end; i++) {
            unsigned char byte = (unsigned char)text.text[i];
            if (byte <= ' ' || byte > '~' || byte == '%' ||
                isti_span_has_prefix(isti_span_from(text, i), "end_header"))
                isti_text_print(&writer->text, "%%%02X", byte);
            else
                isti_text_add(&writer->text, &byte, 1);
        }
        isti_text_add(&writer->text, "\n", 1);
    } while (i < text.length);
    return flush(writer, column->type == ISTI_CELL_NAME);
}

static isti_digest digest_of(const isti_text *text) {
    isti_sha256 hash = isti_sha256_begin();
    isti_sha256_add(&hash, isti_text_string(text), text->length);
    return isti_sha256_end(hash);
}

static ist_status survey_texts(ply_writer *writer, uint64_t rows, round_texts *texts) {
    numbering *numbers = &writer->numberings[writer->column];
    numbers->count = 0;
    numbers->has_latest = false;
    for (uint64_t row = 0; row < rows; row++) {
        isti_held_cell cell = {0};
        IST_TRY(isti_held_next(writer->order[writer->column], &cell));
        IST_TRY(number_text(numbers, cell.text));
        if (row == 0)
            texts->first = digest_of(&numbers->latest);
    }
    texts->count = numbers->count;
    texts->last = digest_of(&numbers->latest);
    return IST_OK;
}

static ist_status find_round_start(void *context, isti_held_round round) {
    ply_writer *writer = context;
    ist_team *team = writer->table->team;
    round_texts mine = {0}, *so_far = &writer->so_far;
    round_start start = {0};
    IST_TRY(survey_texts(writer, round.rows, &mine));
    IST_TRY(isti_team_exchange(team, &mine, sizeof mine));
    for (uint32_t rank = 0; rank < isti_team_options(team)->size; rank++) {
        const round_texts *next = isti_team_note(team, rank);
        if (next->count == 0)
            continue;
        bool continues = so_far->count > 0 && memcmp(&so_far->last, &next->first, sizeof next->first) == 0;
        if (rank == isti_team_options(team)->rank)
            start = (round_start){so_far->count, continues};
        *so_far = (round_texts){so_far->count + next->count - continues, .last = next->last};
    }
    return isti_spool_write(&writer->numberings[writer->column].starts, &start, sizeof start);
}

/* The round's first row then takes the next number, which is the latest one again if it continues that. */
static ist_status begin_round(const ply_writer *writer, numbering *numbers, round_start *start) {
    *start = (round_start){0};
    if (writer->table->team)
        IST_TRY(isti_spool_read(&numbers->starts, start, sizeof *start));
    numbers->count = start->count - start->continues;
    numbers->has_latest = false;
    return IST_OK;
}

static ist_status explain_round(void *context, isti_held_round round) {
    ply_writer *writer = context;
    isti_held_column *held = writer->order[writer->column];
    numbering *numbers = &writer->numberings[writer->column];
    round_start start;
    IST_TRY(begin_round(writer, numbers, &start));
    for (uint64_t row = 0, explained = start.count; row < round.rows; row++) {
        isti_held_cell cell = {0};
        IST_TRY(isti_held_next(held, &cell));
        IST_TRY(number_text(numbers, cell.text));
        if (numbers->count > explained)
            IST_TRY(write_comment(writer, held->column, explained++, cell.text));
    }
    return IST_OK;
}

static ist_status explain_numbers(ply_writer *writer) {
    isti_held_column *held = writer->order[writer->column];
    isti_spool *starts = &writer->numberings[writer->column].starts;
    const isti_table_column *column = held->column;
    for (int32_t i = 0; column->type == ISTI_CELL_NAME && (uint32_t)i < column->name_count; i++)
        IST_TRY(write_comment(writer, column, (uint64_t)i, isti_table_text(column, &i)));
    if (column->type != ISTI_CELL_TEXT)
        return IST_OK;
    if (writer->table->team) {
        writer->so_far = (round_texts){0};
        IST_TRY(isti_held_write_rounds(writer->table, writer->output, find_round_start, writer));
        IST_TRY(isti_spool_rewind(&held->spool));
        IST_TRY(isti_spool_rewind(starts));
    }
    IST_TRY(isti_held_write_rounds(writer->table, writer->output, explain_round, writer));
    return isti_spool_rewind(starts);
}

static ist_status write_header(ply_writer *writer) {
    const isti_held_table *table = writer->table;
    isti_text_print(&writer->text, "ply\nformat binary_%s_endian 1.0\n",
                    ISTI_HOST_IS_BIG_ENDIAN ? "big" : "little");
    IST_TRY(flush(writer, true));
    for (writer->column = 0; writer->column < table->column_count; writer->column++)
        IST_TRY(explain_numbers(writer));
    isti_text_print(&writer->text, "element vertex %" PRIu64 "\n", table->rows);
    for (size_t i = 0; i < table->column_count; i++)
        isti_text_print(&writer->text, "property double %s\n", writer->order[i]->column->name);
    isti_text_print(&writer->text, "end_header\n");
    return flush(writer, true);
}

static ist_status next_value(isti_held_column *held, numbering *numbers, double *value) {
    isti_held_cell cell = {0};
    IST_TRY(isti_held_next(held, &cell));
    switch (held->column->type) {
    case ISTI_CELL_TEXT:
        IST_TRY(number_text(numbers, cell.text));
        *value = (double)(numbers->count - 1);
        break;
    case ISTI_CELL_FLAG:
        *value = cell.flag;
        break;
    case ISTI_CELL_INT64:
        *value = (double)cell.int64;
        break;
    case ISTI_CELL_FLOAT64:
        *value = cell.float64;
        break;
    default:
        *value = cell.int32;
    }
    return IST_OK;
}

static ist_status write_rows(void *context, isti_held_round round) {
    ply_writer *writer = context;
    const isti_held_table *table = writer->table;
    for (size_t i = 0; i < table->column_count; i++)
        if (writer->order[i]->column->type == ISTI_CELL_TEXT)
            IST_TRY(begin_round(writer, &writer->numberings[i], &(round_start){0}));
    for (uint64_t row = 0; row < round.rows; row++) {
        double values[ISTI_MAX_WRITTEN_COLUMNS] = {0};
        for (size_t i = 0; i < table->column_count; i++)
            IST_TRY(next_value(writer->order[i], &writer->numberings[i], &values[i]));
        IST_TRY(isti_output_write(writer->output, values, table->column_count * sizeof *values));
    }
    return IST_OK;
}

static ist_status write_file(ply_writer *writer) {
    IST_TRY(write_header(writer));
    IST_TRY(isti_held_rewind(writer->table));
    return isti_held_write_rounds(writer->table, writer->output, write_rows, writer);
}

ist_status isti_held_write_ply(isti_held_table *table, isti_output *output) {
    ply_writer writer = {table, output, {table->axes[0], table->axes[1], table->axes[2]}};
    for (size_t i = 0, count = 3; i < table->column_count; i++)
        if (!isti_held_is_axis(table, &table->columns[i]))
            writer.order[count++] = &table->columns[i];
    ist_status status = write_file(&writer);
    for (size_t i = 0; i < table->column_count; i++) {
        isti_text_release(&writer.numberings[i].latest);
        isti_spool_release(&writer.numberings[i].starts);
    }
    isti_text_release(&writer.text);
    return status;
}
