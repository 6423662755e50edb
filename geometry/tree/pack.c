#include "tree/pack.h"

#include "base/checked.h"
#include "base/threads.h"

#include <float.h>
#include <stdatomic.h>
#include <string.h>

enum {
    ITEMS_PER_TASK = 8192
};

typedef struct node_job {
    const isti_tree *tree;
    const isti_tree_view *plan;
    ist_quad *quads;
    _Atomic uint32_t blurred;
} node_job;

static void count_blurred(void *context, uint64_t begin, uint64_t end) {
    node_job *job = context;
    float zoom = isti_grid_zoom(job->tree->root);
    uint32_t blurred = 0;
    for (const isti_node *node = job->tree->nodes + begin; node < job->tree->nodes + end; node++)
        for (int k = 0; k < 2; k++)
            blurred += (uint32_t)(node->children[k].link < 0) & isti_grid_blurs(&node->children[k], zoom);
    job->blurred += blurred;
}

isti_tree_view isti_nodes_plan(const isti_tree *tree, uint32_t threads) {
    node_job job = {tree};
    isti_parallel_for(tree->node_count, ITEMS_PER_TASK, threads, count_blurred, &job);
    return isti_nodes_choose(tree->frame, tree->root, tree->node_count, job.blurred);
}

size_t isti_nodes_quads(uint32_t node_count, const isti_tree_view *plan) {
    return (size_t)node_count * (plan->is_compact ? 2 : 4);
}

static void pack_nodes(void *context, uint64_t begin, uint64_t end) {
    const node_job *job = context;
    isti_tree_view plan = *job->plan;
    double zoom = plan.frame.scale / job->tree->frame.scale;
    for (uint64_t i = 2 * begin; i < 2 * end; i++)
        isti_store_child(&plan, zoom, job->tree->nodes[i / 2].children[i % 2], i, job->quads);
}

void isti_nodes_pack(const isti_tree *tree, const isti_tree_view *plan, uint32_t threads, ist_quad *quads) {
    isti_parallel_for(tree->node_count, ITEMS_PER_TASK, threads, pack_nodes, &(node_job){tree, plan, quads});
}

typedef struct survey {
    const ist_mesh *mesh;
    _Atomic int32_t exponent;
    _Atomic bool is_double;
} survey;

static void survey_triangles(void *context, uint64_t begin, uint64_t end) {
    survey *job = context;
    const ist_mesh *mesh = job->mesh;
    double largest[3] = {DBL_MIN, DBL_MIN, DBL_MIN};
    uint64_t lost_bits = 0;
    for (uint64_t i = begin; i < end; i++) {
        isti_prefetch_corners(mesh, (uint32_t)i);
        for (int corner = 0; corner < 3; corner++)
            for (int axis = 0; axis < 3; axis++) {
                double size = fabs(mesh->vertices[mesh->triangles[i][corner]][axis]);
                lost_bits |= ist_double_bits((float)size) ^ ist_double_bits(size);
                largest[axis] = ist_max(largest[axis], size);
            }
    }
    if (lost_bits)
        job->is_double = true;
    int32_t exponent = ilogb(ist_max(ist_max(largest[0], largest[1]), largest[2])), known = job->exponent;
    while (known < exponent && !atomic_compare_exchange_weak(&job->exponent, &known, exponent))
        continue;
}

isti_triangle_view isti_triangles_plan(const ist_mesh *mesh, uint32_t threads) {
    survey job = {mesh, ilogb(DBL_MIN)};
    isti_parallel_for(mesh->triangle_count, ITEMS_PER_TASK, threads, survey_triangles, &job);
    return (isti_triangle_view){NULL, job.exponent, job.is_double, mesh->surface_of != NULL};
}

static size_t quads_per_triangle(isti_triangle_view plan) {
    return plan.is_double ? ISTI_DOUBLE_TRIANGLE_QUADS : ISTI_FLOAT_TRIANGLE_QUADS;
}

size_t isti_triangles_quads(uint32_t triangle_count, isti_triangle_view plan) {
    return triangle_count * quads_per_triangle(plan);
}

size_t isti_count_blocks(uint32_t triangle_count, const isti_mesh_header *header) {
    size_t quads = header->node_quads + isti_triangles_quads(triangle_count, header->triangles);
    return 1 + isti_divide_up(quads * sizeof(ist_quad), sizeof(isti_mesh_block));
}

typedef struct triangle_job {
    const ist_mesh *mesh;
    isti_triangle_view plan;
    ist_quad *quads;
} triangle_job;

static void pack_corner(const double *vertex, bool is_double, size_t corner, char *record) {
    if (is_double) {
        memcpy(record + corner * 3 * sizeof(double), vertex, 3 * sizeof(double));
        return;
    }
    for (size_t axis = 0; axis < 3; axis++)
        memcpy(record + (3 * corner + axis) * sizeof(float), &(float){(float)vertex[axis]}, sizeof(float));
}

static void pack_triangles(void *context, uint64_t begin, uint64_t end) {
    const triangle_job job = *(const triangle_job *)context;
    size_t stride = quads_per_triangle(job.plan);
    for (uint32_t i = (uint32_t)begin; i < end; i++) {
        isti_prefetch_corners(job.mesh, i);
        ist_quad *record = &job.quads[i * stride];
        record[stride - 1] = (ist_quad){.w = isti_mesh_surface_of(job.mesh, i)};
        for (size_t corner = 0; corner < 3; corner++)
            pack_corner(job.mesh->vertices[job.mesh->triangles[i][corner]], job.plan.is_double, corner,
                        (char *)record);
    }
}

void isti_triangles_pack(const ist_mesh *mesh, isti_triangle_view plan, uint32_t threads, ist_quad *quads) {
    isti_parallel_for(mesh->triangle_count, ITEMS_PER_TASK, threads, pack_triangles,
                      &(triangle_job){mesh, plan, quads});
}
