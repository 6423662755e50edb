/* Triangle meshes. */
#ifndef ISTHMUS_MESH_H
#define ISTHMUS_MESH_H

#include <isthmus/location.h>
#include <isthmus/pipeline.h>
#include <isthmus/ref.h>
#include <isthmus/scalar.h>

#define IST_MESH_MAX_TRIANGLES 2000000000
#define IST_MESH_MAX_VERTICES 4000000000
#define IST_MESH_MAX_SURFACES 10000000

/* Rows of three adjacent numbers: points, or a triangle's vertex indices. Row i begins at
 * (char *)data + i * stride; a stride of 0 means adjacent rows. Each number is aligned to its size. */
typedef struct ist_triples {
    const void *data;
    ist_scalar type;
    uint64_t count;
    ptrdiff_t stride;
} ist_triples;

/* A mesh never changes, and any number of threads may query it at once. */
typedef struct ist_mesh ist_mesh;

/* A mesh's named surfaces, such as the horizons of a model. Each triangle is of one. */
typedef struct ist_surfaces {
    const char *const *names;    /* UTF-8 */
    uint32_t count;              /* at least 1 */
    const uint32_t *of_triangle; /* an index into the names for each triangle; may be null for one surface */
} ist_surfaces;

/* Who builds a mesh's trees. Every choice gives the same answers. */
typedef enum ist_tree_builder {
    IST_TREE_BUILDER_AUTO = 0, /* for each device, by the size of the job; docs/building.md has the rule */
    IST_TREE_BUILDER_SAH = 1,  /* the host, by the surface area heuristic: for the fastest queries */
    /* The device itself, from sorted Morton codes: for the fastest build. A CPU walks such a tree without
     * AVX2. */
    IST_TREE_BUILDER_RADIX = 2
} ist_tree_builder;

/* "auto", "sah" or "radix"; null for what is no builder. */
IST_API const char *ist_tree_builder_name(ist_tree_builder builder);

typedef struct ist_mesh_options {
    const ist_surfaces *surfaces; /* copied; null makes one surface whose name is empty */
    /* The copy follows the work queued here. An array of another device, or any if this is null, follows the
     * default stream of its own device. */
    ist_stream *stream;
    ist_tree_builder builder; /* for the mesh's life */
    /* The most host threads that ever copy the mesh, or build a tree for a call that sets no limit of its
     * own; 0 chooses. */
    uint32_t threads;
    uint64_t reserved[9];
} ist_mesh_options;

/* Copies vertices (float32 or float64) and triangles (any integer type, counting from 0), and blocks. A
 * non-finite vertex or an index out of range gives IST_BAD_DATA, and the first is named. Either array may be
 * empty, and each may lie in any memory.
 *
 * If the vertices are in a device's own memory, that device copies and checks them, and holds the mesh. It is
 * then the default for queries, and the mesh stays off the host until a call needs ist_mesh_fetch. */
IST_API ist_status ist_mesh_create(ist_triples vertices, ist_triples triangles,
                                   const ist_mesh_options *options, ist_mesh **out);

typedef struct ist_mesh_refit_options {
    ist_stream *stream; /* as in ist_mesh_options */
    bool rebuilds;      /* the new mesh reuses no tree, and shares only the triangles */
    uint64_t reserved[6];
} ist_mesh_refit_options;

/* A mesh with as many new vertices, which are taken as by ist_mesh_create. It shares the source's triangles
 * and surfaces, and has its builder, threads and preference. Where the source has a tree by now, the new mesh
 * keeps that tree's links, and computes only the boxes when it is prepared or first queried. Answers are
 * exact however far the vertices have moved, but queries slow down as neighbours part.
 *
 * Either mesh may be released first, and a series of refits holds constant memory. */
IST_API ist_status ist_mesh_create_refitted(ist_mesh *source, ist_triples vertices,
                                            const ist_mesh_refit_options *options, ist_mesh **out);

/* What makes a surface in a file. */
typedef enum ist_surfaces_by {
    IST_SURFACES_BY_OBJECT = 0, /* an OBJ's "o", an STL's solid, a TSurf's object, a DXF's layer */
    IST_SURFACES_BY_GROUP = 1,  /* the same, but an OBJ's "g" */
    IST_SURFACES_BY_FILE = 2
} ist_surfaces_by;

typedef struct ist_mesh_load_options {
    ist_progress_function *progress; /* counts bytes; the total is 0 for a pipe */
    void *progress_context;
    ist_surfaces_by surfaces_by;
    bool keeps_depths; /* leaves z as it is in a TSurf with "ZPOSITIVE Depth"; else it is negated, to point up
                        */
    ist_tree_builder builder; /* these two are as in ist_mesh_options */
    uint32_t threads;
    uint64_t reserved[12];
} ist_mesh_load_options;

