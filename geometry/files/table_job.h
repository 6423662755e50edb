/* Drives a job that reads a table's rows in batches, queries a mesh for each, and writes the answers. */
#ifndef ISTI_GEOMETRY_FILES_TABLE_JOB_H
#define ISTI_GEOMETRY_FILES_TABLE_JOB_H

#include <isthmus/intersect_files.h>

#include "files/device_choice.h"
#include "files/job_files.h"
#include "io/table_reader.h"

/* The most rows of a batch, and of the results that are written at once. */
#define ISTI_BATCH_ROWS ((size_t)1 << 18)

typedef struct isti_table_job isti_table_job;

/* What tells one job from another. */
typedef struct isti_question {
    isti_wanted_columns columns; /* without the user's choice */
    const char *index_name;      /* of the results' first column */
    bool needs_closed_mesh;
    /* Adds the results' other columns, once the mesh is loaded. */
    ist_status (*prepare)(isti_table_job *job);
    /* Answers the batch, which is not empty, and writes the results. */
    ist_status (*answer)(isti_table_job *job);
    /* Collective: turns this rank's totals into those of the team, which may be null. */
    ist_status (*add_up)(void *context, ist_team *team);
    void *context;
} isti_question;

struct isti_table_job {
    isti_question question;
    ist_table_job_options options;
    ist_table_job_summary summary; /* `rows` counts those before the batch */
    isti_job_files files;
    isti_table_batch batch;
    void *rows;
    /* For each result that is to be written, the index of its row in the batch. */
    int64_t *sources;
    ist_intersect_summary answered; /* for the query that answers the batch to fill in */

    /* The rest is private. */
    isti_table_reader *reader;
    isti_table_writer *writer;
    isti_table_column columns[ISTI_MAX_WRITTEN_COLUMNS];
    size_t column_count;
    isti_span *ids; /* of the results */
    isti_device_choice choice;
    uint64_t first_queried; /* in the batch */
    double writing_seconds;
};

ist_status isti_table_job_run(const isti_question *question, const ist_mesh_files *meshes,
                              const char *table_path, const char *results_path,
                              const ist_table_job_options *options, ist_table_job_summary *summary);

/* As isti_table_reader_open, but it refuses a mesh. A row is a `noun`. Close the reader even after a failure.
 */
ist_status isti_open_table(const char *path, const isti_wanted_columns *columns, const char *noun,
                           uint32_t threads, isti_table_reader **out);

void isti_table_job_add_column(isti_table_job *job, isti_table_column column);

/* Adds `id` if the table has ids, and `surface` if the mesh has several and `surfaces` is not null. It
 * returns whether it added that. */
bool isti_table_job_add_labels(isti_table_job *job, const int32_t *surfaces, size_t stride);

/* One of the points of each of the batch's rows. */
ist_triples isti_table_job_points(const isti_table_job *job, size_t which);

/* Options for a query of the batch's rows from `first` on, whose progress is the job's. */
ist_intersect_options isti_table_job_options(isti_table_job *job, size_t first);

/* Writes the first `count` values of every column, and leaves the sources undefined. */
ist_status isti_table_job_write(isti_table_job *job, size_t count);

/* The same for one result a row. */
ist_status isti_table_job_write_batch(isti_table_job *job);

#endif
