/* A segment query from files to a file. docs/command.md describes the formats. */
#ifndef ISTHMUS_INTERSECT_FILES_H
#define ISTHMUS_INTERSECT_FILES_H

#include <isthmus/intersect.h>

typedef struct ist_intersect_files_options {
    ist_intersect_mode mode;
    uint32_t threads; /* the most host threads to use; 0 chooses */
    /* Null means the device that ISTHMUS_DEVICE names. Without one, the query begins on the CPU, and moves to
     * a GPU if what is left would repay starting it. */
    ist_device *device;
    ist_progress_function *load_progress; /* counts the mesh's bytes */
    /* Counts segments. The total may be an estimate, or 0 if unknown, until the last call. That has the true
     * one, and comes before any result appears. */
    ist_progress_function *progress;
    void *progress_context; /* for both */
    uint64_t reserved[11];
} ist_intersect_files_options;

typedef struct ist_intersect_files_summary {
    ist_device *device; /* where the last segments were answered */
    uint64_t triangles;
    uint64_t segments;
    uint64_t with_contact;
    uint64_t non_finite;       /* segments with a NaN or an infinity; they deserve a warning */
    uint64_t first_non_finite; /* the index of the first of those, if there is one */
    uint64_t reserved[10];
} ist_intersect_files_summary;

/* Answers the segments of a CSV or .npy file, a batch at a time, so the file may be larger than memory.
 * The results' extension chooses CSV or .npy. Null paths mean standard input for the segments, and standard
 * output for the results. Nothing is written there until every segment is answered; a file is then replaced
 * in one step. Results that would overwrite an input give IST_INVALID_ARGUMENT. `summary` may be null. */
IST_API ist_status ist_intersect_files(const char *mesh_path, const char *segments_path,
                                       const char *results_path, const ist_intersect_files_options *options,
                                       ist_intersect_files_summary *summary);

#endif
