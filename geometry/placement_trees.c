#include "placement_trees.h"

#include "base/checked.h"
#include "base/large.h"
#include "builder_choice.h"
#include "mesh_trees.h"
#include "tree/pack.h"

#include <isthmus/instruments.h>
#include <isthmus/profiler.h>

#include <stdlib.h>
#include <string.h>

static void fill_blocks(const ist_mesh *mesh, const isti_mesh_header *header, uint32_t threads,
                        isti_mesh_block *blocks) {
    blocks[0] = blocks[isti_count_blocks(mesh->triangle_count, header) - 1] = (isti_mesh_block){0};
    memcpy(blocks, header, sizeof *header);
    ist_quad *nodes = (ist_quad *)(blocks + 1);
    if (header->node_quads)
        isti_nodes_pack(mesh->tree, &header->tree, threads, nodes);
    isti_triangles_pack(mesh, header->triangles, threads, nodes + header->node_quads);
}

/* To be released with free(); null if there is no room. */
static isti_mesh_block *pack_mesh(const ist_mesh *mesh, const isti_mesh_header *header, uint32_t threads) {
    isti_mesh_block *packed = isti_new_large(isti_count_blocks(mesh->triangle_count, header), sizeof *packed,
                                             "packing a mesh", threads, NULL);
    if (packed)
        fill_blocks(mesh, header, threads, packed);
    return packed;
}

static ist_status pack_and_upload(const ist_mesh *mesh, const isti_mesh_header *header, uint32_t threads,
                                  isti_placement *placement) {
    isti_mesh_block *packed = pack_mesh(mesh, header, threads);
    if (!packed)
        return IST_OUT_OF_MEMORY;
    ist_status status = isti_mesh_upload(placement->device, IST_TYPED(isti_mesh_block, packed),
                                         isti_count_blocks(mesh->triangle_count, header), &placement->blocks);
    free(packed);
    return status;
}

/* The CPU's blocks need no copy. */
static ist_status pack_in_place(const ist_mesh *mesh, const isti_mesh_header *header, uint32_t threads,
                                isti_placement *placement) {
    size_t count = isti_count_blocks(mesh->triangle_count, header);
    IST_TRY(ist_vector_create(IST_TYPE(isti_mesh_block), placement->resource, &placement->blocks));
    ist_label outer = ist_label_suggest("mesh");
    ist_status status =
        ist_vector_resize(placement->blocks, count, &(ist_resize_options){.leaves_unset = true}, NULL);
    ist_label_set(outer.text);
    IST_TRY(status);
    IST_TRY(ist_stream_wait(ist_stream_default(placement->device)));
    isti_mesh_block *blocks = ist_vector_data(placement->blocks);
    isti_fault_in(blocks, count * sizeof *blocks, threads, NULL);
    fill_blocks(mesh, header, threads, blocks);
    return IST_OK;
}

static ist_status fail_to_place(ist_status status, const ist_mesh *mesh, const isti_placement *placement) {
    return ist_fail(status, "placing a mesh of %u triangles on %s: %s", mesh->triangle_count,
                    ist_device_name(placement->device), ist_last_error());
}

static ist_status pack_host_tree(const ist_mesh *mesh, uint32_t threads, isti_progress *progress,
                                 isti_placement *placement) {
    isti_tree_view *tree = &placement->passes.tree;
    size_t node_quads = 0;
    if (placement->is_wide) {
        IST_TRY(isti_wide_tree_build(mesh->tree, threads, progress, &placement->wide));
    } else {
        *tree = isti_nodes_plan(mesh->tree, threads);
        node_quads = isti_nodes_quads(mesh->tree->node_count, tree);
    }
    placement->triangles = isti_triangles_plan(mesh, threads);
    isti_mesh_header header = {*tree, placement->triangles, node_quads};
    IST_TRY(isti_progress_step(progress, 0));
    ist_status status = placement->device == ist_device_cpu()
                            ? pack_in_place(mesh, &header, threads, placement)
                            : pack_and_upload(mesh, &header, threads, placement);
    if (status != IST_OK)
        return fail_to_place(status, mesh, placement);
    header = isti_header_of(ist_vector_data(placement->blocks), header);
    *tree = header.tree;
    placement->triangles = header.triangles;
    return IST_OK;
}

