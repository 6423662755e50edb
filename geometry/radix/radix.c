/* The kernels make a tree of full boxes in scratch memory. The host then waits for their survey, which tells
 * the size of the result, and has them store it. */
#include "radix/radix.h"

#include "base/checked.h"
#include "base/failure.h"
#include "base/float_mode.h"
#include "radix/arguments.h"
#include "tree/pack.h"

#include <isthmus/copy.h>
#include <isthmus/instruments.h>
#include <isthmus/kernel.h>

#include <string.h>

IST_DECLARE_PROGRAM(isti_radix_program);

enum {
    MOST_SURVEY_BLOCKS = 2048, /* enough to fill any GPU, and few enough that their atomics cost little */
    ITEM_BLOCK_SIZE = 128,     /* a block stays until its longest climb has ended */
    SCRATCH_ALIGNMENT = 256,
    SWEEPS = 4, /* further ones lower a tree's cost by under half a percent in all */
    PLACE_BITS = 31,
    CODE_BITS_STEP = 16
};

_Static_assert(ISTI_CODE_BITS % CODE_BITS_STEP == 0 && CODE_BITS_STEP + PLACE_BITS <= ISTI_MAX_DEPTH,
               "by the bound in link.h, the shortest codes give a tree that is shallow enough");

typedef struct builder {
    isti_radix_job job;
    ist_stream *stream;
    ist_resource *resource;
    uint32_t node_count;
    bool refits;
    size_t meeting_bytes; /* from box_meetings on */
    isti_survey survey;
} builder;

/* Launches */

static ist_status load(const builder *b, const char *name, ist_kernel **out) {
    return ist_kernel_load(ist_stream_device(b->stream), isti_radix_program(), name, out);
}

static ist_status launch_items(const builder *b, const char *name, uint64_t count) {
    ist_kernel *kernel = NULL;
    IST_TRY(load(b, name, &kernel));
    return ist_launch(kernel, count, IST_TYPED(isti_radix_job, &b->job),
                      &(ist_launch_options){.block_size = ITEM_BLOCK_SIZE}, b->stream);
}

static ist_status launch_blocks(const builder *b, const char *name, uint64_t count) {
    ist_kernel *kernel = NULL;
    IST_TRY(load(b, name, &kernel));
    ist_grid grid = {.blocks = {count, 1, 1}, .block_size = {ISTI_RADIX_THREADS, 1, 1}};
    return ist_launch_grid(kernel, &grid, IST_TYPED(isti_radix_job, &b->job), NULL, b->stream);
}

/* The steps */

static ist_status survey_mesh(const builder *b) {
    uint64_t blocks = isti_min(isti_divide_up(b->job.triangle_count, ISTI_RADIX_THREADS), MOST_SURVEY_BLOCKS);
    IST_TRY(launch_blocks(b, "choose_frame", 1));
    IST_TRY(launch_blocks(b, "find_extremes", blocks));
    return launch_blocks(b, "measure_leaves", b->node_count ? blocks : 0);
}

static ist_status sort_keys(builder *b) {
    isti_radix_job *job = &b->job;
    uint64_t tiles = isti_divide_up(job->triangle_count, ISTI_TILE_KEYS);
    IST_TRY(launch_blocks(b, "sort_tiles", tiles));
    for (job->run_length = ISTI_TILE_KEYS; job->run_length < job->triangle_count; job->run_length *= 2) {
        IST_TRY(launch_blocks(b, "merge_runs", tiles));
        isti_key *sorted = job->merged;
        job->merged = job->keys;
        job->keys = sorted;
    }
    return IST_OK;
}

static ist_status link_and_fit(const builder *b) {
    IST_TRY(ist_fill((uint8_t)ISTI_NOBODY, b->meeting_bytes, b->stream, b->job.box_meetings));
    IST_TRY(b->refits ? launch_items(b, "link_as_source", 2 * (uint64_t)b->node_count)
                      : launch_items(b, "link_sorted", b->job.triangle_count));
    return launch_items(b, "fit_boxes", 3 * (uint64_t)b->node_count);
}

static ist_status rotate(builder *b) {
    IST_TRY(launch_items(b, "raise_ceilings", b->node_count));
    for (b->job.sweep = 0; b->job.sweep < SWEEPS; b->job.sweep++) {
        IST_TRY(launch_items(b, "claim_rotations", b->node_count));
        IST_TRY(launch_items(b, "rotate_winners", b->node_count));
    }
    return IST_OK;
}

static ist_status read_survey(builder *b) {
    return ist_copy(b->job.survey, sizeof b->survey, b->stream, &b->survey);
}

/* Only a mesh with detail at very many scales is too deep at the first try. Leaves whose shortened codes are
 * equal still lie in the order of their whole ones, so the tree keeps neighbours together. */
static ist_status build_nodes(builder *b) {
    IST_TRY(sort_keys(b));
    for (b->job.code_bits = ISTI_CODE_BITS;; b->job.code_bits -= CODE_BITS_STEP) {
        IST_TRY(link_and_fit(b));
        IST_TRY(rotate(b));
        IST_TRY(read_survey(b));
        if (b->survey.height <= ISTI_MAX_DEPTH)
            return IST_OK;
    }
}

static ist_status make_nodes(builder *b) {
    IST_TRY(survey_mesh(b));
    if (b->node_count && !b->refits)
        return build_nodes(b);
    if (b->node_count)
        IST_TRY(link_and_fit(b));
    return read_survey(b);
}

/* Storing */

