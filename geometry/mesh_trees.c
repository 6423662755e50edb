#include "mesh_trees.h"

#include "base/checked.h"

#include <isthmus/profiler.h>

#include <stdlib.h>

static ist_status build_first_tree(ist_mesh *mesh, uint32_t threads, isti_progress *progress) {
    isti_first_tree *first = isti_new(1, sizeof *first, "a mesh's tree");
    ist_status status = first ? isti_tree_build(mesh, threads, progress, &first->tree) : IST_OUT_OF_MEMORY;
    if (status != IST_OK) {
        free(first);
        return status;
    }
    isti_mutex_lock(&mesh->lock);
    mesh->first_tree = first;
    isti_mutex_unlock(&mesh->lock);
    mesh->tree = first->tree;
    return IST_OK;
}

ist_status isti_mesh_make_host_tree(ist_mesh *mesh, uint32_t threads, isti_progress *progress) {
    if (mesh->tree)
        return IST_OK;
    IST_TRY(ist_mesh_fetch(mesh));
    const isti_first_tree *first = mesh->first_tree;
    ist_profiler_push("%s a tree of %u triangles", first ? "refit" : "build", mesh->triangle_count);
    ist_status status = first ? isti_tree_refit(first->tree, mesh, threads, progress, &mesh->tree)
                              : build_first_tree(mesh, threads, progress);
    ist_profiler_pop();
    return status;
}

void isti_mesh_release_host_tree(ist_mesh *mesh) {
    isti_first_tree *first = mesh->first_tree;
    if (!first)
        return;
    if (isti_host_tree_is_refitted(mesh))
        isti_tree_release(mesh->tree);
    if (atomic_fetch_sub(&first->extra_owners, 1) > 0)
        return;
    isti_tree_release(first->tree);
    free(first);
}

/* What was brought to a device for one build. */
typedef struct passing_copies {
    ist_vector *vertices, *corners, *surface_of;
} passing_copies;

static ist_status find_vertices(const ist_mesh *mesh, ist_device *device, passing_copies *passing,
                                isti_mesh_arrays *arrays) {
    if (device == mesh->holder) {
        arrays->vertices = ist_vector_data(mesh->held_vertices);
        arrays->has_double_vertices = ist_vector_type(mesh->held_vertices)->scalar == IST_FLOAT64;
        return IST_OK;
    }
    IST_TRY(ist_mesh_fetch(mesh));
    arrays->vertices = mesh->vertices;
    arrays->has_double_vertices = true;
    if (device == ist_device_cpu())
        return IST_OK;
    IST_TRY(isti_mesh_upload(device, IST_TYPE(double), mesh->vertices, 3 * mesh->vertex_count,
                             &passing->vertices));
    arrays->vertices = ist_vector_data(passing->vertices);
    return IST_OK;
}

static ist_status find_arrays(const ist_mesh *mesh, ist_device *device, bool keeps_faces,
                              passing_copies *passing, isti_mesh_arrays *arrays) {
    isti_faces *faces = mesh->faces;
    uint32_t *corners = NULL, *surface_of = NULL;
    IST_TRY(
        isti_faces_find(faces, &faces->corners, device, keeps_faces ? NULL : &passing->corners, &corners));
    IST_TRY(isti_faces_find(faces, &faces->surface_of, device, keeps_faces ? NULL : &passing->surface_of,
                            &surface_of));
    *arrays = (isti_mesh_arrays){.triangles = corners, surface_of, mesh->triangle_count};
    return find_vertices(mesh, device, passing, arrays);
}

/* A device keeps the faces if it holds the mesh, or refits it, since one refit foretells more. */
ist_status isti_mesh_make_device_tree(const ist_mesh *mesh, ist_device *device,
                                      const isti_mesh_header *source, isti_device_tree *out) {
    passing_copies passing = {0};
    isti_mesh_arrays arrays;
    ist_stream *stream = ist_stream_default(device);
    ist_profiler_push("%s a tree of %u triangles on %s", source ? "refit" : "build", mesh->triangle_count,
                      ist_device_name(device));
    ist_status status = find_arrays(mesh, device, source || device == mesh->holder, &passing, &arrays);
    if (status == IST_OK)
        status =
            source ? isti_radix_refit(&arrays, source, stream, out) : isti_radix_build(&arrays, stream, out);
    ist_profiler_pop();
    ist_vector_release(passing.vertices);
    ist_vector_release(passing.corners);
    ist_vector_release(passing.surface_of);
    return status;
}
