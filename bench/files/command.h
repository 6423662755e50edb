/* Runs `isthmus intersect` as a user would, and measures it from outside. Any failure ends the program. */
#ifndef BENCH_FILES_COMMAND_H
#define BENCH_FILES_COMMAND_H

#include <stdint.h>

/* The only files that the benchmark makes. */
#define MESH_FILE "mesh"
#define SEGMENTS_FILE "segments"
#define NPY_RESULTS "results.npy"
#define CSV_RESULTS "results.csv"

/* Goes into a new folder within `parent`, which is removed at the exit and on Ctrl-C. */
void enter_scratch_folder(const char *parent);

typedef struct query {
    const char *mode, *device, *results;
    const char *threads; /* null for all */
    uint64_t segments;   /* the command must report these, and a contact for every other one */
} query;

typedef struct cost {
    double seconds;
    double processor_seconds; /* of all threads, in the command and in the kernel */
    double peak_bytes;        /* of resident memory */
} cost;

/* Of MESH_FILE and SEGMENTS_FILE: the least times of the runs, and their greatest memory. */
cost run_query(query job, int runs);

#endif
