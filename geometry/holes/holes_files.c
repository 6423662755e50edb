#include "base/checked.h"
#include "base/failure.h"
#include "files/job_files.h"
#include "holes/apart.h"
#include "holes/batch.h"

#include <stdlib.h>
#include <string.h>

/* A crossing or an interval, as the results show it. */
typedef struct result_row {
    isti_span hole;
    double depth[2], length;
    double point[3]; /* of an interval, its middle */
    double from[3], to[3];
    int32_t triangle[2], side, surface;
} result_row;

typedef struct shown_field {
    const char *name;
    isti_cell_type type;
    size_t offset;
} shown_field;

static const shown_field crossing_fields[] = {
    {"hole", ISTI_CELL_TEXT, offsetof(result_row, hole)},
    {"depth", ISTI_CELL_FLOAT64, offsetof(result_row, depth[0])},
    {"x", ISTI_CELL_FLOAT64, offsetof(result_row, point[0])},
    {"y", ISTI_CELL_FLOAT64, offsetof(result_row, point[1])},
    {"z", ISTI_CELL_FLOAT64, offsetof(result_row, point[2])},
    {"triangle", ISTI_CELL_INT32, offsetof(result_row, triangle[0])},
    {"side", ISTI_CELL_INT32, offsetof(result_row, side)},
    {0},
};

static const shown_field interval_fields[] = {
    {"hole", ISTI_CELL_TEXT, offsetof(result_row, hole)},
    {"from", ISTI_CELL_FLOAT64, offsetof(result_row, depth[0])},
    {"to", ISTI_CELL_FLOAT64, offsetof(result_row, depth[1])},
    {"length", ISTI_CELL_FLOAT64, offsetof(result_row, length)},
    {"x", ISTI_CELL_FLOAT64, offsetof(result_row, point[0])},
    {"y", ISTI_CELL_FLOAT64, offsetof(result_row, point[1])},
    {"z", ISTI_CELL_FLOAT64, offsetof(result_row, point[2])},
    {"from_x", ISTI_CELL_FLOAT64, offsetof(result_row, from[0])},
    {"from_y", ISTI_CELL_FLOAT64, offsetof(result_row, from[1])},
    {"from_z", ISTI_CELL_FLOAT64, offsetof(result_row, from[2])},
    {"to_x", ISTI_CELL_FLOAT64, offsetof(result_row, to[0])},
    {"to_y", ISTI_CELL_FLOAT64, offsetof(result_row, to[1])},
    {"to_z", ISTI_CELL_FLOAT64, offsetof(result_row, to[2])},
    {"from_triangle", ISTI_CELL_INT32, offsetof(result_row, triangle[0])},
    {"to_triangle", ISTI_CELL_INT32, offsetof(result_row, triangle[1])},
    {0},
};

enum {
    ROWS_AT_ONCE = 1 << 13
};

typedef struct hole_job {
    ist_holes_files_options options;
    ist_holes_files_summary summary;
    isti_job_files files;
    ist_holes *holes;
    isti_table_column columns[ISTI_MAX_WRITTEN_COLUMNS];
    isti_table_writer *writer;
    result_row rows[ROWS_AT_ONCE];
    size_t row_count;
    double middle_depths[ROWS_AT_ONCE], middles[ROWS_AT_ONCE][3];
} hole_job;

static ist_status begin_results(hole_job *job) {
    size_t count = 0;
    for (const shown_field *field = job->options.gives_intervals ? interval_fields : crossing_fields;
         field->name; field++)
        job->columns[count++] =
            (isti_table_column){field->name, field->type, (char *)job->rows + field->offset,
                                sizeof(result_row), .is_raw = job->options.has_raw_ids};
    if (ist_mesh_surface_count(job->files.mesh) > 1) {
        isti_table_column *surface = &job->columns[count++];
        *surface = isti_job_surface_column(&job->files, job->options.has_raw_ids);
        surface->data = &job->rows->surface;
        surface->stride = sizeof(result_row);
    }
    return isti_table_writer_create(job->files.output, job->files.format, job->columns, count,
                                    job->options.query.threads, &job->writer);
}

static void show_crossings(const ist_hole_crossing *crossings, size_t count, result_row *rows) {
    for (size_t i = 0; i < count; i++) {
        rows[i].depth[0] = crossings[i].depth;
        memcpy(rows[i].point, crossings[i].point, sizeof rows[i].point);
        rows[i].triangle[0] = crossings[i].triangle;
        rows[i].side = (int32_t)crossings[i].side;
        rows[i].surface = crossings[i].surface;
    }
}

