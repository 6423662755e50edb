#include <isthmus/inside.h>

#include "base/checked.h"
#include "base/failure.h"
#include "base/float_mode.h"
#include "files/ends.h"
#include "files/segment_columns.h"
#include "files/table_job.h"
#include "triples.h"

#include <math.h>
#include <stdlib.h>

/* The fraction of a segment within which a contact is taken for a rounding of its end. */
#define NEAR_END 1e-9

/* How many of the first segments are checked for such a contact, in the modes that find no positions. */
#define SAMPLED_ROWS 1024

IST_RECORD(file_contact, (double, t), (double, distance), (double, point, 3), (double, u), (double, v),
           (double, normal, 3), (int32_t, triangle), (int32_t, surface), (int64_t, side));

typedef struct segment_query {
    isti_table_job *job;
    ist_intersect_files_options options;
    ist_intersect_files_summary summary;
    ist_triples starts, ends; /* of the batch */

    /* ISTI_BATCH_ROWS of each, if the options call for it. */
    isti_moved_segment *moved;
    uint8_t *hits;
    int64_t *counts;
    file_contact *contacts;
    ist_interval *intervals;
    int32_t *solids; /* of the intervals */
    bool has_surface;
} segment_query;

static bool gives_points(const ist_intersect_files_options *options) {
    return !options->gives_intervals &&
           (options->mode == IST_INTERSECT_FIRST || options->mode == IST_INTERSECT_ALL);
}

static ist_status check_options(const ist_intersect_files_options *options, const char *results_path) {
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_intersect_files_options));
    if ((unsigned)options->mode > IST_INTERSECT_ALL)
        return ist_fail(IST_INVALID_ARGUMENT, "%d is not an ist_intersect_mode", (int)options->mode);
    IST_TRY(isti_check_moves(options));
    if (options->gives_intervals && options->mode != IST_INTERSECT_FIRST)
        return ist_fail(IST_INVALID_ARGUMENT, "intervals take the place of contacts, and go with no mode");
    if (options->gives_normals && !gives_points(options))
        return ist_fail(IST_INVALID_ARGUMENT, "only the modes first and all give normals");
    isti_table_format format = ISTI_TABLE_CSV;
    IST_TRY(isti_table_format_of(results_path, &format));
    if (isti_table_is_points(format) && !gives_points(options))
        return ist_fail(IST_INVALID_ARGUMENT,
                        "%s: only the modes first and all give points; write a .csv or .npy", results_path);
    return IST_OK;
}

/* Columns */

static void add_column(segment_query *query, const char *name, isti_cell_type type, const void *first,
                       size_t stride) {
    isti_table_job_add_column(query->job, (isti_table_column){name, type, first, stride});
}

static void add_contact_columns(segment_query *query) {
    static const char *const axes[] = {"x", "y", "z"}, *const normal_axes[] = {"nx", "ny", "nz"};
    const file_contact *first = query->contacts;
    add_column(query, "triangle", ISTI_CELL_INT32, &first->triangle, sizeof *first);
    add_column(query, "t", ISTI_CELL_FLOAT64, &first->t, sizeof *first);
    add_column(query, "distance", ISTI_CELL_FLOAT64, &first->distance, sizeof *first);
    for (int axis = 0; axis < 3; axis++)
        add_column(query, axes[axis], ISTI_CELL_FLOAT64, &first->point[axis], sizeof *first);
    add_column(query, "u", ISTI_CELL_FLOAT64, &first->u, sizeof *first);
    add_column(query, "v", ISTI_CELL_FLOAT64, &first->v, sizeof *first);
    if (query->options.mode == IST_INTERSECT_ALL)
        add_column(query, "side", ISTI_CELL_INT64, &first->side, sizeof *first);
    query->has_surface = isti_table_job_add_labels(query->job, &first->surface, sizeof *first);
    for (int axis = 0; query->options.gives_normals && axis < 3; axis++)
        add_column(query, normal_axes[axis], ISTI_CELL_FLOAT64, &first->normal[axis], sizeof *first);
}

