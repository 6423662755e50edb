#include "formats/join.h"

#include "base/checked.h"
#include "io/utf8.h"
#include "mesh.h"

#include <stdlib.h>

/* How much of its file's path a surface's name shows. */
typedef enum detail {
    BARE,
    WITH_FILE_NAME,
    WITH_PATH
} detail;

typedef struct surface {
    size_t file;
    const char *name; /* null if it is named after its file */
    detail detail;
    uint32_t spelling; /* its number among the names tried last */
} surface;

typedef struct joiner {
    isti_mesh_builder *files;
    const char *const *paths;
    size_t file_count;
    isti_list surfaces;
    isti_names spellings;
    isti_text spelling, room;
} joiner;

/* Exporters give every file's only surface the same name, such as "ascii" or "default". */
static ist_status list_surfaces(joiner *join) {
    for (size_t file = 0; file < join->file_count; file++) {
        const isti_names *names = &join->files[file].surfaces;
        for (uint32_t k = 0; k < isti_name_count(names); k++) {
            surface next = {file};
            if (join->file_count == 1 || isti_name_count(names) > 1)
                next.name = isti_names_at(names, k);
            IST_TRY(isti_list_add(&join->surfaces, &next, sizeof next));
        }
    }
    return join->surfaces.count ? IST_OK : isti_list_add(&join->surfaces, &(surface){0}, sizeof(surface));
}

static ist_status spell(joiner *join, const surface *one) {
    const char *path = join->paths[one->file];
    isti_span file = one->detail == WITH_PATH
                         ? (isti_span){path, strlen(path)}
                         : isti_base_name(path, one->detail == WITH_FILE_NAME && !one->name);
    IST_TRY(isti_make_utf8(&file, &join->room));
    isti_text_cut(&join->spelling, 0);
    if (!one->name || one->detail != BARE)
        isti_text_add(&join->spelling, file.text, file.length);
    if (one->name && one->detail != BARE)
        isti_text_add(&join->spelling, ":", 1);
    if (one->name)
        isti_text_add(&join->spelling, one->name, strlen(one->name));
    return isti_text_check(&join->spelling, "a surface's name");
}

/* With `must_differ`, a name that is taken gets its file's number, from 1. */
static ist_status spell_all(joiner *join, bool must_differ) {
    surface *surfaces = join->surfaces.items;
    isti_names_destroy(&join->spellings);
    for (uint32_t k = 0; k < join->surfaces.count; k++) {
        IST_TRY(spell(join, &surfaces[k]));
        for (;;) {
            IST_TRY(isti_number_name(&join->spellings, join->spelling.bytes, &surfaces[k].spelling));
            if (!must_differ || surfaces[k].spelling == k)
                break;
            isti_text_print(&join->spelling, " (%zu)", surfaces[k].file + 1);
            IST_TRY(isti_text_check(&join->spelling, "a surface's name"));
        }
    }
    return IST_OK;
}

static ist_status add_detail_to_clashes(joiner *join) {
    surface *surfaces = join->surfaces.items;
    uint32_t *uses = isti_new(isti_name_count(&join->spellings), sizeof *uses, "a mesh's surfaces");
    if (!uses)
        return IST_OUT_OF_MEMORY;
    for (uint64_t k = 0; k < join->surfaces.count; k++)
        uses[surfaces[k].spelling]++;
    for (uint64_t k = 0; k < join->surfaces.count; k++)
        if (uses[surfaces[k].spelling] > 1)
            surfaces[k].detail++;
    free(uses);
    return IST_OK;
}

/* Afterwards the spellings are the surfaces' names, in order. */
static ist_status name_surfaces(joiner *join) {
    IST_TRY(list_surfaces(join));
    for (int round = BARE; isti_name_count(&join->spellings) < join->surfaces.count; round++) {
        if (round > BARE)
            IST_TRY(add_detail_to_clashes(join));
        IST_TRY(spell_all(join, round == WITH_PATH));
    }
    return IST_OK;
}

static ist_status expand_runs(const joiner *join, isti_list *surface_of) {
    uint32_t first_surface = 0;
    for (const isti_mesh_builder *file = join->files; file < join->files + join->file_count; file++) {
        const isti_surface_run *runs = file->runs.items;
        uint32_t *surfaces = isti_list_extend(surface_of, file->triangles.count, sizeof *surfaces);
        if (!surfaces)
            return IST_OUT_OF_MEMORY;
        for (uint64_t i = 0, run = 0; i < file->triangles.count; i++) {
            run += run + 1 < file->runs.count && runs[run + 1].first_triangle == i;
            surfaces[i] = first_surface + runs[run].surface;
        }
        first_surface += isti_name_count(&file->surfaces);
    }
    return IST_OK;
}

static ist_status move_to_end(isti_mesh_builder *whole, isti_mesh_builder *part) {
    uint32_t first_vertex = (uint32_t)whole->vertices.count;
    double *coordinates = isti_list_extend(&whole->vertices, part->vertices.count, sizeof(double[3]));
    uint32_t *corners = isti_list_extend(&whole->triangles, part->triangles.count, sizeof(uint32_t[3]));
    if (!coordinates || !corners)
        return IST_OUT_OF_MEMORY;
    if (part->vertices.count > 0)
        memcpy(coordinates, part->vertices.items, part->vertices.count * sizeof(double[3]));
    for (uint64_t i = 0; i < 3 * part->triangles.count; i++)
        corners[i] = first_vertex + ((const uint32_t *)part->triangles.items)[i];
    isti_builder_release(part);
    return IST_OK;
}

/* The mesh takes the arrays themselves, since a copy would double the memory of a load. */
static ist_status fill_mesh(joiner *join, ist_mesh *mesh) {
    isti_mesh_builder *whole = join->files;
    isti_list surface_of = {0};
    ist_status status = mesh->surface_count > 1 ? expand_runs(join, &surface_of) : IST_OK;
    for (size_t file = 0; file < join->file_count; file++)
        mesh->negated_vertices += join->files[file].negated_vertices;
    for (size_t file = 1; file < join->file_count && status == IST_OK; file++)
        status = move_to_end(whole, &join->files[file]);
    if (status != IST_OK) {
        free(surface_of.items);
        return status;
    }
    const uint64_t vertex_count = whole->vertices.count, triangle_count = whole->triangles.count;
    isti_mesh_adopt(mesh, isti_list_detach(&whole->vertices, sizeof *mesh->vertices), vertex_count,
                    isti_list_detach(&whole->triangles, sizeof *mesh->triangles), (uint32_t)triangle_count,
                    surface_of.items ? isti_list_detach(&surface_of, sizeof *mesh->surface_of) : NULL);
    return IST_OK;
}

ist_status isti_join_files(isti_mesh_builder *files, const char *const *paths, size_t count, ist_mesh **out) {
    joiner join = {files, paths, count};
    ist_mesh *mesh = NULL;
    ist_status status = name_surfaces(&join);
    ist_surfaces names = {(const char *const *)join.spellings.by_number, isti_name_count(&join.spellings)};
    if (status == IST_OK)
        status = ist_mesh_create((ist_triples){0}, (ist_triples){0}, &(ist_mesh_options){.surfaces = &names},
                                 &mesh);
    if (mesh)
        status = fill_mesh(&join, mesh);
    if (status == IST_OK)
        *out = mesh;
    else
        ist_mesh_release(mesh);
    free(join.surfaces.items);
    isti_names_destroy(&join.spellings);
    isti_text_release(&join.spelling);
    isti_text_release(&join.room);
    return status;
}
