/* What keeps a mesh from being a clean solid, and closing its gaps. Coincident vertices count as one. */
#ifndef ISTHMUS_DEFECTS_H
#define ISTHMUS_DEFECTS_H

#include <isthmus/mesh.h>
#include <isthmus/prelude.h>
#include <isthmus/vector.h>

/* An edge's uses are counted within its shell: a closed surface, or open ones that are joined along their
 * borders. So solids of different surfaces may share a face. A triangle with two coincident corners uses no
 * edge. */
typedef enum ist_defect_kind {
    IST_EDGE_OPEN = 0, /* an odd number of triangles use it; only this keeps a mesh from being closed */
    IST_EDGE_NON_MANIFOLD = 1, /* more than two do */
    IST_EDGE_WRONGLY_WOUND = 2 /* two do, and in the same direction */
} ist_defect_kind;

/* `triangle` is the lowest that uses the edge. It runs from `start` to `end`, and is of `surface`. */
IST_RECORD(ist_defect, (double, start, 3), (double, end, 3), (int32_t, kind), (int32_t, uses),
           (int32_t, triangle), (int32_t, surface));

/* Gives a vector of ist_defect in host memory, sorted by kind. An edge of two kinds is there twice. */
IST_API ist_status ist_mesh_defects(const ist_mesh *mesh, ist_vector **out);

typedef struct ist_mesh_write_defects_options {
    const char *const *inputs; /* paths that must not be overwritten, such as the mesh's */
    size_t input_count;
    bool has_raw_ids; /* in a CSV, put no apostrophe before a name that a spreadsheet would run */
    uint64_t reserved[13];
} ist_mesh_write_defects_options;

/* Writes them as a table, or to be viewed, by the path's extension; docs/solids.md describes the formats.
 * Null is a CSV on standard output. A file is replaced in one step. If it is one of the inputs, or any mesh
 * that has triangles, the call gives IST_INVALID_ARGUMENT. */
IST_API ist_status ist_mesh_write_defects(const ist_mesh *mesh, const char *path,
                                          const ist_mesh_write_defects_options *options);

/* What was capped; all zeros for a mesh that was closed. */
typedef struct ist_gaps {
    uint64_t loops;
    uint64_t edges;     /* of all loops: the mesh's open edges */
    uint64_t triangles; /* of all caps */
    double area;        /* of all caps */
    /* The loop whose cap has the greatest area; of several, the widest. */
    uint64_t largest_edges;
    double largest_area;
    double largest_width; /* the diagonal of its bounding box */
    double largest_at[3]; /* one of its vertices */
    uint64_t reserved[14];
} ist_gaps;

/* Gives a new mesh, which is closed unless it has no triangles. It has the vertices, surfaces and triangles
 * of `mesh`, and after those a cap on each loop of open edges. A cap is wound like most of the triangles
 * around it, and is of the surface that has most of them. `gaps` may be null. */
IST_API ist_status ist_mesh_close_gaps(const ist_mesh *mesh, ist_mesh **out, ist_gaps *gaps);

#endif
