/* AutoCAD's DXF: its sections, and the faces of its entities. */
#include "base/checked.h"
#include "formats/dxf_blocks.h"
#include "formats/dxf_transform.h"
#include "formats/format.h"
#include "triples.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    VARIABLE_NAME = 9, /* group codes */
    SECTION_NAME = 2
};

enum {
    CLOSED_IN_ROWS = 1, /* flags of a POLYLINE */
    SMOOTHED = 4,
    LINE_IN_SPACE = 8,
    POLYGON_MESH = 16,
    CLOSED_IN_COLUMNS = 32,
    POLYFACE_MESH = 64
};

enum {
    CONTROL_POINT = 16, /* flags of a VERTEX */
    OF_POLYFACE = 128
};

typedef enum section {
    NO_SECTION,
    OTHER_SECTION,
    ENTITIES /* of the drawing or of its blocks */
} section;

typedef struct dxf_reader {
    isti_input *input;
    isti_mesh_builder *mesh;
    isti_dxf_entities entities;
    isti_dxf_blocks blocks;
    section section;
    bool has_entities; /* that section has begun */
    char first_type[ISTI_QUOTED_BYTES + 1];
    isti_dxf_entity polyline; /* the mesh whose vertices follow, if its kind says so */
    uint64_t first_vertex;    /* of that mesh */
    bool has_negative_index;
    int32_t highest_index; /* its faces may come before its vertices */
} dxf_reader;

static isti_mesh_builder *target_of(dxf_reader *reader) {
    return reader->blocks.is_defining ? &reader->blocks.store : reader->mesh;
}

/* Faces */

/* A triangle has no fourth corner, or repeats a corner: usually its third. */
static ist_status add_corners(isti_mesh_builder *target, double corners[4][3], int count) {
    int repeated = -1;
    for (int k = 1; k < 4 && count == 4; k++)
        if (isti_points_coincide(corners[k], corners[k - 1]) ||
            (k == 3 && isti_points_coincide(corners[k], corners[0])))
            repeated = k;
    for (int k = 0; k < count; k++)
        if (k != repeated)
            IST_TRY(isti_builder_add_corner_at(target, corners[k]));
    return isti_builder_end_face(target);
}

static ist_status check_point(const dxf_reader *reader, const isti_dxf_entity *entity, int point) {
    for (int axis = 0; axis < 2; axis++)
        if (!(entity->axes[point] & 1 << axis))
            return isti_input_fail(reader->input, "the %s has no group %d, the %c of its point %d",
                                   entity->type, 10 * (axis + 1) + point, "xy"[axis], point + 1);
    return IST_OK;
}

/* A SOLID lies in a plane of its own, and its corners zigzag. */
static ist_status add_face(dxf_reader *reader, isti_dxf_entity *entity) {
    int count = entity->axes[3] ? 4 : 3;
    for (int k = 0; k < count; k++) {
        IST_TRY(check_point(reader, entity, k));
        if (!(entity->axes[k] & 1 << 2))
            entity->points[k][2] = entity->elevation;
    }
    IST_TRY(isti_dxf_set_layer(&reader->blocks, entity->layer, reader->mesh));
    if (entity->kind == ISTI_DXF_3DFACE)
        return add_corners(target_of(reader), entity->points, count);
    isti_transform plane = isti_transform_from_plane(entity->normal);
    double corners[4][3];
    for (int k = 0; k < count; k++)
        isti_transform_apply(&plane, entity->points[k], corners[count == 4 && k >= 2 ? 5 - k : k]);
    return add_corners(target_of(reader), corners, count);
}

/* MESH */

static ist_status check_count(const dxf_reader *reader, const char *things, int64_t promised,
                              uint64_t found) {
    if (promised >= 0 && (uint64_t)promised == found)
        return IST_OK;
    return isti_input_fail(reader->input, "the mesh promises %" PRId64 " %s, but has %" PRIu64, promised,
                           things, found);
}

