#include "placement.h"

#include "avx2.h"
#include "base/checked.h"
#include "base/failure.h"
#include "base/float_mode.h"
#include "base/large.h"
#include "base/settings.h"
#include "builder_choice.h"
#include "mesh_trees.h"
#include "tree/pack.h"
#include "wide/walk.h"

#include <isthmus/instruments.h>
#include <isthmus/profiler.h>

#include <stdlib.h>
#include <string.h>

IST_DECLARE_PROGRAM(isti_float_pass);

static const ist_mesh_prepare_options default_options;

static void release_placement(isti_placement *placement) {
    if (atomic_fetch_sub(&placement->extra_owners, 1) > 0)
        return;
    ist_vector_release(placement->blocks);
    ist_vector_release(placement->solids);
    ist_resource_release(placement->resource);
    isti_passes_release(&placement->passes);
    free(placement->wide.nodes);
    free(placement);
}

isti_mesh_header isti_placement_header(const isti_placement *placement) {
    return (isti_mesh_header){placement->passes.tree, placement->triangles,
                              (uint64_t)(placement->triangles.quads - placement->passes.tree.nodes)};
}

/* Making a placement */

static size_t count_blocks(const ist_mesh *mesh, const isti_mesh_header *header) {
    size_t quads = header->node_quads + isti_triangles_quads(mesh, header->triangles);
    return 1 + isti_divide_up(quads * sizeof(ist_quad), sizeof(isti_mesh_block));
}

static void fill_blocks(const ist_mesh *mesh, const isti_mesh_header *header, uint32_t threads,
                        isti_mesh_block *blocks) {
    blocks[0] = blocks[count_blocks(mesh, header) - 1] = (isti_mesh_block){0};
    memcpy(blocks, header, sizeof *header);
    ist_quad *nodes = (ist_quad *)(blocks + 1);
    if (header->node_quads)
        isti_nodes_pack(mesh->tree, &header->tree, threads, nodes);
    isti_triangles_pack(mesh, header->triangles, threads, nodes + header->node_quads);
}

/* To be released with free(); null if there is no room. */
static isti_mesh_block *pack_mesh(const ist_mesh *mesh, const isti_mesh_header *header, uint32_t threads) {
    isti_mesh_block *packed =
        isti_new_large(count_blocks(mesh, header), sizeof *packed, "packing a mesh", threads, NULL);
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
                                         count_blocks(mesh, header), &placement->blocks);
    free(packed);
    return status;
}