static void add_interval_columns(segment_query *query) {
    const ist_interval *first = query->intervals;
    for (int end = 0; end < 2; end++)
        add_column(query, end ? "t1" : "t0", ISTI_CELL_FLOAT64, &first->t[end], sizeof *first);
    for (int end = 0; end < 2; end++)
        add_column(query, end ? "distance1" : "distance0", ISTI_CELL_FLOAT64, &first->distance[end],
                   sizeof *first);
    for (int end = 0; end < 2; end++)
        add_column(query, end ? "triangle1" : "triangle0", ISTI_CELL_INT32, &first->triangle[end],
                   sizeof *first);
    isti_table_job_add_labels(query->job, query->solids, sizeof *query->solids);
}

/* Null where it is not wanted, and after a failure, which goes to `status`. */
static void *new_results(bool is_wanted, size_t item_bytes, ist_status *status) {
    if (!is_wanted || *status != IST_OK)
        return NULL;
    void *results = isti_new_unset(ISTI_BATCH_ROWS, item_bytes, "a batch of results");
    *status = results ? IST_OK : IST_OUT_OF_MEMORY;
    return results;
}

/* Every mode may look at the first contacts, to see whether they lie near an open end. */
static ist_status allocate_results(segment_query *query) {
    const ist_intersect_files_options *options = &query->options;
    ist_status status = IST_OK;
    query->hits = new_results(true, sizeof *query->hits, &status);
    query->counts = new_results(true, sizeof *query->counts, &status);
    query->contacts =
        new_results(gives_points(options) || options->has_open_ends, sizeof *query->contacts, &status);
    query->intervals = new_results(options->gives_intervals, sizeof *query->intervals, &status);
    query->solids = new_results(options->gives_intervals, sizeof *query->solids, &status);
    query->moved = new_results(isti_are_segments_moved(options), sizeof *query->moved, &status);
    return status;
}

static ist_status prepare(isti_table_job *job) {
    segment_query *query = job->question.context;
    query->job = job;
    IST_TRY(allocate_results(query));
    if (query->options.gives_intervals) {
        add_interval_columns(query);
    } else if (gives_points(&query->options)) {
        add_contact_columns(query);
    } else {
        if (query->options.mode == IST_INTERSECT_ANY)
            add_column(query, "hit", ISTI_CELL_FLAG, query->hits, sizeof *query->hits);
        else
            add_column(query, "count", ISTI_CELL_INT64, query->counts, sizeof *query->counts);
        isti_table_job_add_labels(job, NULL, 0);
    }
    return IST_OK;
}

/* Queries */

static ist_intersect_options options_for(segment_query *query, ist_intersect_mode mode, size_t first) {
    ist_intersect_options options = isti_table_job_options(query->job, first);
    options.mode = mode;
    options.has_open_ends = query->options.has_open_ends;
    options.are_rays = query->options.are_rays;
    return options;
}

/* A query of the batch's first rows that prepares the one whose progress is heard. */
static ist_status look_ahead(segment_query *query, ist_intersect_mode mode, size_t rows,
                             ist_intersect_outputs outputs) {
    ist_intersect_options options = options_for(query, mode, 0);
    options.progress = NULL;
    return ist_mesh_intersect(query->job->files.mesh, isti_triples_slice(query->starts, 0, rows),
                              isti_triples_slice(query->ends, 0, rows), &options, &outputs, NULL);
}

static bool watches_ends(const segment_query *query) {
    return query->options.has_open_ends && !isti_are_segments_moved(&query->options) &&
           !query->summary.has_contact_near_end;
}

static void finish_contact(segment_query *query, size_t row, file_contact *contact) {
    if (query->options.trim > 0)
        isti_measure_whole(&query->options, &query->moved[row], &contact->t, &contact->distance);
    if (watches_ends(query) &&
        (contact->t < NEAR_END || (!query->options.are_rays && contact->t > 1 - NEAR_END))) {
        query->summary.has_contact_near_end = true;
        query->summary.first_near_end = query->job->summary.rows + row;
    }
}

