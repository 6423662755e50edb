/* The fuzz target of the tables of segments, as CSV or .npy, which EXTENSION names. A file may begin with a
 * line such as "--columns 1,2,3,4,5,6", which is that option. */
#include "files/segment_columns.h"
#include "fuzz/fuzz.h"

#include "base/checked.h"
#include "base/text.h"
#include "io/npy_summary.h"
#include "io/table_writer.h"

enum {
    MOST_BATCH_ROWS = 64
};

static void write_ids(const isti_table_batch *batch, isti_table_format format) {
    static const double zero = 0;
    const isti_table_column columns[] = {{"id", ISTI_CELL_TEXT, batch->ids, sizeof *batch->ids},
                                         {"x", ISTI_CELL_FLOAT64, &zero},
                                         {"y", ISTI_CELL_FLOAT64, &zero},
                                         {"z", ISTI_CELL_FLOAT64, &zero}};
    isti_output *output = NULL;
    isti_table_writer *writer = NULL;
    CHECK_OK(isti_output_open("/dev/null", &output));
    CHECK_OK(isti_table_writer_create(output, format, columns, ISTI_LENGTH(columns), 1, &writer));
    CHECK_OK(isti_table_writer_append(writer, batch->count));
    CHECK_OK(isti_table_writer_commit(writer));
    isti_table_writer_release(writer);
    isti_output_close(output);
}

/* Adds each row and its id to `contents`. */
static ist_status read_rows(isti_table_reader *reader, size_t capacity, isti_text *contents) {
    double rows[MOST_BATCH_ROWS][ISTI_MAX_COORDINATES];
    size_t row_bytes = ISTI_MAX_COORDINATES * ist_scalar_bytes(isti_table_reader_type(reader));
    isti_table_batch batch = {0};
    while (!batch.is_last) {
        IST_TRY(isti_table_reader_read(reader, capacity, rows, &batch));
        CHECK(batch.count <= capacity && (batch.ids != NULL) == isti_table_reader_has_ids(reader));
        for (size_t i = 0; i < batch.count; i++) {
            isti_text_add(contents, (const char *)rows + i * row_bytes, row_bytes);
            if (batch.ids) {
                CHECK(!memchr(batch.ids[i].text, '\0', batch.ids[i].length));
                isti_text_add(contents, batch.ids[i].text, batch.ids[i].length);
            }
        }
    }
    /* The formats that are held are quick to begin. */
    if (batch.ids && capacity == MOST_BATCH_ROWS)
        write_ids(&batch, (isti_table_format)(ISTI_TABLE_NPY + contents->length % 3));
    return IST_OK;
}

static void add_warning(void *contents, const char *message) {
    isti_text_print(contents, "%s", message);
}

static ist_status read_table(const char *path, const isti_wanted_columns *wanted, size_t capacity,
                             isti_text *contents) {
    isti_table_reader *reader = NULL;
    IST_TRY(isti_table_reader_open(path, wanted, 1, &reader));
    isti_table_reader_warn(reader, add_warning, contents);
    ist_status status = read_rows(reader, capacity, contents);
    isti_table_reader_close(reader);
    return status;
}

/* A batch of one row keeps a CSV from the quick way, so the two ways must agree. */
bool fuzz_one(const char *bytes, size_t count) {
    isti_span file = {bytes, count};
    isti_wanted_columns wanted = isti_segment_columns;
    char choice[512] = "";
    if (isti_span_take_prefix(&file, "--rays\n"))
        wanted = isti_ray_columns;
    if (isti_span_take_prefix(&file, "--columns ")) {
        const char *ending = memchr(file.text, '\n', isti_min(file.length, sizeof choice));
        if (!ending)
            return false;
        wanted.choice = memcpy(choice, file.text, (size_t)(ending - file.text));
        file = isti_span_from(file, (size_t)(ending + 1 - file.text));
    }
    const char *path = fuzz_file("input" EXTENSION, file.text, file.length);
    isti_text whole = {0}, by_rows = {0};
    ist_status status = read_table(path, &wanted, MOST_BATCH_ROWS, &whole);
    if (wanted.choice && status == IST_INVALID_ARGUMENT)
        return false;
    CHECK(fuzz_check(status) || strncmp(ist_last_error(), path, strlen(path)) == 0);
    CHECK_EQUAL(read_table(path, &wanted, 1, &by_rows), status);
    CHECK(status != IST_OK || isti_span_equals((isti_span){whole.bytes, whole.length},
                                               (isti_span){by_rows.bytes, by_rows.length}));
    isti_text_release(&whole);
    isti_text_release(&by_rows);
    if (isti_has_extension(path, ".npy"))
        fuzz_check(isti_npy_summarize(path, &(isti_npy_summary){0}));
    return status == IST_OK;
}