static ist_status add_mesh(dxf_reader *reader, const isti_dxf_entity *entity) {
    const isti_list *vertices = &reader->entities.vertices, *list = &reader->entities.face_list;
    if (entity->smoothing > 0)
        return isti_input_fail(reader->input,
                               "a smoothed MESH is not supported; refine it, or set its smoothness to none");
    IST_TRY(check_count(reader, "vertices", entity->vertex_count, vertices->count));
    IST_TRY(check_count(reader, "numbers for its faces", entity->face_list_length,
                        isti_min(list->count, (uint64_t)entity->face_list_length)));
    IST_TRY(isti_dxf_set_layer(&reader->blocks, entity->layer, reader->mesh));
    isti_mesh_builder *target = target_of(reader);
    double first = (double)target->vertices.count;
    for (uint64_t i = 0; i < vertices->count; i++)
        IST_TRY(isti_builder_add_vertex(target, (const double *)vertices->items + 3 * i));
    const int32_t *items = list->items;
    for (uint64_t at = 0; at < list->count;) {
        int32_t corners = items[at++];
        if (corners < 0 || (uint64_t)corners > list->count - at)
            return isti_input_fail(reader->input, "a face of the MESH has fewer than its %d corners",
                                   corners);
        const int32_t *indices = items + at;
        at += (uint64_t)corners;
        corners -= corners > 3 && indices[corners - 1] == indices[0]; /* some programs close the ring */
        for (int32_t k = 0; k < corners; k++) {
            if (indices[k] < 0 || indices[k] >= entity->vertex_count)
                return isti_builder_refuse_index(target, indices[k], vertices->count);
            IST_TRY(isti_builder_add_corner(target, first + indices[k], target->vertices.count));
        }
        IST_TRY(isti_builder_end_face(target));
    }
    return IST_OK;
}

/* POLYLINE */

static ist_status begin_polyline(dxf_reader *reader, const isti_dxf_entity *entity) {
    reader->polyline = *entity;
    reader->first_vertex = target_of(reader)->vertices.count;
    reader->highest_index = 0;
    reader->has_negative_index = false;
    return isti_dxf_set_layer(&reader->blocks, entity->layer, reader->mesh);
}

/* Indices count from 1. A minus hides an edge, and a zero ends the face, as a repeat does. */
static ist_status add_polyface(dxf_reader *reader, const isti_dxf_entity *record) {
    isti_mesh_builder *target = target_of(reader);
    int32_t indices[4];
    int count = 0;
    for (; count < 4 && record->numbers[count] != 0; count++)
        indices[count] = abs(record->numbers[count]);
    if (count == 4 && (indices[3] == indices[2] || indices[3] == indices[0]))
        count--;
    if (count < 3 && (record->numbers[2] != 0 || record->numbers[3] != 0))
        return isti_input_fail(reader->input, "the face has the vertex index 0, but indices count from 1");
    for (int k = 0; k < count; k++) {
        reader->has_negative_index |= record->numbers[k] < 0;
        reader->highest_index = indices[k] > reader->highest_index ? indices[k] : reader->highest_index;
        IST_TRY(isti_builder_add_corner(target, (double)reader->first_vertex + indices[k] - 1,
                                        IST_MESH_MAX_VERTICES));
    }
    return isti_builder_end_face(target);
}

/* Programs get the flags of a polyface's records wrong, so the indices count for more. */
static bool is_face_record(const isti_dxf_entity *record) {
    return record->numbers[0] != 0 || record->numbers[1] != 0 || record->numbers[2] != 0;
}

/* A smoothed polygon mesh has both its control points and the points that were fitted to them. */
static ist_status add_vertex(dxf_reader *reader, const isti_dxf_entity *record) {
    const isti_dxf_entity *polyline = &reader->polyline;
    if (polyline->kind != ISTI_DXF_POLYLINE)
        return record->flags & OF_POLYFACE && is_face_record(record)
                   ? isti_input_fail(reader->input, "the face belongs to no POLYLINE with the flag 64")
                   : IST_OK;
    if (polyline->is_on_paper)
        return IST_OK;
    if (polyline->flags & POLYFACE_MESH && is_face_record(record))
        return add_polyface(reader, record);
    if (!(polyline->flags & POLYFACE_MESH) && polyline->flags & SMOOTHED && record->flags & CONTROL_POINT)
        return IST_OK;
    IST_TRY(check_point(reader, record, 0));
    return isti_builder_add_vertex(target_of(reader), record->points[0]);
}