static ist_strided field_of(void *first, bool is_wanted) {
    return (ist_strided){is_wanted ? first : NULL, sizeof(file_contact)};
}

static ist_intersect_outputs outputs_of(const segment_query *query) {
    ist_intersect_mode mode = query->options.mode;
    file_contact *first = query->contacts;
    if (mode != IST_INTERSECT_FIRST)
        return (ist_intersect_outputs){{query->hits}, {mode == IST_INTERSECT_COUNT ? query->counts : NULL}};
    return (ist_intersect_outputs){.hit = {query->hits},
                                   .triangle = field_of(&first->triangle, true),
                                   .t = field_of(&first->t, true),
                                   .distance = field_of(&first->distance, true),
                                   .point = field_of(first->point, true),
                                   .u = field_of(&first->u, true),
                                   .v = field_of(&first->v, true),
                                   .normal = field_of(first->normal, query->options.gives_normals),
                                   .surface = field_of(&first->surface, query->has_surface)};
}

static ist_status answer_each(segment_query *query) {
    ist_intersect_mode mode = query->options.mode;
    const uint64_t first_row = query->job->summary.rows;
    bool is_sampled = mode != IST_INTERSECT_FIRST && watches_ends(query) && first_row < SAMPLED_ROWS;
    size_t sampled = is_sampled ? isti_min(SAMPLED_ROWS - first_row, query->starts.count) : 0;
    if (is_sampled)
        IST_TRY(look_ahead(query, IST_INTERSECT_FIRST, sampled,
                           (ist_intersect_outputs){.t = field_of(&query->contacts->t, true)}));
    ist_intersect_options options = options_for(query, mode, 0);
    ist_intersect_outputs outputs = outputs_of(query);
    IST_TRY(ist_mesh_intersect(query->job->files.mesh, query->starts, query->ends, &options, &outputs,
                               &query->job->answered));
    for (size_t row = 0; row < query->starts.count; row++) {
        query->summary.with_contact += query->hits[row];
        if (mode == IST_INTERSECT_COUNT)
            query->summary.contacts += (uint64_t)query->counts[row];
        if (query->hits[row] && (mode == IST_INTERSECT_FIRST || row < sampled))
            finish_contact(query, row, &query->contacts[row]);
    }
    return isti_table_job_write_batch(query->job);
}

static void finish_interval(segment_query *query, size_t row, size_t index) {
    ist_interval *interval = &query->intervals[index];
    query->solids[index] = (int32_t)interval->surface;
    for (int end = 0; query->options.trim > 0 && end < 2; end++)
        isti_measure_whole(&query->options, &query->moved[row], &interval->t[end], &interval->distance[end]);
}

/* `found` has the batch's rows from `first` on, whose counts are replaced by its sizes. */
static ist_status write_found(segment_query *query, size_t first, const ist_jagged *found) {
    const bool are_intervals = query->options.gives_intervals;
    const uint64_t rows = ist_jagged_row_count(found), total = ist_jagged_capacity(found);
    int64_t *left = query->counts;
    IST_TRY(ist_jagged_read_sizes(found, 0, rows, NULL, left + first));
    for (size_t row = first; row < first + rows; row++)
        query->summary.with_contact += left[row] > 0;
    query->summary.contacts += total;
    for (size_t done = 0, row = first; done < total; done += ISTI_BATCH_ROWS) {
        size_t count = isti_min(total - done, ISTI_BATCH_ROWS);
        IST_TRY(ist_jagged_read(found, done, count, NULL, ist_jagged_type(found),
                                are_intervals ? (void *)query->intervals : query->contacts));
        for (size_t i = 0; i < count; i++, left[row]--) {
            while (left[row] == 0)
                row++;
            query->job->sources[i] = (int64_t)row;
            if (are_intervals)
                finish_interval(query, row, i);
            else
                finish_contact(query, row, &query->contacts[i]);
        }
        IST_TRY(isti_table_job_write(query->job, count));
    }
    return IST_OK;
}

