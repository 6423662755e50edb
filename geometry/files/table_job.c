#include "files/table_job.h"

#include "base/checked.h"
#include "base/clock.h"
#include "base/failure.h"
#include "files/team_job.h"
#include "io/file_kind.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Batches begin small, so that the device is chosen early in a slow job, and double up to the largest. */
enum {
    FIRST_BATCH_ROWS = 1 << 10
};

void isti_table_job_add_column(isti_table_job *job, isti_table_column column) {
    job->columns[job->column_count++] = column;
}

bool isti_table_job_add_labels(isti_table_job *job, const int32_t *surfaces, size_t stride) {
    bool is_raw = job->options.has_raw_ids;
    if (job->ids)
        isti_table_job_add_column(
            job, (isti_table_column){"id", ISTI_CELL_TEXT, job->ids, sizeof *job->ids, .is_raw = is_raw});
    isti_table_column surface = isti_job_surface_column(&job->files, is_raw);
    surface.data = surfaces;
    surface.stride = stride;
    bool has_surface = surfaces && surface.name_count > 1;
    if (has_surface)
        isti_table_job_add_column(job, surface);
    return has_surface;
}

ist_triples isti_table_job_points(const isti_table_job *job, size_t which) {
    ist_scalar type = isti_table_reader_type(job->reader);
    size_t point_bytes = 3 * ist_scalar_bytes(type);
    return (ist_triples){(const char *)job->rows + which * point_bytes, type, job->batch.count,
                         (ptrdiff_t)(job->question.columns.points * point_bytes)};
}

/* Exact once the batch in hand is the last; before that the reader's estimate, which may be 0. */
static uint64_t expected_rows(const isti_table_job *job) {
    uint64_t read = job->batch.rows_so_far, estimate = isti_table_reader_expected_rows(job->reader);
    return job->batch.is_last ? read : estimate ? isti_max(estimate, read) : 0;
}

static bool report_progress(void *context, uint64_t done, uint64_t queried) {
    (void)queried;
    const isti_table_job *job = context;
    return !job->options.progress ||
           job->options.progress(job->options.progress_context, job->summary.rows + job->first_queried + done,
                                 expected_rows(job));
}

ist_intersect_options isti_table_job_options(isti_table_job *job, size_t first) {
    job->first_queried = first;
    return (ist_intersect_options){.threads = job->options.threads,
                                   .device = job->choice.device,
                                   .devices = job->choice.devices,
                                   .progress = job->options.progress ? report_progress : NULL,
                                   .progress_context = job};
}

ist_status isti_table_job_write(isti_table_job *job, size_t count) {
    double start = isti_seconds();
    for (size_t i = 0; i < count; i++) {
        if (job->ids)
            job->ids[i] = job->batch.ids[job->sources[i]];
        job->sources[i] += (int64_t)job->summary.rows;
    }
    IST_TRY(isti_table_writer_append(job->writer, count));
    job->writing_seconds += isti_seconds() - start;
    return IST_OK;
}

ist_status isti_table_job_write_batch(isti_table_job *job) {
    for (size_t i = 0; i < job->batch.count; i++)
        job->sources[i] = (int64_t)i;
    return isti_table_job_write(job, job->batch.count);
}

static void count_non_finite(isti_table_job *job) {
    const size_t width = 3 * job->question.columns.points;
    const bool is_single = isti_table_reader_type(job->reader) == IST_FLOAT32;
    for (size_t row = 0; row < job->batch.count; row++) {
        bool is_finite = true;
        for (size_t i = row * width; i < (row + 1) * width; i++)
            is_finite &= is_single ? isfinite(((const float *)job->rows)[i]) != 0
                                   : isfinite(((const double *)job->rows)[i]) != 0;
        if (!is_finite && job->summary.non_finite++ == 0)
            job->summary.first_non_finite = job->summary.rows + row;
    }
}

static ist_status answer_batch(isti_table_job *job) {
    count_non_finite(job);
    job->writing_seconds = 0;
    double start = isti_seconds();
    IST_TRY(job->question.answer(job));
    job->summary.device = job->answered.device;
    isti_device_choice_update(&job->choice, job->batch.count, isti_seconds() - start - job->writing_seconds,
                              expected_rows(job));
    return IST_OK;
}

static ist_status answer_all(isti_table_job *job) {
    for (size_t capacity = FIRST_BATCH_ROWS; !job->batch.is_last;
         capacity = isti_min(2 * capacity, ISTI_BATCH_ROWS)) {
        IST_TRY(isti_table_reader_read(job->reader, capacity, job->rows, &job->batch));
        job->summary.rows = job->batch.first_row;
        if (job->batch.count > 0)
            IST_TRY(answer_batch(job));
        IST_TRY(isti_table_writer_end_round(job->writer));
        job->summary.rows = job->batch.rows_so_far;
        job->batch.count = job->first_queried = 0;
        if (!report_progress(job, 0, 0))
            return ist_fail(IST_CANCELLED, "the query was cancelled after %" PRIu64 " %ss", job->summary.rows,
                            job->question.index_name);
    }
    return IST_OK;
}

