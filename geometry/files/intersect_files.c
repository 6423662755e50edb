#include <isthmus/intersect_files.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/failure.h"
#include "files/device_choice.h"
#include "files/results.h"
#include "io/table_reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Batches begin small, so that the device is chosen early in a slow job, and double up to the largest. */
enum {
    FIRST_BATCH_ROWS = 1 << 10,
    LARGEST_BATCH_ROWS = 1 << 18,
    COORDINATES = 6
};

static const isti_naming namings[] = {
    {{"x0", "y0", "z0", "x1", "y1", "z1"}},
    {{"x1", "y1", "z1", "x2", "y2", "z2"}},
    {{"from_x", "from_y", "from_z", "to_x", "to_y", "to_z"}},
    {{"x_from", "y_from", "z_from", "x_to", "y_to", "z_to"}},
    {{"start_x", "start_y", "start_z", "end_x", "end_y", "end_z"}},
    {{"x_start", "y_start", "z_start", "x_end", "y_end", "z_end"}},
};

static const isti_wanted_columns segment_columns = {COORDINATES, namings, ISTI_LENGTH(namings)};

typedef struct file_query {
    ist_intersect_files_options options;
    ist_intersect_files_summary summary;
    isti_output *output;
    isti_table_reader *reader;
    isti_table_writer *writer;
    ist_mesh *mesh;
    isti_device_choice choice;
    void *rows;
    bool has_read_all;
    isti_results results;
} file_query;

/* What is quick to refuse comes before the mesh, which may be slow to load. */
static ist_status open_files(const char *mesh_path, const char *segments_path, const char *results_path,
                             file_query *query) {
    isti_table_format format = ISTI_TABLE_CSV;
    IST_TRY(isti_table_format_of(results_path, &format));
    IST_TRY(isti_output_open(results_path, &query->output));
    IST_TRY(isti_output_check_spares(query->output, mesh_path));
    IST_TRY(isti_output_check_spares(query->output, segments_path));
    IST_TRY(isti_table_writer_create(query->output, format, query->results.columns,
                                     query->results.column_count, query->options.threads, &query->writer));
    IST_TRY(isti_table_reader_open(segments_path, &segment_columns, query->options.threads, &query->reader));
    ist_mesh_load_options load = {query->options.load_progress, query->options.progress_context};
    return ist_mesh_load(mesh_path, &load, &query->mesh);
}

/* Exact once the batch in hand is the last; before that the reader's estimate, which may be 0. */
static uint64_t expected_segments(const file_query *query, uint64_t batch_rows) {
    uint64_t read = query->summary.segments + batch_rows;
    uint64_t estimate = isti_table_reader_expected_rows(query->reader);
    return query->has_read_all ? read : estimate ? isti_max(estimate, read) : 0;
}

/* `done` counts from the start of the batch. */
static bool report_progress(void *context, uint64_t done, uint64_t batch_rows) {
    const file_query *query = context;
    return !query->options.progress ||
           query->options.progress(query->options.progress_context, query->summary.segments + done,
                                   expected_segments(query, batch_rows));
}

static uint64_t find_non_finite(const void *rows, ist_scalar type) {
    size_t i = 0;
    while (type == IST_FLOAT32 ? isfinite(((const float *)rows)[i]) : isfinite(((const double *)rows)[i]))
        i++;
    return i / COORDINATES;
}

static ist_status answer_batch(file_query *query, size_t count) {
    ist_scalar type = isti_table_reader_type(query->reader);
    size_t point_bytes = 3 * ist_scalar_size(type);
    ist_triples starts = {query->rows, type, count, (ptrdiff_t)(2 * point_bytes)}, ends = starts;
    ends.data = (const char *)query->rows + point_bytes;
    ist_intersect_options options = {.mode = query->options.mode,
                                     .threads = query->options.threads,
                                     .device = query->choice.device,
                                     .progress = query->options.progress ? report_progress : NULL,
                                     .progress_context = query};
    ist_intersect_summary batch = {0};
    double start = isti_seconds();
    IST_TRY(ist_mesh_intersect(query->mesh, starts, ends, &options, &query->results.outputs, &batch));
    isti_device_choice_update(&query->choice, count, isti_seconds() - start, expected_segments(query, count));

    ist_intersect_files_summary *summary = &query->summary;
    const uint8_t *hits = query->results.outputs.hit.data;
    for (size_t i = 0; i < count; i++) {
        query->results.segments[i] = (int64_t)(summary->segments + i);
        summary->with_contact += hits[i];
    }
    if (batch.non_finite > 0 && summary->non_finite == 0)
        summary->first_non_finite = summary->segments + find_non_finite(query->rows, type);
    summary->non_finite += batch.non_finite;
    summary->segments += count;
    summary->device = options.device;
    return IST_OK;
}

static ist_status answer_all(file_query *query) {
    for (size_t capacity = FIRST_BATCH_ROWS;; capacity = isti_min(2 * capacity, LARGEST_BATCH_ROWS)) {
        size_t count = 0;
        IST_TRY(isti_table_reader_read(query->reader, capacity, query->rows, &count));
        query->has_read_all = count < capacity;
        if (count > 0)
            IST_TRY(answer_batch(query, count));
        IST_TRY(isti_table_writer_append(query->writer, count));
        if (!report_progress(query, 0, 0))
            return ist_fail(IST_CANCELLED, "the query was cancelled after %" PRIu64 " segments",
                            query->summary.segments);
        if (query->has_read_all)
            return IST_OK;
    }
}

static ist_status run_query(const char *mesh_path, const char *segments_path, const char *results_path,
                            file_query *query) {
    IST_TRY(ISTI_CHECK_RESERVED(&query->options, ist_intersect_files_options));
    IST_TRY(isti_device_choice_begin(query->options.device, &query->choice));
    IST_TRY(isti_results_create(query->options.mode, LARGEST_BATCH_ROWS, &query->results));
    query->rows = isti_new(LARGEST_BATCH_ROWS, sizeof(double[COORDINATES]), "a batch of segments");
    if (!query->rows)
        return IST_OUT_OF_MEMORY;
    IST_TRY(open_files(mesh_path, segments_path, results_path, query));
    query->summary.device = query->choice.device;
    query->summary.triangles = ist_mesh_triangles(query->mesh).count;
    IST_TRY(answer_all(query));
    return isti_table_writer_commit(query->writer);
}

ist_status ist_intersect_files(const char *mesh_path, const char *segments_path, const char *results_path,
                               const ist_intersect_files_options *options,
                               ist_intersect_files_summary *summary) {
    ISTI_REQUIRE(mesh_path);
    file_query query = {0};
    if (options)
        query.options = *options;
    ist_status status = run_query(mesh_path, segments_path, results_path, &query);
    if (status == IST_OK && summary)
        *summary = query.summary;
    isti_table_writer_release(query.writer);
    isti_table_reader_close(query.reader);
    isti_output_close(query.output);
    ist_mesh_release(query.mesh);
    isti_results_release(&query.results);
    free(query.rows);
    return status;
}