static ist_status answer_slice(segment_query *query, size_t first, size_t end) {
    ist_mesh *mesh = query->job->files.mesh;
    ist_triples starts = isti_triples_slice(query->starts, first, end - first),
                ends = isti_triples_slice(query->ends, first, end - first);
    ist_intersect_options options = options_for(query, IST_INTERSECT_ALL, first);
    ist_intersect_summary *answered = &query->job->answered;
    ist_jagged *found = NULL;
    IST_TRY(query->options.gives_intervals
                ? ist_mesh_intervals(mesh, starts, ends, NULL, &options, &found, answered)
                : ist_mesh_intersect_all(mesh, starts, ends, IST_TYPE(file_contact), NULL, &options, &found,
                                         answered));
    ist_status status = write_found(query, first, found);
    ist_jagged_release(found);
    return status;
}

/* Nothing foretells how many contacts a segment has, so they are counted first. Each slice then has at most
 * a batch's worth, or is one segment. */
static ist_status answer_in_slices(segment_query *query) {
    IST_TRY(look_ahead(query, IST_INTERSECT_COUNT, query->starts.count,
                       (ist_intersect_outputs){.count = {query->counts}}));
    for (size_t first = 0, end = 0; first < query->starts.count; first = end) {
        int64_t contacts = query->counts[end++];
        while (end < query->starts.count && contacts + query->counts[end] <= (int64_t)ISTI_BATCH_ROWS)
            contacts += query->counts[end++];
        IST_TRY(answer_slice(query, first, end));
    }
    return IST_OK;
}

static ist_status answer_batch(isti_table_job *job) {
    segment_query *query = job->question.context;
    isti_float_mode previous = isti_float_mode_reset();
    query->starts = isti_table_job_points(job, 0);
    query->ends = isti_table_job_points(job, 1);
    if (isti_are_segments_moved(&query->options))
        query->summary.trimmed_away +=
            isti_move_segments(&query->options, query->moved, &query->starts, &query->ends);
    bool has_many = query->options.gives_intervals || query->options.mode == IST_INTERSECT_ALL;
    ist_status status = has_many ? answer_in_slices(query) : answer_each(query);
    isti_float_mode_restore(previous);
    return status;
}

static ist_status add_up(void *context, ist_team *team) {
    ist_intersect_files_summary *summary = &((segment_query *)context)->summary;
    uint64_t ranks_near_end = summary->has_contact_near_end;
    IST_TRY(isti_team_first(team, summary->has_contact_near_end, &summary->first_near_end));
    IST_TRY(isti_team_sum(team, &ranks_near_end));
    summary->has_contact_near_end = ranks_near_end > 0;
    IST_TRY(isti_team_sum(team, &summary->with_contact));
    IST_TRY(isti_team_sum(team, &summary->contacts));
    return isti_team_sum(team, &summary->trimmed_away);
}

ist_status ist_intersect_files(const ist_mesh_files *meshes, const char *segments_path,
                               const char *results_path, const ist_intersect_files_options *options,
                               ist_intersect_files_summary *summary) {
    ISTI_REQUIRE(meshes);
    segment_query query = {0};
    if (options)
        query.options = *options;
    IST_TRY(ist_team_agree(query.options.job.team, check_options(&query.options, results_path)));
    isti_question question = {query.options.are_rays ? isti_ray_columns : isti_segment_columns,
                              "segment",
                              .needs_closed_mesh = query.options.gives_intervals,
                              prepare,
                              answer_batch,
                              add_up,
                              &query};
    ist_status status = isti_table_job_run(&question, meshes, segments_path, results_path, &query.options.job,
                                           &query.summary.job);
    if (status == IST_OK && summary)
        *summary = query.summary;
    free(query.hits);
    free(query.counts);
    free(query.contacts);
    free(query.intervals);
    free(query.solids);
    free(query.moved);
    return status;
}
