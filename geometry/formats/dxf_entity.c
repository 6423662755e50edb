#include "formats/dxf_entity.h"

#include "base/checked.h"
#include "formats/builder.h"

#include <stdlib.h>

enum {
    BLOCK_NAME = 2,
    LAYER = 8,
    X = 10,
    Y = 20,
    Z = 30,
    ELEVATION = 38,
    THICKNESS = 39,
    SCALES = 41,
    SPACINGS = 44,
    DEGREES = 50,
    IS_ON_PAPER = 67,
    FLAGS = 70,
    NUMBERS = 71,
    FACE_LIST_ITEM = 90,
    SMOOTHING = 91,
    VERTEX_COUNT = 92,
    FACE_LIST_LENGTH = 93,
    NORMAL_X = 210,
    NORMAL_Y = 220,
    NORMAL_Z = 230
};

static isti_dxf_kind kind_of(isti_span type) {
    static const struct {
        const char *type;
        isti_dxf_kind kind;
    } kinds[] = {
        {"3dface", ISTI_DXF_3DFACE},       {"vertex", ISTI_DXF_VERTEX},  {"polyline", ISTI_DXF_POLYLINE},
        {"mesh", ISTI_DXF_MESH},           {"solid", ISTI_DXF_SOLID},    {"trace", ISTI_DXF_SOLID},
        {"insert", ISTI_DXF_INSERT},       {"minsert", ISTI_DXF_INSERT}, {"block", ISTI_DXF_BLOCK},
        {"endblk", ISTI_DXF_END_OF_BLOCK}, {"line", ISTI_DXF_CURVE},     {"lwpolyline", ISTI_DXF_CURVE},
        {"arc", ISTI_DXF_CURVE},           {"circle", ISTI_DXF_CURVE}};
    static const char *const without_surface[] = {"seqend",
                                                  "point",
                                                  "text",
                                                  "mtext",
                                                  "attrib",
                                                  "attdef",
                                                  "3dline",
                                                  "spline",
                                                  "ellipse",
                                                  "helix",
                                                  "ray",
                                                  "xline",
                                                  "mline",
                                                  "hatch",
                                                  "mpolygon",
                                                  "wipeout",
                                                  "dimension",
                                                  "arc_dimension",
                                                  "large_radial_dimension",
                                                  "leader",
                                                  "mleader",
                                                  "multileader",
                                                  "tolerance",
                                                  "shape",
                                                  "rtext",
                                                  "arcalignedtext",
                                                  "acad_table",
                                                  "image",
                                                  "oleframe",
                                                  "ole2frame",
                                                  "pdfunderlay",
                                                  "pdfreference",
                                                  "dwfunderlay",
                                                  "dgnunderlay",
                                                  "viewport",
                                                  "light",
                                                  "sun",
                                                  "camera",
                                                  "sectionobject",
                                                  "positionmarker",
                                                  "geopositionmarker",
                                                  "geomapimage",
                                                  "acdbpointcloud",
                                                  "acdbpointcloudex"};
    for (size_t k = 0; k < ISTI_LENGTH(kinds); k++)
        if (isti_word_is(type, kinds[k].type))
            return kinds[k].kind;
    for (size_t k = 0; k < ISTI_LENGTH(without_surface); k++)
        if (isti_word_is(type, without_surface[k]))
            return ISTI_DXF_NO_SURFACE;
    return ISTI_DXF_UNREADABLE;
}

/* Symbols */

static ist_status look_up(isti_dxf_groups *groups, isti_dxf_symbols *symbols) {
    IST_TRY(isti_dxf_name(groups, &symbols->spelling));
    isti_text_cut(&symbols->key, 0);
    isti_text_add(&symbols->key, symbols->spelling.bytes, symbols->spelling.length);
    IST_TRY(isti_text_check(&symbols->key, "a name"));
    for (size_t i = 0; i < symbols->key.length; i++)
        symbols->key.bytes[i] = isti_lower(symbols->key.bytes[i]);
    IST_TRY(isti_number_name(&symbols->keys, symbols->key.bytes, &symbols->latest_number));
    if (symbols->latest_number == isti_name_count(&symbols->spellings))
        IST_TRY(isti_names_add(&symbols->spellings, symbols->latest_number, symbols->spelling.bytes));
    isti_text_cut(&symbols->latest, 0);
    isti_text_add(&symbols->latest, groups->text.text, groups->text.length);
    return isti_text_check(&symbols->latest, "a name");
}

static ist_status read_symbol(isti_dxf_groups *groups, isti_dxf_symbols *symbols, uint32_t *number) {
    isti_span latest = {symbols->latest.bytes, symbols->latest.length};
    if (!latest.text || !isti_span_equals(latest, groups->text))
        IST_TRY(look_up(groups, symbols));
    *number = symbols->latest_number;
    return IST_OK;
}

static void release_symbols(isti_dxf_symbols *symbols) {
    isti_names_destroy(&symbols->spellings);
    isti_names_destroy(&symbols->keys);
    isti_text_release(&symbols->spelling);
    isti_text_release(&symbols->key);
    isti_text_release(&symbols->latest);
}

void isti_dxf_entities_release(isti_dxf_entities *entities) {
    isti_dxf_groups_release(&entities->groups);
    release_symbols(&entities->layers);
    release_symbols(&entities->blocks);
    free(entities->vertices.items);
    free(entities->face_list.items);
}

/* Groups */

static bool is_among(int code, int first, size_t count) {
    return code >= first && code < first + (int)count;
}

