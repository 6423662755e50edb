#include "placement.h"

#include "avx2.h"
#include "base/checked.h"
#include "base/failure.h"
#include "base/float_mode.h"
#include "base/settings.h"
#include "mesh_trees.h"
#include "placement_trees.h"
#include "wide/walk.h"

#include <stdlib.h>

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

/* Finding one */

static const isti_placement *find_inherited(const ist_mesh *mesh, const ist_device *device) {
    for (size_t k = 0; k < mesh->inherited_count; k++)
        if (mesh->inherited[k]->device == device)
            return mesh->inherited[k];
    return NULL;
}

/* The AVX2 walk needs the host's kind of tree. */
static bool wants_wide(const ist_mesh *mesh, const ist_device *device, bool may_be_wide) {
    return may_be_wide && mesh->builder != IST_TREE_BUILDER_RADIX && isti_uses_avx2(device);
}

static const isti_placement *find(ist_mesh *mesh, ist_device *device, bool may_be_wide) {
    bool is_wide = wants_wide(mesh, device, may_be_wide);
    isti_mutex_lock(&mesh->lock);
    const isti_placement *found = mesh->placements;
    while (found && !(found->device == device && (found->is_wide ? may_be_wide : !is_wide)))
        found = found->next;
    isti_mutex_unlock(&mesh->lock);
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
    ist_status status = isti_placement_fill(mesh, find_inherited(mesh, device), options, progress, placement);
    if (status != IST_OK) {
        release_placement(placement);
        return status;
    }
    isti_mutex_lock(&mesh->lock);
    placement->next = mesh->placements;
    isti_before_publishing();
    *out = mesh->placements = placement;
    isti_mutex_unlock(&mesh->lock);
    return IST_OK;
}

/* Takes the mesh's `making`, unless the wait for another thread's work is cancelled. */
static ist_status await_turn(ist_mesh *mesh, isti_progress *progress) {
    if (!isti_progress_is_watched(progress)) {
        isti_mutex_lock(&mesh->making);
        return IST_OK;
    }
    for (;;) {
        struct timespec deadline = isti_progress_deadline();
        if (isti_mutex_lock_until(&mesh->making, &deadline))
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
    isti_mutex_unlock(&mesh->making);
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
    isti_mutex_lock(&mesh->lock);
    ist_vector **solids = &((isti_placement *)placement)->solids;
    if (!*solids)
        status =
            isti_mesh_upload(placement->device, IST_TYPED(uint32_t, solid_of), mesh->surface_count, solids);
    if (status == IST_OK)
        *out = ist_vector_data(*solids);
    isti_mutex_unlock(&mesh->lock);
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
    isti_mutex_lock(&source->lock);
    mesh->home = source->home;
    ist_status status = takes_trees ? inherit_trees(source, mesh) : IST_OK;
    isti_mutex_unlock(&source->lock);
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

/* Programs stay loaded, so a GPU that has taken them once is not asked again. */
ist_status isti_default_device(ist_device **out) {
    static _Atomic(ist_device *) proven;
    IST_TRY(ist_device_get(NULL, out));
    if (isti_preset_device() || *out == ist_device_cpu() || *out == proven)
        return IST_OK;
    isti_passes passes = {0};
    ist_status status = isti_passes_load(*out, &passes);
    isti_passes_release(&passes);
    if (status == IST_OK)
        proven = *out;
    else if (status == IST_UNAVAILABLE)
        *out = ist_device_cpu();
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
    isti_mutex_lock(&mesh->lock);
    mesh->home = home;
    isti_mutex_unlock(&mesh->lock);
    return IST_OK;
}

ist_device *isti_mesh_home(ist_mesh *mesh) {
    isti_mutex_lock(&mesh->lock);
    ist_device *device = mesh->home.device;
    isti_mutex_unlock(&mesh->lock);
    return device ? device : mesh->holder;
}

ist_status ist_mesh_location(ist_mesh *mesh, ist_location *out) {
    ISTI_REQUIRE(mesh);
    ISTI_REQUIRE(out);
    isti_mutex_lock(&mesh->lock);
    *out = mesh->home;
    isti_mutex_unlock(&mesh->lock);
    const char *unpreferred = mesh->holder ? ist_device_name(mesh->holder) : NULL;
    return out->device ? IST_OK : ist_device_choose(unpreferred, isti_float_pass(), out);
}
