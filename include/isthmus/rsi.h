/* A segment query in the raw files of the program gpu_ray_surface_intersect. docs/rsi.md describes them. */
#ifndef ISTHMUS_RSI_H
#define ISTHMUS_RSI_H

#include <isthmus/intersect.h>

typedef enum ist_rsi_mode {
    IST_RSI_BOOLEAN = 0,     /* results_i32: 0 or 1 */
    IST_RSI_BARYCENTRIC = 1, /* intersectTriangle_i32, barycentricT_f32, barycentricU_f32, barycentricV_f32 */
    IST_RSI_INTERCEPT_COUNT = 2 /* results_i32: the number of distinct contacts */
} ist_rsi_mode;

/* The t of a segment with no contact. Its triangle is -1, and its u and v are 0. */
#define IST_RSI_MISSED_T 2.5e8f

/* The inputs are rows of three numbers in the machine's byte order. Each may be a pipe. */
typedef struct ist_rsi_options {
    const char *vertices;  /* float32; null is input/vertices_f32 */
    const char *triangles; /* int32, counting from 0; null is input/triangles_i32 */
    const char *starts;    /* float32; null is input/rayFrom_f32 */
    const char *ends;      /* float32; null is input/rayTo_f32 */
    const char *folder;    /* of the results, which must exist; null is the current one */
    ist_rsi_mode mode;
    uint32_t threads;   /* the most host threads to use; 0 chooses */
    ist_device *device; /* null chooses as ist_intersect_files does */
    /* Counts segments, after each batch. The total is 0 if it is unknown, but for the last call. */
    ist_progress_function *progress;
    void *progress_context;
    uint64_t reserved[15];
} ist_rsi_options;

typedef struct ist_rsi_summary {
    ist_device *device; /* where the last segments were answered */
    uint64_t triangles;
    uint64_t segments;
    uint64_t with_contact;
    uint64_t non_finite; /* segments with a NaN or an infinity; they have no contact, and deserve a warning */
    double seconds;      /* in the queries, with the tree and all transfers, but with no file's time */
    uint64_t reserved[10];
} ist_rsi_summary;

/* Answers the segments a batch at a time, so their files may be larger than memory. No result file is
 * replaced until all are written. Results that would overwrite an input give IST_INVALID_ARGUMENT. `summary`
 * may be null. */
IST_API ist_status ist_rsi_run(const ist_rsi_options *options, ist_rsi_summary *summary);

#endif
