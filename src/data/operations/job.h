/* One call of an operation: it checks the parts, chooses the device, and brings the parts there. */
#ifndef ISTI_DATA_OPERATIONS_JOB_H
#define ISTI_DATA_OPERATIONS_JOB_H

#include "data/operations/launch.h"
#include "data/storage.h"

enum {
    ISTI_OUT,
    ISTI_A,
    ISTI_B,
    ISTI_MOST_OPERANDS
};

typedef struct isti_operand {
    const char *name; /* the parameter's */
    ist_part part;
    ist_part_info info;
    bool is_near_host;     /* the CPU can use it where it lies */
    ist_strided_view view; /* for the job's work */

    ist_device *home;      /* where it is acquired */
    ist_strided_view own;  /* the part's own memory */
    isti_storage stand_in; /* the view's memory, if the work cannot use the part's */
    isti_storage parcel;   /* where a strided part of another device is packed for the transfer */
} isti_operand;

typedef struct isti_job {
    const char *call;
    isti_operand operands[ISTI_MOST_OPERANDS]; /* those that it lacks have no name */
    const ist_program *program;
    bool works_in_place; /* `out` may be the same memory as a source */
    size_t scratch_bytes;

    /* Queues the work on the operands' views. Null copies A's entries to `out`. */
    ist_status (*work)(const struct isti_job *job);
    const void *context;

    ist_stream *stream;
    isti_storage scratch;
} isti_job;

/* Sets each operand's `info`. */
ist_status isti_job_describe(isti_job *job);

/* Refuses a described operand that holds anything but numbers or bools. */
ist_status isti_job_check_numbers(const isti_job *job);

/* Refuses two operands that differ in their components. */
ist_status isti_job_check_components(const isti_job *job, const isti_operand *a, const isti_operand *b);

/* Runs a checked job on the stream, or without one on the device of the operand `leader` or else the CPU. */
ist_status isti_job_run(isti_job *job, int leader, ist_stream *stream);

#endif