static ist_status add_grid(dxf_reader *reader, const isti_dxf_entity *polyline) {
    static const int steps[4][2] = {{0, 0}, {0, 1}, {1, 1}, {1, 0}};
    isti_mesh_builder *target = target_of(reader);
    const int32_t *size = &polyline->numbers[polyline->flags & SMOOTHED ? 2 : 0];
    int64_t rows = size[0], columns = size[1];
    IST_TRY(check_count(reader, "vertices", rows < 0 ? -llabs(rows * columns) : rows * columns,
                        target->vertices.count - reader->first_vertex));
    if (rows < 2 || columns < 2)
        return IST_OK;
    for (int64_t row = 0; row < rows - !(polyline->flags & CLOSED_IN_ROWS); row++)
        for (int64_t column = 0; column < columns - !(polyline->flags & CLOSED_IN_COLUMNS); column++) {
            for (int k = 0; k < 4; k++) {
                int64_t index = (row + steps[k][0]) % rows * columns + (column + steps[k][1]) % columns;
                IST_TRY(isti_builder_add_corner(target, (double)reader->first_vertex + (double)index,
                                                target->vertices.count));
            }
            IST_TRY(isti_builder_end_face(target));
        }
    return IST_OK;
}

/* The format does not require a polyface's own counts to be right. */
static ist_status finish_polyline(dxf_reader *reader, isti_dxf_entity *polyline) {
    polyline->kind = ISTI_DXF_NO_SURFACE;
    if (polyline->is_on_paper)
        return IST_OK;
    if (!(polyline->flags & POLYFACE_MESH))
        return add_grid(reader, polyline);
    uint64_t vertices = target_of(reader)->vertices.count - reader->first_vertex;
    if ((uint64_t)reader->highest_index > vertices)
        return isti_builder_refuse_index(reader->mesh, reader->highest_index, vertices);
    /* Indices that wrapped in 16 bits would pass for hidden edges, at the wrong vertices. */
    if (reader->has_negative_index && vertices > INT16_MAX && reader->highest_index <= -INT16_MIN)
        return isti_input_fail(reader->input,
                               "the polyface mesh has %" PRIu64
                               " vertices, too many for its 16-bit indices; export 3DFACEs",
                               vertices);
    return IST_OK;
}

/* Entities */

static bool is_mesh(const isti_dxf_entity *entity) {
    return entity->kind == ISTI_DXF_POLYLINE && entity->flags & (POLYGON_MESH | POLYFACE_MESH);
}

static bool is_extruded(const isti_dxf_entity *entity) {
    bool is_flat_line = entity->kind == ISTI_DXF_POLYLINE && !(entity->flags & LINE_IN_SPACE);
    return entity->thickness != 0 &&
           (is_flat_line || entity->kind == ISTI_DXF_CURVE || entity->kind == ISTI_DXF_SOLID);
}

static ist_status add_entity(dxf_reader *reader, isti_dxf_entity *entity) {
    if (!reader->first_type[0] && !reader->blocks.is_defining)
        memcpy(reader->first_type, entity->type, sizeof entity->type);
    if (entity->kind == ISTI_DXF_VERTEX)
        return add_vertex(reader, entity);
    if (is_mesh(entity))
        return begin_polyline(reader, entity);
    if (entity->is_on_paper)
        return IST_OK;
    if (entity->kind == ISTI_DXF_UNREADABLE || is_extruded(entity))
        return isti_input_fail(
            reader->input,
            "the entity %s%s is not supported, and may hold a surface; convert it to 3DFACEs "
            "or a mesh, or remove it",
            entity->type, is_extruded(entity) ? " with a thickness" : "");
    switch (entity->kind) {
    case ISTI_DXF_3DFACE:
    case ISTI_DXF_SOLID:
        return add_face(reader, entity);
    case ISTI_DXF_MESH:
        return add_mesh(reader, entity);
    case ISTI_DXF_INSERT:
        return isti_dxf_insert(&reader->blocks, entity, reader->mesh);
    default:
        return IST_OK;
    }
}

/* An entity is known only once the next has begun, but messages should name its own place. */
static ist_status at_entity(dxf_reader *reader, isti_dxf_entity *entity,
                            ist_status (*action)(dxf_reader *, isti_dxf_entity *)) {
    uint64_t line = reader->input->line, byte = reader->input->byte;
    reader->input->line = entity->line;
    reader->input->byte = entity->byte;
    ist_status status = action(reader, entity);
    reader->input->line = line;
    reader->input->byte = byte;
    return isti_dxf_defer(&reader->blocks, status);
}

static ist_status end_polyline(dxf_reader *reader) {
    return reader->polyline.kind == ISTI_DXF_POLYLINE ? at_entity(reader, &reader->polyline, finish_polyline)
                                                      : IST_OK;
}