/* Field by field, so that the padding stays zero. */
static void plan_header(const builder *b, isti_mesh_header *header) {
    const isti_survey *survey = &b->survey;
    isti_child root = isti_surveyed_box(survey, ISTI_WHOLE_LOW, ISTI_WHOLE_HIGH);
    root.link = b->node_count ? 0 : b->job.triangle_count ? ~0 : ISTI_NO_LINK;
    isti_tree_view tree = isti_nodes_choose(survey->frame, root, b->node_count, survey->blurred);
    memset(header, 0, sizeof *header);
    memcpy(header->tree.frame.origin, tree.frame.origin, sizeof tree.frame.origin);
    memcpy(header->tree.frame.bias, tree.frame.bias, sizeof tree.frame.bias);
    header->tree.frame.scale = tree.frame.scale;
    header->tree.root = tree.root;
    header->tree.is_compact = tree.is_compact;
    header->triangles.exponent =
        (int32_t)ist_max(survey->extremes[ISTI_TOP_EXPONENT], isti_normal_exponent(0));
    header->triangles.is_double = survey->extremes[ISTI_NEEDS_DOUBLES] > 0;
    header->triangles.has_surfaces = b->job.surface_of != NULL;
    header->node_quads = isti_nodes_quads(b->node_count, &tree);
}

static ist_status store(builder *b, ist_vector *blocks) {
    const uint64_t block_quads = sizeof(isti_mesh_block) / sizeof(ist_quad);
    isti_radix_job *job = &b->job;
    isti_float_mode previous = isti_float_mode_reset();
    plan_header(b, &job->header);
    job->zoom = job->header.tree.frame.scale / b->survey.frame.scale;
    isti_float_mode_restore(previous);
    memcpy(job->header_block.words, &job->header, sizeof job->header);
    uint64_t count = isti_count_blocks(job->triangle_count, &job->header);
    IST_TRY(ist_vector_resize(blocks, count, &(ist_resize_options){.leaves_unset = true}, b->stream));
    job->stored = ist_vector_data(blocks);
    IST_TRY(launch_items(b, "store_nodes", 2 * (uint64_t)b->node_count));
    IST_TRY(launch_items(b, "store_triangles", count * block_quads - job->header.node_quads));
    return ist_stream_wait(b->stream);
}

/* Scratch memory */

/* With a null block it only counts. */
static void *take(char *block, size_t bytes, size_t *used) {
    size_t start = *used;
    *used += isti_align_up(bytes, SCRATCH_ALIGNMENT);
    return block && bytes ? block + start : NULL;
}

static size_t divide_scratch(char *block, builder *b) {
    isti_radix_job *job = &b->job;
    size_t used = 0, nodes = b->node_count, built_nodes = b->refits ? 0 : nodes;
    size_t keys = built_nodes ? job->triangle_count : 0;
    job->survey = take(block, sizeof *job->survey, &used);
    job->keys = take(block, keys * sizeof *job->keys, &used);
    job->merged = take(block, keys * sizeof *job->merged, &used);
    job->links = take(block, 2 * nodes * sizeof *job->links, &used);
    job->slots = take(block, nodes * sizeof *job->slots, &used);
    job->children = take(block, 2 * nodes * sizeof *job->children, &used);
    job->heights = take(block, built_nodes * sizeof *job->heights, &used);
    size_t before_meetings = used;
    job->box_meetings = take(block, 3 * nodes * sizeof *job->box_meetings, &used);
    job->range_meetings = take(block, built_nodes * sizeof *job->range_meetings, &used);
    job->claims = take(block, built_nodes * sizeof *job->claims, &used);
    b->meeting_bytes = used - before_meetings;
    return used;
}

static ist_status fill_blocks(builder *b, ist_vector *blocks) {
    size_t bytes = divide_scratch(NULL, b);
    void *scratch = NULL;
    IST_TRY(ist_allocate(b->resource, bytes, 0, b->stream, &scratch));
    divide_scratch(scratch, b);
    ist_status status = make_nodes(b);
    if (status == IST_OK)
        status = store(b, blocks);
    ist_deallocate(b->resource, scratch, bytes, b->stream);
    return status;
}

static ist_status make_tree(const isti_mesh_arrays *mesh, const isti_tree_view *source, ist_stream *stream,
                            isti_device_tree *out) {
    builder b = {.job = {mesh->vertices, mesh->triangles, mesh->surface_of, mesh->triangle_count,
                         mesh->has_double_vertices},
                 .stream = stream,
                 .node_count = mesh->triangle_count ? mesh->triangle_count - 1 : 0,
                 .refits = source != NULL};
    if (source)
        b.job.source = *source;
    IST_TRY(ist_resource_default((ist_space){ist_stream_device(stream), IST_MEMORY_DEVICE}, &b.resource));
    ist_vector *blocks = NULL;
    ist_label outer = ist_label_suggest("mesh");
    ist_status status = ist_vector_create(IST_TYPE(isti_mesh_block), b.resource, &blocks);
    if (status == IST_OK)
        status = fill_blocks(&b, blocks);
    ist_label_set(outer.text);
    ist_resource_release(b.resource);
    if (status != IST_OK) {
        ist_vector_release(blocks);
        return ist_fail(status, "%s a tree of %u triangles on %s: %s", source ? "refitting" : "building",
                        mesh->triangle_count, ist_device_name(ist_stream_device(stream)), ist_last_error());
    }
    *out = (isti_device_tree){blocks, isti_header_of(ist_vector_data(blocks), b.job.header)};
    return IST_OK;
}

ist_status isti_radix_build(const isti_mesh_arrays *mesh, ist_stream *stream, isti_device_tree *out) {
    return make_tree(mesh, NULL, stream, out);
}

ist_status isti_radix_refit(const isti_mesh_arrays *mesh, const isti_mesh_header *source, ist_stream *stream,
                            isti_device_tree *out) {
    return make_tree(mesh, &source->tree, stream, out);
}
