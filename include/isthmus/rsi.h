/* Segment queries in the forms of the program gpu_ray_surface_intersect: its raw files, and the arrays of its
 * Python classes. docs/rsi.md describes them. */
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
    const ist_device_list *devices; /* in place of `device` */
    ist_tree_builder builder;
    uint64_t reserved[13];
} ist_rsi_options;

typedef struct ist_rsi_summary {
    ist_device *device; /* where the last batch ran; of several, the one that answered most of it */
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

/* Each array has adjacent items, and room for one for every segment. Those of other modes are not touched. */
typedef struct ist_rsi_outputs {
    int32_t *results; /* BOOLEAN and INTERCEPT_COUNT: a number for each segment */
    /* BARYCENTRIC: only the summary's first `with_contact` items are written, one for each segment that has a
     * contact, in their order. */
    int64_t *segments; /* its index */
    int32_t *triangles;
    void *distances;                      /* t times the segment's length */
    void *points;                         /* three numbers: start + t (end - start) */
    ist_scalar distance_type, point_type; /* IST_FLOAT32 or IST_FLOAT64, rounded from float64 */
    uint64_t reserved[10];
} ist_rsi_outputs;

/* ist_mesh_intersect with those outputs. The host must be able to touch them and the segments. The options'
 * mode is not read. The summary's `seconds` leave out the filling of the outputs. */
IST_API ist_status ist_rsi_intersect(ist_mesh *mesh, ist_triples starts, ist_triples ends, ist_rsi_mode mode,
                                     const ist_intersect_options *options, const ist_rsi_outputs *outputs,
                                     ist_rsi_summary *summary);

#endif
