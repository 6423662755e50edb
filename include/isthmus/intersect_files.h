/* Queries from files to a file. docs/command.md describes the results, and docs/table-files.md the
 * formats.
 *
 * A job reads a CSV or .npy a batch at a time, so the file may be larger than memory. The results' extension
 * chooses CSV, .tsv, .npy, .ply or .vtp. Null paths mean standard input for the table, and standard output
 * for the results. Nothing is written there until every row is answered; a file is then replaced in one step.
 * Results that would overwrite an input give IST_INVALID_ARGUMENT. A summary may be null. */
#ifndef ISTHMUS_INTERSECT_FILES_H
#define ISTHMUS_INTERSECT_FILES_H

#include <isthmus/intersect.h>
#include <isthmus/mesh_files.h>
#include <isthmus/team.h>

typedef struct ist_table_job_options {
    /* Null means the device that ISTHMUS_DEVICE names. Without one, the job begins on the CPU, and moves to a
     * GPU if what is left would repay starting it. */
    ist_device *device;
    ist_progress_function *load_progress; /* counts the meshes' bytes */
    /* Counts the table's rows. The total may be an estimate, or 0 if unknown, until the last call. That has
     * the true one, and comes before any result appears. */
    ist_progress_function *progress;
    void *progress_context; /* for both */
    const char *columns;    /* as the command's --columns; null finds them by their usual names */
    uint32_t threads;       /* the most host threads to use; 0 chooses */
    bool has_raw_ids;       /* in a CSV, text that a spreadsheet would run gets no apostrophe */
    /* Hears, in one line each and once the job has succeeded, of doubts about the table: a skipped line that
     * may be a row, units that differ, or names that may mean something else. */
    ist_warning_function *warn;
    void *warn_context;
    /* Shares the job: each rank loads the mesh, and reads, answers and writes some of the rows. The inputs
     * must be regular files, and a null device is the rank's own GPU if there is one. Every rank gets the
     * whole job's summary, but with its own device, and only rank 0 hears the warnings. */
    ist_team *team;
    const ist_device_list *devices; /* in place of `device`; they share each batch */
    uint64_t reserved[6];
} ist_table_job_options;

typedef struct ist_table_job_summary {
    ist_device *device; /* where the last batch ran; of several, the one that answered most of it */
    uint64_t triangles;
    ist_mesh_notes mesh;
    uint64_t rows;
    uint64_t non_finite;       /* rows with a NaN or an infinity; they deserve a warning */
    uint64_t first_non_finite; /* the index of the first of those, if there is one */
    uint64_t reserved[8];
} ist_table_job_summary;

typedef struct ist_intersect_files_options {
    ist_table_job_options job;
    ist_intersect_mode mode;
    bool has_open_ends, are_rays; /* as in ist_intersect_options */
    bool gives_normals;           /* in the modes FIRST and ALL */
    bool gives_intervals;         /* those of ist_mesh_intervals instead of contacts; leave the mode 0 */
    /* Each end, or a ray's origin, is first moved to the nearest doubles: up along z by `lift`, and then
     * inwards by the distance `trim`. Results are still measured along the untrimmed segment. */
    double lift, trim;
    uint64_t reserved[10];
} ist_intersect_files_options;

typedef struct ist_intersect_files_summary {
    ist_table_job_summary job;
    uint64_t with_contact; /* segments that have a contact, or an interval */
    uint64_t contacts;     /* or intervals; 0 in the modes FIRST and ANY */
    uint64_t trimmed_away; /* segments no longer than twice the trim, which have no contact */
    /* With open ends that were not moved: a contact was seen within a billionth of a segment's length from an
     * end, so the ends were likely meant to lie on the mesh. ANY and COUNT look only at the first segments.
     */
    bool has_contact_near_end;
    uint64_t first_near_end; /* that segment's index */
    uint64_t reserved[10];
} ist_intersect_files_summary;

IST_API ist_status ist_intersect_files(const ist_mesh_files *meshes, const char *segments_path,
                                       const char *results_path, const ist_intersect_files_options *options,
                                       ist_intersect_files_summary *summary);

typedef struct ist_locate_files_summary {
    ist_table_job_summary job;
    uint64_t outside, inside, on_surface;
    uint64_t reserved[8];
} ist_locate_files_summary;

/* Tells where each point is, as ist_mesh_locate does. */
IST_API ist_status ist_locate_files(const ist_mesh_files *meshes, const char *points_path,
                                    const char *results_path, const ist_table_job_options *options,
                                    ist_locate_files_summary *summary);

#endif