static double *real_of(isti_dxf_entity *entity, int code) {
    const int step = Y - X; /* from one axis to the next */
    if (code >= X && code < Z + step && code % step < (int)ISTI_LENGTH(entity->points)) {
        int point = code % step, axis = (code - X) / step;
        entity->axes[point] |= (unsigned char)(1 << axis);
        return &entity->points[point][axis];
    }
    if (code == NORMAL_X || code == NORMAL_Y || code == NORMAL_Z)
        return &entity->normal[(code - NORMAL_X) / step];
    if (code == ELEVATION)
        return &entity->elevation;
    if (entity->kind != ISTI_DXF_INSERT)
        return NULL;
    if (is_among(code, SCALES, ISTI_LENGTH(entity->scales)))
        return &entity->scales[code - SCALES];
    if (is_among(code, SPACINGS, ISTI_LENGTH(entity->spacings)))
        return &entity->spacings[code - SPACINGS];
    return code == DEGREES ? &entity->degrees : NULL;
}

static ist_status read_plain_group(isti_dxf_entities *entities, isti_dxf_entity *entity) {
    isti_dxf_groups *groups = &entities->groups;
    double *real = real_of(entity, groups->code);
    if (real)
        return isti_dxf_real(groups, real);
    if (groups->code == FLAGS)
        return isti_dxf_integer(groups, &entity->flags);
    if (is_among(groups->code, NUMBERS, ISTI_LENGTH(entity->numbers)))
        return isti_dxf_integer(groups, &entity->numbers[groups->code - NUMBERS]);
    if (groups->code != BLOCK_NAME || (entity->kind != ISTI_DXF_BLOCK && entity->kind != ISTI_DXF_INSERT))
        return IST_OK;
    entity->has_block = true;
    return read_symbol(groups, &entities->blocks, &entity->block);
}

typedef enum mesh_stage {
    IN_VERTICES,
    IN_FACES,
    PAST_FACES /* edges, creases and overrides use the same codes again */
} mesh_stage;

static ist_status read_mesh_group(isti_dxf_entities *entities, isti_dxf_entity *entity, mesh_stage *stage) {
    const isti_dxf_groups *groups = &entities->groups;
    if (*stage == IN_FACES && groups->code == FACE_LIST_ITEM) {
        int32_t item = 0;
        IST_TRY(isti_dxf_integer(groups, &item));
        return isti_list_add(&entities->face_list, &item, sizeof item);
    }
    if (*stage != IN_VERTICES) {
        *stage = PAST_FACES;
        return IST_OK;
    }
    if (groups->code == X)
        IST_TRY(isti_list_add(&entities->vertices, (double[3]){0}, sizeof(double[3])));
    switch (groups->code) {
    case X:
    case Y:
    case Z:
        if (entities->vertices.count == 0)
            return isti_input_fail(groups->input, "a vertex of the MESH has no x");
        double *latest = (double *)entities->vertices.items + 3 * (entities->vertices.count - 1);
        return isti_dxf_real(groups, &latest[(groups->code - X) / (Y - X)]);
    case SMOOTHING:
        return isti_dxf_integer(groups, &entity->smoothing);
    case VERTEX_COUNT:
        return isti_dxf_integer(groups, &entity->vertex_count);
    case FACE_LIST_LENGTH:
        *stage = IN_FACES;
        return isti_dxf_integer(groups, &entity->face_list_length);
    default:
        return IST_OK;
    }
}

/* Numbers that do not matter are not parsed, so that a flaw in them stops nothing. */
static ist_status read_group(isti_dxf_entities *entities, isti_dxf_entity *entity, mesh_stage *stage) {
    isti_dxf_groups *groups = &entities->groups;
    if (entity->kind == ISTI_DXF_NO_SURFACE)
        return IST_OK;
    if (groups->code == IS_ON_PAPER) {
        int32_t space = 0;
        IST_TRY(isti_dxf_integer(groups, &space));
        entity->is_on_paper = space == 1;
        return IST_OK;
    }
    if (entity->kind == ISTI_DXF_UNREADABLE)
        return IST_OK;
    if (groups->code == THICKNESS)
        return isti_dxf_real(groups, &entity->thickness);
    if (entity->kind == ISTI_DXF_CURVE)
        return IST_OK;
    if (groups->code == LAYER)
        return read_symbol(groups, &entities->layers, &entity->layer);
    return entity->kind == ISTI_DXF_MESH ? read_mesh_group(entities, entity, stage)
                                         : read_plain_group(entities, entity);
}

ist_status isti_dxf_read_entity(isti_dxf_entities *entities, isti_dxf_entity *entity) {
    isti_dxf_groups *groups = &entities->groups;
    *entity = (isti_dxf_entity){.kind = kind_of(groups->text),
                                .line = groups->input->line,
                                .byte = groups->input->byte,
                                .layer = ISTI_DXF_NO_LAYER,
                                .scales = {1, 1, 1},
                                .normal = {0, 0, 1}};
    memcpy(entity->type, groups->text.text, isti_min(groups->text.length, ISTI_QUOTED_BYTES));
    entities->vertices.count = entities->face_list.count = 0;
    for (mesh_stage stage = IN_VERTICES;;) {
        IST_TRY(isti_dxf_next(groups));
        if (groups->code == ISTI_DXF_NO_GROUP)
            return isti_input_fail(groups->input, "the file is cut off in a %s", entity->type);
        if (groups->code == 0)
            return IST_OK;
        IST_TRY(read_group(entities, entity, &stage));
    }
}