static ist_status show_intervals(hole_job *job, uint64_t hole, const ist_hole_interval *intervals,
                                 size_t count, result_row *rows) {
    for (size_t i = 0; i < count; i++)
        job->middle_depths[i] = (intervals[i].depth[0] + intervals[i].depth[1]) / 2;
    IST_TRY(ist_holes_positions(job->holes, hole, job->middle_depths, count, job->middles[0]));
    for (size_t i = 0; i < count; i++) {
        memcpy(rows[i].depth, intervals[i].depth, sizeof rows[i].depth);
        rows[i].length = intervals[i].depth[1] - intervals[i].depth[0];
        memcpy(rows[i].point, job->middles[i], sizeof rows[i].point);
        memcpy(rows[i].from, intervals[i].from, sizeof rows[i].from);
        memcpy(rows[i].to, intervals[i].to, sizeof rows[i].to);
        memcpy(rows[i].triangle, intervals[i].triangle, sizeof rows[i].triangle);
        rows[i].surface = (int32_t)intervals[i].surface;
    }
    return IST_OK;
}

/* Adds `count` of a hole's results, which fit. */
static ist_status add_rows(hole_job *job, uint64_t hole, const void *results, size_t first, size_t count) {
    result_row *rows = job->rows + job->row_count;
    const char *id = ist_holes_id(job->holes, hole);
    for (size_t i = 0; i < count; i++)
        rows[i].hole = (isti_span){id, strlen(id)};
    if (job->options.gives_intervals)
        IST_TRY(show_intervals(job, hole, (const ist_hole_interval *)results + first, count, rows));
    else
        show_crossings((const ist_hole_crossing *)results + first, count, rows);
    job->row_count = (job->row_count + count) % ROWS_AT_ONCE;
    return job->row_count == 0 ? isti_table_writer_append(job->writer, ROWS_AT_ONCE) : IST_OK;
}

static ist_status write_batch(void *context, const isti_hole_batch *batch) {
    hole_job *job = context;
    for (size_t hole = 0, done = 0; hole < batch->hole_count; hole++)
        for (size_t end = (size_t)batch->result_offsets[hole + 1]; done < end;) {
            size_t count = isti_min(end - done, ROWS_AT_ONCE - job->row_count);
            IST_TRY(add_rows(job, batch->first_hole + hole, batch->results, done, count));
            done += count;
        }
    return IST_OK;
}

static ist_status run_job(const ist_mesh_files *meshes, const ist_hole_tables *tables,
                          const char *results_path, hole_job *job) {
    const ist_holes_files_options *options = &job->options;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_holes_files_options));
    IST_TRY(isti_hole_query_check(&options->query));
    const char *inputs[] = {tables->collars_path, tables->surveys_path};
    IST_TRY(
        isti_job_files_open(meshes, inputs, tables->has_no_surveys ? 1 : 2, results_path, NULL, &job->files));
    IST_TRY(ist_holes_load(tables, &options->holes, &job->holes));
    IST_TRY(isti_job_files_load(&job->files, options->gives_intervals, options->query.threads,
                                options->load_progress, options->query.progress_context));
    IST_TRY(begin_results(job));
    IST_TRY(isti_holes_ask(job->holes, job->files.mesh,
                           options->gives_intervals ? &isti_hole_intervals : &isti_hole_crossings,
                           &options->query, write_batch, job, &job->summary.query));
    IST_TRY(isti_table_writer_append(job->writer, job->row_count));
    if (job->summary.query.results == 0)
        IST_TRY(isti_holes_warn_if_apart(job->holes, job->files.mesh, &options->holes));
    IST_TRY(ist_holes_describe(job->holes, &job->summary.holes));
    job->summary.triangles = ist_mesh_triangle_count(job->files.mesh);
    job->summary.mesh = job->files.notes;
    return isti_table_writer_commit(job->writer);
}

ist_status ist_holes_files(const ist_mesh_files *meshes, const ist_hole_tables *tables,
                           const char *results_path, const ist_holes_files_options *options,
                           ist_holes_files_summary *summary) {
    ISTI_REQUIRE(meshes);
    ISTI_REQUIRE(tables);
    hole_job *job = isti_new(1, sizeof *job, "a job of holes");
    if (!job)
        return IST_OUT_OF_MEMORY;
    if (options)
        job->options = *options;
    ist_status status = run_job(meshes, tables, results_path, job);
    if (status == IST_OK && summary)
        *summary = job->summary;
    isti_table_writer_release(job->writer);
    isti_job_files_close(&job->files);
    ist_holes_release(job->holes);
    free(job);
    return status;
}