static ist_status add_up(isti_table_job *job) {
    ist_team *team = job->options.team;
    IST_TRY(isti_team_first(team, job->summary.non_finite > 0, &job->summary.first_non_finite));
    IST_TRY(isti_team_sum(team, &job->summary.non_finite));
    return job->question.add_up(job->question.context, team);
}

static ist_status allocate_batch(isti_table_job *job) {
    job->rows =
        isti_new_unset(ISTI_BATCH_ROWS, job->question.columns.points * sizeof(double[3]), "a batch of rows");
    job->sources = isti_new_unset(ISTI_BATCH_ROWS, sizeof *job->sources, "a batch of results");
    bool has_ids = isti_table_reader_has_ids(job->reader);
    if (has_ids)
        job->ids = isti_new_unset(ISTI_BATCH_ROWS, sizeof *job->ids, "a batch of ids");
    return job->rows && job->sources && (job->ids || !has_ids) ? IST_OK : IST_OUT_OF_MEMORY;
}

/* An OBJ's lines pass for ids and points, so a file that opens as a table is a mesh if it has triangles. A
 * pipe can be read only once. */
static bool is_mesh(const char *path, bool opens_as_table) {
    struct stat file;
    bool is_recognized = false;
    if (!path || isti_file_kind_by_name(path) != ISTI_FILE_OTHER || stat(path, &file) != 0 ||
        !S_ISREG(file.st_mode) || ist_mesh_recognize(path, &is_recognized) != IST_OK || !is_recognized)
        return false;
    if (!opens_as_table)
        return true;
    ist_mesh *mesh = NULL;
    bool has_triangles = ist_mesh_load(path, NULL, &mesh) == IST_OK && ist_mesh_triangle_count(mesh) > 0;
    ist_mesh_release(mesh);
    return has_triangles;
}

ist_status isti_open_table(const char *path, const isti_wanted_columns *columns, const char *noun,
                           uint32_t threads, isti_table_reader **out) {
    isti_failure failure = {0};
    ist_status status = isti_table_reader_open(path, columns, threads, out);
    isti_failure_keep(&failure, status);
    if ((status == IST_OK || status == IST_BAD_DATA) && is_mesh(path, status == IST_OK))
        return ist_fail(
            IST_BAD_DATA,
            "%s: this looks like a mesh, and not a table of %ss; the meshes come first, and the table last",
            path, noun);
    return isti_failure_raise(&failure);
}

static ist_status run(isti_table_job *job, const ist_mesh_files *meshes, const char *table_path,
                      const char *results_path) {
    const ist_table_job_options *options = &job->options;
    isti_job_files *files = &job->files;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_table_job_options));
    if (!options->devices)
        IST_TRY(isti_team_choose_device(options->team, &job->options.device));
    IST_TRY(isti_device_choice_begin(options->device, options->devices, &job->choice));
    IST_TRY(isti_job_files_open(meshes, &table_path, 1, results_path, options->team, files));
    job->question.columns.choice = options->columns;
    IST_TRY(isti_open_table(table_path, &job->question.columns, job->question.index_name, options->threads,
                            &job->reader));
    IST_TRY(isti_table_reader_share(job->reader, options->team));
    IST_TRY(allocate_batch(job));
    IST_TRY(isti_job_files_load(files, job->question.needs_closed_mesh, options->threads,
                                options->load_progress, options->progress_context));
    job->summary =
        (ist_table_job_summary){job->choice.device, ist_mesh_triangle_count(files->mesh), files->notes};
    IST_TRY(isti_team_check_same(options->team, meshes->paths[0], job->summary.triangles, "triangles"));
    isti_table_job_add_column(job, (isti_table_column){job->question.index_name, ISTI_CELL_INT64,
                                                       job->sources, sizeof *job->sources});
    IST_TRY(job->question.prepare(job));
    IST_TRY(isti_table_writer_create(files->output, files->format, job->columns, job->column_count,
                                     options->threads, &job->writer));
    IST_TRY(answer_all(job));
    IST_TRY(add_up(job));
    IST_TRY(isti_table_writer_commit(job->writer));
    if (options->warn && isti_team_is_led_here(options->team))
        isti_table_reader_warn(job->reader, options->warn, options->warn_context);
    return IST_OK;
}

ist_status isti_table_job_run(const isti_question *question, const ist_mesh_files *meshes,
                              const char *table_path, const char *results_path,
                              const ist_table_job_options *options, ist_table_job_summary *summary) {
    isti_table_job job = {*question};
    if (options)
        job.options = *options;
    ist_status status = ist_team_agree(job.options.team, run(&job, meshes, table_path, results_path));
    *summary = job.summary;
    isti_table_writer_release(job.writer);
    isti_table_reader_close(job.reader);
    isti_job_files_close(&job.files);
    free(job.rows);
    free(job.sources);
    free(job.ids);
    return status;
}
