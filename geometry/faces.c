#include "faces.h"

#include "base/checked.h"

#include <isthmus/instruments.h>
#include <isthmus/prelude.h>

#include <stdlib.h>
#include <string.h>

static ist_status copy_names(ist_surfaces surfaces, isti_faces *faces) {
    faces->names = isti_new(surfaces.count, sizeof *faces->names, "a mesh's surfaces");
    if (!faces->names)
        return IST_OUT_OF_MEMORY;
    faces->surface_count = surfaces.count;
    for (uint32_t k = 0; k < surfaces.count; k++) {
        if (!surfaces.names[k])
            return ist_fail(IST_INVALID_ARGUMENT, "the name of surface %u is null", k);
        size_t bytes = strlen(surfaces.names[k]) + 1;
        faces->names[k] = isti_new(bytes, 1, "a surface's name");
        if (!faces->names[k])
            return IST_OUT_OF_MEMORY;
        memcpy(faces->names[k], surfaces.names[k], bytes);
    }
    return IST_OK;
}

ist_status isti_faces_create(ist_surfaces surfaces, uint64_t triangle_count, isti_faces **out) {
    isti_faces *faces = isti_new(1, sizeof *faces, "a mesh");
    if (!faces)
        return IST_OUT_OF_MEMORY;
    isti_mutex_init(&faces->lock);
    faces->corners.count = 3 * triangle_count;
    faces->surface_of.count = surfaces.count > 1 ? triangle_count : 0;
    ist_status status = copy_names(surfaces, faces);
    if (status == IST_OK)
        *out = faces;
    else
        isti_faces_release(faces);
    return status;
}

static void release_indices(isti_indices *indices) {
    for (size_t k = 0; k < indices->device_count; k++)
        ist_vector_release(indices->on_devices[k]);
    free(indices->on_devices);
    free(indices->on_host);
}

void isti_faces_release(isti_faces *faces) {
    if (!faces || atomic_fetch_sub(&faces->extra_owners, 1) > 0)
        return;
    release_indices(&faces->corners);
    release_indices(&faces->surface_of);
    for (uint32_t k = 0; k < faces->surface_count; k++)
        free(faces->names[k]);
    free(faces->names);
    isti_mutex_destroy(&faces->lock);
    free(faces);
}

ist_status isti_indices_add_copy(isti_indices *indices, ist_vector *copy) {
    ist_vector **earlier = indices->on_devices;
    ist_vector **copies =
        isti_new(indices->device_count + 1, sizeof(ist_vector *), "the copies of a mesh's triangles");
    if (!copies) {
        ist_vector_release(copy);
        return IST_OUT_OF_MEMORY;
    }
    for (size_t k = 0; k < indices->device_count; k++)
        copies[k] = earlier[k];
    copies[indices->device_count] = copy;
    isti_before_publishing();
    indices->on_devices = copies;
    isti_before_publishing();
    indices->device_count++;
    free(earlier);
    return IST_OK;
}

ist_status isti_mesh_upload(ist_device *device, const ist_type *item, const void *items, size_t count,
                            ist_vector **out) {
    ist_vector *vector = NULL;
    ist_label outer = ist_label_suggest("mesh");
    ist_status status = ist_vector_upload(device, item, items, count, NULL, &vector);
    ist_label_set(outer.text);
    if (status == IST_OK)
        status = ist_stream_wait(ist_stream_default(device));
    if (status == IST_OK)
        *out = vector;
    else
        ist_vector_release(vector);
    return status;
}

static ist_status fetch(isti_indices *indices) {
    if (indices->on_host || indices->count == 0)
        return IST_OK;
    uint32_t *copy = isti_new(indices->count, sizeof *copy, "a mesh's triangles");
    if (!copy)
        return IST_OUT_OF_MEMORY;
    ist_status status =
        ist_vector_read(indices->on_devices[0], 0, indices->count, NULL, IST_TYPED(uint32_t, copy));
    if (status == IST_OK)
        indices->on_host = copy;
    else
        free(copy);
    return status;
}

static ist_status find(isti_indices *indices, ist_device *device, ist_vector **passing, uint32_t **out) {
    for (size_t k = 0; k < indices->device_count; k++)
        if (ist_resource_space(ist_vector_resource(indices->on_devices[k])).device == device) {
            *out = ist_vector_data(indices->on_devices[k]);
            return IST_OK;
        }
    IST_TRY(fetch(indices));
    if (device == ist_device_cpu() || indices->count == 0) {
        *out = indices->on_host;
        return IST_OK;
    }
    ist_vector *copy = NULL;
    IST_TRY(isti_mesh_upload(device, IST_TYPE(uint32_t), indices->on_host, indices->count, &copy));
    *out = ist_vector_data(copy);
    if (!passing)
        return isti_indices_add_copy(indices, copy);
    *passing = copy;
    return IST_OK;
}

ist_status isti_faces_find(isti_faces *faces, isti_indices *indices, ist_device *device, ist_vector **passing,
                           uint32_t **out) {
    isti_mutex_lock(&faces->lock);
    ist_status status = find(indices, device, passing, out);
    isti_mutex_unlock(&faces->lock);
    return status;
}