static ist_status make_on_host(ist_mesh *mesh, uint32_t threads, isti_progress *progress,
                               isti_placement *placement) {
    IST_TRY(isti_mesh_make_host_tree(mesh, threads, progress));
    placement->builder = IST_TREE_BUILDER_SAH;
    placement->is_refitted = isti_host_tree_is_refitted(mesh);
    ist_profiler_push("place a mesh on %s", ist_device_name(placement->device));
    ist_status status = pack_host_tree(mesh, threads, progress, placement);
    ist_profiler_pop();
    return status;
}

/* `source` may be null. */
static ist_status make_device_tree(const ist_mesh *mesh, ist_device *device, const isti_placement *source,
                                   isti_device_tree *out) {
    isti_mesh_header links = source ? isti_placement_header(source) : (isti_mesh_header){0};
    return isti_mesh_make_device_tree(mesh, device, source ? &links : NULL, out);
}

static ist_status make_on_device(const ist_mesh *mesh, const isti_placement *source,
                                 isti_placement *placement) {
    isti_device_tree made = {0};
    ist_status status = make_device_tree(mesh, placement->device, source, &made);
    if (status != IST_OK)
        return fail_to_place(status, mesh, placement);
    placement->blocks = made.blocks;
    placement->passes.tree = made.header.tree;
    placement->triangles = made.header.triangles;
    placement->builder = source ? source->builder : IST_TREE_BUILDER_RADIX;
    placement->is_refitted = source != NULL;
    placement->is_made_on_device = true;
    placement->source = source;
    return IST_OK;
}

/* The host steps in for a device that lacks the scratch memory or the kernels, unless radix was asked for. */
ist_status isti_placement_fill(ist_mesh *mesh, const isti_placement *source,
                               const ist_mesh_prepare_options *options, isti_progress *progress,
                               isti_placement *placement) {
    ist_device *device = placement->device;
    if (!placement->is_wide)
        IST_TRY(isti_passes_load(device, &placement->passes));
    IST_TRY(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &placement->resource));
    if (source || isti_choose_builder(mesh, device, options->expected_queries) == IST_TREE_BUILDER_RADIX) {
        IST_TRY(isti_progress_step(progress, 0));
        ist_status status = make_on_device(mesh, source, placement);
        if ((status != IST_OUT_OF_MEMORY && status != IST_UNAVAILABLE) ||
            mesh->builder == IST_TREE_BUILDER_RADIX)
            return status;
    }
    return make_on_host(mesh, options->threads ? options->threads : mesh->threads, progress, placement);
}

ist_status isti_placement_remake(const ist_mesh *mesh, const isti_placement *placement,
                                 isti_mesh_block **out) {
    size_t count = ist_vector_count(placement->blocks);
    if (!placement->is_made_on_device) {
        isti_mesh_header header = isti_placement_header(placement);
        *out = pack_mesh(mesh, &header, mesh->threads);
        return *out ? IST_OK : IST_OUT_OF_MEMORY;
    }
    isti_device_tree again = {0};
    IST_TRY(make_device_tree(mesh, placement->device, placement->source, &again));
    isti_mesh_block *blocks = isti_new(count, sizeof *blocks, "a copy of a tree");
    ist_status status =
        blocks ? ist_vector_read(again.blocks, 0, count, NULL, IST_TYPED(isti_mesh_block, blocks))
               : IST_OUT_OF_MEMORY;
    ist_vector_release(again.blocks);
    if (status == IST_OK)
        *out = blocks;
    else
        free(blocks);
    return status;
}