static ist_status begin_block(dxf_reader *reader, isti_dxf_entity *entity) {
    return isti_dxf_block_begin(&reader->blocks, entity);
}

static ist_status read_entity(dxf_reader *reader) {
    isti_dxf_entity entity;
    IST_TRY(isti_dxf_read_entity(&reader->entities, &entity));
    if (entity.kind != ISTI_DXF_VERTEX)
        IST_TRY(end_polyline(reader));
    if (entity.kind == ISTI_DXF_END_OF_BLOCK)
        return isti_dxf_block_end(&reader->blocks);
    return at_entity(reader, &entity, entity.kind == ISTI_DXF_BLOCK ? begin_block : add_entity);
}

/* Sections */

static ist_status end_section(dxf_reader *reader) {
    reader->section = NO_SECTION;
    IST_TRY(end_polyline(reader));
    return isti_dxf_block_end(&reader->blocks);
}

static ist_status begin_section(dxf_reader *reader) {
    isti_dxf_groups *groups = &reader->entities.groups;
    IST_TRY(end_section(reader));
    IST_TRY(isti_dxf_next(groups));
    if (groups->code != SECTION_NAME)
        return isti_input_fail(reader->input, "the section has no name");
    bool is_entities = isti_word_is(groups->text, "entities");
    reader->has_entities |= is_entities;
    reader->section = is_entities || isti_word_is(groups->text, "blocks") ? ENTITIES : OTHER_SECTION;
    return IST_OK;
}

/* Acts on the latest group, and reads at least one more. Entities in no section count as the drawing's. */
static ist_status read_part(dxf_reader *reader) {
    isti_dxf_groups *groups = &reader->entities.groups;
    if (groups->code == VARIABLE_NAME && isti_word_is(groups->text, "$dwgcodepage")) {
        IST_TRY(isti_dxf_next(groups));
        if (groups->code > 0)
            isti_dxf_set_code_page(groups);
        return IST_OK;
    }
    if (groups->code != 0)
        return isti_dxf_next(groups);
    if (isti_word_is(groups->text, "section"))
        IST_TRY(begin_section(reader));
    else if (isti_word_is(groups->text, "endsec"))
        IST_TRY(end_section(reader));
    else if (reader->section != OTHER_SECTION)
        return read_entity(reader);
    return isti_dxf_next(groups);
}

/* A drawing of contours would else be an empty mesh, which nothing crosses. */
static ist_status check_faces(const dxf_reader *reader) {
    if (reader->mesh->triangles.count > 0)
        return IST_OK;
    if (reader->blocks.store.triangles.count > 0)
        return isti_input_fail(reader->input, "the drawing has faces only in blocks that it does not insert");
    if (reader->first_type[0])
        return isti_input_fail(reader->input, "the drawing has no faces, only entities such as %s",
                               reader->first_type);
    return IST_OK;
}

static ist_status read_drawing(dxf_reader *reader) {
    isti_dxf_groups *groups = &reader->entities.groups;
    IST_TRY(isti_dxf_groups_begin(groups));
    IST_TRY(isti_dxf_next(groups));
    while (groups->code != ISTI_DXF_NO_GROUP && !(groups->code == 0 && isti_word_is(groups->text, "eof")))
        IST_TRY(read_part(reader));
    if (groups->code == ISTI_DXF_NO_GROUP && (!reader->has_entities || reader->section != NO_SECTION))
        return isti_input_fail(reader->input, "the file is cut off before 'EOF'");
    IST_TRY(end_section(reader));
    isti_span rest = {0};
    IST_TRY(isti_input_peek(reader->input, ISTI_START_BYTES, &rest));
    if (isti_dxf_recognize(rest))
        return isti_input_fail(reader->input,
                               "another drawing follows 'EOF'; give each in a file of its own");
    return check_faces(reader);
}

static ist_status read_dxf(isti_input *input, isti_mesh_builder *builder) {
    dxf_reader reader = {input, builder, {{input}}};
    isti_dxf_blocks_init(&reader.blocks, &reader.entities);
    ist_status status = read_drawing(&reader);
    isti_dxf_blocks_release(&reader.blocks);
    isti_dxf_entities_release(&reader.entities);
    return status;
}

const isti_mesh_format isti_dxf_format = {".dxf", isti_dxf_recognize, read_dxf};
