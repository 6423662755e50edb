/* A mesh's tree of boxes, read back from the device that holds it: to measure it, check it, draw it, or
 * follow one query through it. docs/trees.md describes the figures, the faults and the formats. */
#ifndef ISTHMUS_MESH_TREE_H
#define ISTHMUS_MESH_TREE_H

#include <isthmus/intersect.h>

/* A copy in host memory, which keeps its mesh alive. It never changes, so threads may share it. Every call
 * here is safe on a damaged tree, whatever its bytes. */
typedef struct ist_mesh_tree ist_mesh_tree;

typedef struct ist_mesh_tree_read_options {
    /* The copy follows the work queued here; null is the default stream. The CPU may follow a GPU's. */
    ist_stream *stream;
    /* Reads the tree that ist_mesh_ref gives to kernels, and not that of the library's queries. Only a CPU
     * with AVX2 holds two. */
    bool is_for_kernels;
    uint64_t reserved[6];
} ist_mesh_tree_read_options;

/* Prepares the mesh on `device` and copies its tree from there. A null device is the stream's, and else
 * chooses as in ist_mesh_prepare. It blocks, and fetches the mesh. A damaged tree is no failure. */
IST_API ist_status ist_mesh_tree_read(ist_mesh *mesh, ist_device *device,
                                      const ist_mesh_tree_read_options *options, ist_mesh_tree **out);

/* Null is ignored. */
IST_API void ist_mesh_tree_release(ist_mesh_tree *tree);

/* Of a damaged tree, the leaves, depths and costs are those of what can be reached from the root. */
typedef struct ist_mesh_tree_info {
    ist_device *device;
    const char *form; /* "compact", "full" or "wide"; more may come */
    uint64_t triangles;
    uint64_t zero_area_triangles; /* each has a leaf, but makes no contact */
    uint64_t nodes, leaves;
    uint64_t node_bytes, triangle_bytes; /* on the device */
    uint32_t min_depth, max_depth;       /* a leaf's depth is the number of nodes above it */
    double mean_depth, depth_deviation;
    double sibling_overlap; /* the surface of the boxes that siblings share, over that of their parents */
    /* The nodes and the leaves whose boxes a random line through the root's box meets, on average, and their
     * sum. */
    double sah_nodes, sah_leaves, sah_cost;
    uint64_t faults;
    bool suggests_narrowed_ids;  /* the faults are those of int64 triangle ids that were read as int32 */
    bool suggests_stopped_build; /* they are those of a build that stopped early */
    bool suggests_stray_write;   /* neither of those, and the damage is one run of bytes */
    bool is_refitted;            /* its links were built for the vertices of an earlier mesh */
    ist_tree_builder builder;    /* of the links; never IST_TREE_BUILDER_AUTO */
    uint64_t reserved[15];
} ist_mesh_tree_info;

IST_API ist_status ist_mesh_tree_describe(const ist_mesh_tree *tree, ist_mesh_tree_info *out);

/* Gives IST_BAD_DATA if the tree has a fault. The message counts them and names their likely causes. */
IST_API ist_status ist_mesh_tree_check(const ist_mesh_tree *tree);

typedef struct ist_mesh_tree_query {
    double start[3], end[3];
    ist_intersect_mode mode;
    bool is_float32;            /* the numbers are rounded to float32, and passed to the search as such */
    bool is_ray, has_open_ends; /* as in ist_intersect_options */
    double lift, trim;          /* as in ist_intersect_files_options */
    uint64_t reserved[7];
} ist_mesh_tree_query;

typedef struct ist_mesh_tree_load_options {
    const char *columns;        /* as the command's --columns; null finds them by their usual names */
    ist_warning_function *warn; /* as in ist_table_job_options */
    void *warn_context;
    uint64_t reserved[5];
} ist_mesh_tree_load_options;

/* Sets the query's `start`, `end` and `is_float32` from a row, counting from 0, of a table that
 * ist_intersect_files takes. It reads `is_ray`. A null path is standard input. */
IST_API ist_status ist_mesh_tree_load_query(const char *path, uint64_t row,
                                            const ist_mesh_tree_load_options *options,
                                            ist_mesh_tree_query *query);

typedef struct ist_mesh_tree_answer {
    uint64_t contacts;   /* at most 1 in the modes FIRST and ANY */
    ist_contact nearest; /* in the modes FIRST and ALL, and `side` only in ALL; else its triangle is -1 */
    uint64_t nodes_visited, triangles_tested; /* in all passes and rounds */
    /* The device was given the query too, and every bit of its answer is the same. A tree that has faults
     * could crash the device, so then it is not asked. */
    bool is_confirmed;
    /* If a sound tree gives no contact: the triangle that the line would meet first before the start, and
     * beyond the end, and how far from that end, as lifted and trimmed. Otherwise they are -1 and NaN. */
    int32_t triangle_past[2];
    double distance_past[2];
    uint64_t reserved[9];
} ist_mesh_tree_answer;

/* Repeats a query on the host, step by step, with the device's own search. IST_MESH_TREE_STEPS lists the
 * steps. */
IST_API ist_status ist_mesh_tree_explain(const ist_mesh_tree *tree, const ist_mesh_tree_query *query,
                                         ist_mesh_tree_answer *out);

typedef enum ist_mesh_tree_view {
    IST_MESH_TREE_STATISTICS = 0,
    IST_MESH_TREE_FAULTS = 1, /* what the check finds, with counts and examples */
    IST_MESH_TREE_STEPS = 2,  /* of the options' query */
    IST_MESH_TREE_DUMP = 3,
    IST_MESH_TREE_DOT = 4,
    IST_MESH_TREE_SVG = 5
} ist_mesh_tree_view;

typedef struct ist_mesh_tree_write_options {
    ist_mesh_tree_view view;
    bool is_json; /* for the first three views */
    /* The last three show the subtree of `node` if `has_node`, and `depth` levels of it. A depth of 0 keeps
     * the result small, and adds the ways to the first faults. */
    bool has_node;
    uint32_t node, depth;
    char axis;                        /* 'x', 'y' or 'z', along which an SVG looks; 0 chooses */
    const ist_mesh_tree_query *query; /* the last three views highlight its path; may be null for those */
    const char *title;                /* such as the mesh's file; may be null */
    const char *const *inputs;        /* paths that must not be overwritten; a null one is standard input */
    size_t input_count;
    uint64_t reserved[9];
} ist_mesh_tree_write_options;

/* A null path is standard output. A file is replaced in one step. */
IST_API ist_status ist_mesh_tree_write(const ist_mesh_tree *tree, const char *path,
                                       const ist_mesh_tree_write_options *options);

/* The same as UTF-8 in memory, to be released with free(). */
IST_API ist_status ist_mesh_tree_write_to_string(const ist_mesh_tree *tree,
                                                 const ist_mesh_tree_write_options *options, char **out);

#endif