/* The CPU's blocks need no copy. */
static ist_status pack_in_place(const ist_mesh *mesh, const isti_mesh_header *header, uint32_t threads,
                                isti_placement *placement) {
    size_t count = count_blocks(mesh, header);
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
        node_quads = isti_nodes_quads(mesh->tree, tree);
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

static const isti_placement *find_inherited(const ist_mesh *mesh, const ist_device *device) {
    for (size_t k = 0; k < mesh->inherited_count; k++)
        if (mesh->inherited[k]->device == device)
            return mesh->inherited[k];
    return NULL;
}

/* The host steps in for a device that lacks the scratch memory or the kernels, unless radix was asked for. */
static ist_status fill_placement(ist_mesh *mesh, const ist_mesh_prepare_options *options,
                                 isti_progress *progress, isti_placement *placement) {
    ist_device *device = placement->device;
    if (!placement->is_wide)
        IST_TRY(isti_passes_load(device, &placement->passes));
    IST_TRY(ist_resource_default((ist_space){device, IST_MEMORY_DEVICE}, &placement->resource));
    const isti_placement *source = find_inherited(mesh, device);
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

/* Finding one */

/* The AVX2 walk needs the host's kind of tree. */
static bool wants_wide(const ist_mesh *mesh, const ist_device *device, bool may_be_wide) {
    return may_be_wide && mesh->builder != IST_TREE_BUILDER_RADIX && isti_uses_avx2(device);
}

static const isti_placement *find(ist_mesh *mesh, ist_device *device, bool may_be_wide) {
    bool is_wide = wants_wide(mesh, device, may_be_wide);
    pthread_mutex_lock(&mesh->lock);
    const isti_placement *found = mesh->placements;
    while (found && !(found->device == device && (found->is_wide ? may_be_wide : !is_wide)))
        found = found->next;
    pthread_mutex_unlock(&mesh->lock);
    return found;
}

static ist_status make(ist_mesh *mesh, ist_device *device, bool may_be_wide,
                       const ist_mesh_prepare_options *options, isti_progress *progress,
                       const isti_placement **out) {
    isti_placement *placement = isti_new(1, sizeof *placement, "a mesh's placement");
    if (!placement)
        return IST_OUT_OF_MEMORY;
    placement->device = device;
    placement->is_wide = wants_wide(mesh, device, may_be_wide);
    ist_status status = fill_placement(mesh, options, progress, placement);
    if (status != IST_OK) {
        release_placement(placement);
        return status;
    }
    pthread_mutex_lock(&mesh->lock);
    placement->next = mesh->placements;
    *out = mesh->placements = placement;
    pthread_mutex_unlock(&mesh->lock);
    return IST_OK;
}

/* Takes the mesh's `making`, unless the wait for another thread's work is cancelled. */
static ist_status await_turn(ist_mesh *mesh, isti_progress *progress) {
    if (!isti_progress_is_watched(progress)) {
        pthread_mutex_lock(&mesh->making);
        return IST_OK;
    }
    for (;;) {
        struct timespec deadline = isti_progress_deadline();
        if (pthread_mutex_timedlock(&mesh->making, &deadline) == 0)
            return IST_OK;
        IST_TRY(isti_progress_step(progress, 0));
    }
}

static ist_status place(ist_mesh *mesh, ist_device *device, bool may_be_wide,
                        const ist_mesh_prepare_options *options, const isti_placement **out) {
    *out = find(mesh, device, may_be_wide);
    if (*out)
        return IST_OK;
    isti_progress progress;
    IST_TRY(
        isti_progress_begin(options->progress, options->progress_context, mesh->triangle_count, &progress));
    progress.passes = ISTI_TREE_PASSES;
    IST_TRY(await_turn(mesh, &progress));
    isti_float_mode previous = isti_float_mode_reset();
    *out = find(mesh, device, may_be_wide);
    ist_status status = *out ? IST_OK : make(mesh, device, may_be_wide, options, &progress, out);
    isti_float_mode_restore(previous);
    pthread_mutex_unlock(&mesh->making);
    return isti_progress_end(&progress, status);
}

ist_status isti_mesh_place(ist_mesh *mesh, ist_device *device, const ist_mesh_prepare_options *options,
                           const isti_placement **out) {
    return place(mesh, device, true, options, out);
}

ist_status ist_mesh_ref(ist_mesh *mesh, ist_device *device, ist_ref *out) {
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(device);
    ISTI_REQUIRE(out);
    const isti_placement *placement = NULL;
    IST_TRY(isti_mesh_prepare_for_kernels(mesh, device, &placement));
    *out = ist_vector_ref(placement->blocks);
    return IST_OK;
}

ist_status isti_placement_solids(ist_mesh *mesh, const isti_placement *placement, const uint32_t *solid_of,
                                 const uint32_t **out) {
    *out = NULL;
    if (mesh->surface_count == 1)
        return IST_OK;
    ist_status status = IST_OK;
    pthread_mutex_lock(&mesh->lock);
    ist_vector **solids = &((isti_placement *)placement)->solids;
    if (!*solids)
        status =
            isti_mesh_upload(placement->device, IST_TYPED(uint32_t, solid_of), mesh->surface_count, solids);
    if (status == IST_OK)
        *out = ist_vector_data(*solids);
    pthread_mutex_unlock(&mesh->lock);
    return status;
}

/* Passing them on */

/* The CPU's trees from the host's builder are refitted by way of that builder's own form. */
static void inherit_placement(isti_placement *placement, ist_mesh *mesh) {
    bool is_hosts = placement->device == ist_device_cpu() && !placement->is_made_on_device;
    if (is_hosts || find_inherited(mesh, placement->device))
        return;
    atomic_fetch_add(&placement->extra_owners, 1);
    mesh->inherited[mesh->inherited_count++] = placement;
}

/* What the source inherited comes first, so a placement that was refitted from another is never passed on. */
static ist_status inherit_trees(const ist_mesh *source, ist_mesh *mesh) {
    size_t most = source->inherited_count;
    for (const isti_placement *each = source->placements; each; each = each->next)
        most++;
    mesh->inherited = isti_new(most, sizeof(isti_placement *), "a mesh's trees");
    if (!mesh->inherited)
        return IST_OUT_OF_MEMORY;
    for (size_t k = 0; k < source->inherited_count; k++)
        inherit_placement(source->inherited[k], mesh);
    for (isti_placement *each = source->placements; each; each = each->next)
        inherit_placement(each, mesh);
    mesh->first_tree = source->first_tree;
    if (mesh->first_tree)
        atomic_fetch_add(&mesh->first_tree->extra_owners, 1);
    return IST_OK;
}

ist_status isti_mesh_inherit(ist_mesh *source, bool takes_trees, ist_mesh *mesh) {
    pthread_mutex_lock(&source->lock);
    mesh->home = source->home;
    ist_status status = takes_trees ? inherit_trees(source, mesh) : IST_OK;
    pthread_mutex_unlock(&source->lock);
    return status;
}

void isti_mesh_unplace(ist_mesh *mesh) {
    while (mesh->placements) {
        isti_placement *placement = mesh->placements;
        mesh->placements = placement->next;
        release_placement(placement);
    }
    for (size_t k = 0; k < mesh->inherited_count; k++)
        release_placement(mesh->inherited[k]);
    free(mesh->inherited);
    isti_mesh_release_host_tree(mesh);
}

/* Choosing the device */

ist_status isti_default_device(ist_device **out) {
    IST_TRY(ist_device_get(NULL, out));
    if (isti_preset_device())
        return IST_OK;
    isti_passes passes = {0};
    if (isti_passes_load(*out, &passes) == IST_UNAVAILABLE)
        *out = ist_device_cpu();
    isti_passes_release(&passes);
    return IST_OK;
}

static ist_status prepare(ist_mesh *mesh, ist_device *device, bool may_be_wide,
                          const ist_mesh_prepare_options *options, const isti_placement **out) {
    if (!device)
        device = isti_mesh_home(mesh);
    if (!device)
        IST_TRY(isti_default_device(&device));
    return place(mesh, device, may_be_wide, options, out);
}

ist_status isti_mesh_prepare(ist_mesh *mesh, ist_device *device, const isti_placement **out) {
    return prepare(mesh, device, true, &default_options, out);
}

ist_status isti_mesh_prepare_for_kernels(ist_mesh *mesh, ist_device *device, const isti_placement **out) {
    return prepare(mesh, device, false, &default_options, out);
}

ist_status ist_mesh_prepare(ist_mesh *mesh, ist_device *device, const ist_mesh_prepare_options *options) {
    ISTI_REQUIRE(mesh);
    options = options ? options : &default_options;
    IST_TRY(ISTI_CHECK_RESERVED(options, ist_mesh_prepare_options));
    const isti_placement *placement = NULL;
    return prepare(mesh, device, true, options, &placement);
}

ist_status ist_mesh_prefer(ist_mesh *mesh, const char *device) {
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(device);
    ist_location home;
    IST_TRY(ist_device_choose(device, NULL, &home));
    ist_status status = ist_mesh_prepare(mesh, home.device, NULL);
    if ((status == IST_OUT_OF_MEMORY || status == IST_UNAVAILABLE) && home.device != ist_device_cpu()) {
        ist_location_fall_back(ist_last_error(), &home);
        status = ist_mesh_prepare(mesh, home.device, NULL);
    }
    IST_TRY(status);
    pthread_mutex_lock(&mesh->lock);
    mesh->home = home;
    pthread_mutex_unlock(&mesh->lock);
    return IST_OK;
}

ist_device *isti_mesh_home(ist_mesh *mesh) {
    pthread_mutex_lock(&mesh->lock);
    ist_device *device = mesh->home.device;
    pthread_mutex_unlock(&mesh->lock);
    return device ? device : mesh->holder;
}

ist_status ist_mesh_location(ist_mesh *mesh, ist_location *out) {
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(out);
    pthread_mutex_lock(&mesh->lock);
    *out = mesh->home;
    pthread_mutex_unlock(&mesh->lock);
    const char *unpreferred = mesh->holder ? ist_device_name(mesh->holder) : NULL;
    return out->device ? IST_OK : ist_device_choose(unpreferred, isti_float_pass(), out);
}