/* Reads an OBJ, STL, PLY, OFF, GOCAD TSurf or DXF file. Triangles keep the file's order; a polygon becomes
 * consecutive ones. */
IST_API ist_status ist_mesh_load(const char *path, const ist_mesh_load_options *options, ist_mesh **out);

/* One mesh of several files. Their vertices, triangles and surfaces follow each other in the paths' order.
 * A file's only surface is then named after the file, and names that clash are qualified, as in "north:top".
 */
IST_API ist_status ist_mesh_load_many(const char *const *paths, size_t count,
                                      const ist_mesh_load_options *options, ist_mesh **out);

/* Whether ist_mesh_load would try a format on the file, by its start or its name. That tells a file of
 * another kind from a damaged mesh. The start of a pipe is consumed. */
IST_API ist_status ist_mesh_recognize(const char *path, bool *out);

/* Null is ignored. */
IST_API void ist_mesh_release(ist_mesh *mesh);

IST_API uint64_t ist_mesh_vertex_count(const ist_mesh *mesh);
IST_API uint64_t ist_mesh_triangle_count(const ist_mesh *mesh);
IST_API uint32_t ist_mesh_surface_count(const ist_mesh *mesh);

/* Valid while the mesh lives; null past the last surface. */
IST_API const char *ist_mesh_surface_name(const ist_mesh *mesh, uint32_t surface);

/* The device whose own memory holds the vertices, or else the CPU. */
IST_API ist_device *ist_mesh_holder(const ist_mesh *mesh);

/* Gives the host a copy of a mesh that a device holds, unless it has one. Each call that needs the copy does
 * this itself; docs/building.md lists them. */
IST_API ist_status ist_mesh_fetch(const ist_mesh *mesh);

/* The host's arrays, valid while the mesh lives: float64 vertices and uint32 indices, in adjacent rows. They
 * are fetched if need be, and null if that fails; call ist_mesh_fetch first to have its status. */
IST_API ist_triples ist_mesh_vertices(const ist_mesh *mesh);
IST_API ist_triples ist_mesh_triangles(const ist_mesh *mesh);
IST_API ist_surfaces ist_mesh_surfaces(const ist_mesh *mesh);

typedef struct ist_mesh_info {
    uint64_t triangles;
    uint64_t vertices;
    double area;
    double bounds[2][3]; /* the least and greatest coordinates of the triangles; zeros if there are none */
    bool is_closed; /* it has triangles, and every edge is used an even number of times, coincident vertices
                    counting as one */
    uint64_t open_edges, non_manifold_edges, wrongly_wound_edges; /* as defects.h defines them */
    uint64_t negated_vertices; /* whose z was a depth in their file, and now points up */
    uint64_t reserved[11];
} ist_mesh_info;

IST_API ist_status ist_mesh_describe(const ist_mesh *mesh, ist_mesh_info *out);

typedef struct ist_surface_info {
    uint64_t triangles;
    bool is_closed; /* by itself */
    uint64_t reserved[6];
} ist_surface_info;

/* As ist_mesh_describe, and fills an item of `surfaces` for each of the mesh's. */
IST_API ist_status ist_mesh_describe_surfaces(const ist_mesh *mesh, ist_mesh_info *out,
                                              ist_surface_info *surfaces);

typedef struct ist_mesh_prepare_options {
    ist_progress_function *progress; /* counts triangles; it hears nothing if the mesh is prepared already */
    void *progress_context;
    uint32_t threads;          /* the most host threads to use; 0 means the mesh's own limit */
    uint64_t expected_queries; /* the segments or points to come, for IST_TREE_BUILDER_AUTO; 0 if unknown */
    uint64_t reserved[4];
} ist_mesh_prepare_options;

/* Builds the mesh's tree and places it on `device` (null chooses as a query does), where it stays while the
 * mesh lives. The first query on a device does the same, and expects only its own segments. After a
 * cancellation, the next call that needs the tree builds it, as does one that was waiting for it. */
IST_API ist_status ist_mesh_prepare(ist_mesh *mesh, ist_device *device,
                                    const ist_mesh_prepare_options *options);

/* Prepares the mesh on a device, and gives a reference that serves kernels there as an IST_MESH_VIEW, which
 * mesh_view.h declares. It is valid until the mesh is released, which may be while launches are queued. */
IST_API ist_status ist_mesh_ref(ist_mesh *mesh, ist_device *device, ist_ref *out);

/* Sets the device for queries that name none, and prepares the mesh there. If the device is absent or full,
 * or cannot run the kernels, the call succeeds and they run on the CPU. */
IST_API ist_status ist_mesh_prefer(ist_mesh *mesh, const char *device);

/* Where that led. With no preference it is the device that holds the mesh, or else where "auto" leads. */
IST_API ist_status ist_mesh_location(ist_mesh *mesh, ist_location *out);

#endif
