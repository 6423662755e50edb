#include "formats/dxf_blocks.h"

#include "base/checked.h"
#include "formats/dxf_transform.h"

#include <stdlib.h>

enum {
    IS_EXTERNAL = 4 /* a flag of a BLOCK */
};

#define NO_INSERT UINT64_MAX

typedef struct insert {
    uint32_t block;
    uint32_t copies[2]; /* columns and rows */
    double spacings[2], scales[3];
    isti_transform frame; /* the place and the turn of the first copy */
} insert;

/* An INSERT, or else the triangles up to the next piece's. */
typedef struct piece {
    uint32_t first_triangle, layer;
    uint64_t insert;
} piece;

typedef enum block_state {
    UNDEFINED,
    DEFINED,
    BEING_MEASURED,
    MEASURED
} block_state;

typedef struct block {
    block_state state;
    double base[3];
    uint64_t first_vertex, end_vertex, first_triangle, end_triangle, first_piece, end_piece;
    size_t flaw; /* one past the offset of its first message among the flaws, or 0 */
    double cost; /* of a copy, against ISTI_DXF_MAX_PLACED; 0 if it would add no triangle */
    int nesting; /* 1 if it has no INSERT */
} block;

void isti_dxf_blocks_init(isti_dxf_blocks *blocks, const isti_dxf_entities *entities) {
    static const ist_mesh_load_options unnamed = {.surfaces_by = IST_SURFACES_BY_FILE};
    *blocks = (isti_dxf_blocks){.store = {entities->groups.input, &unnamed}, .entities = entities};
}

void isti_dxf_blocks_release(isti_dxf_blocks *blocks) {
    isti_builder_release(&blocks->store);
    free(blocks->blocks.items);
    free(blocks->pieces.items);
    free(blocks->inserts.items);
    isti_text_release(&blocks->flaws);
}

static block *block_at(const isti_dxf_blocks *blocks, uint32_t number) {
    return (block *)blocks->blocks.items + number;
}

static const char *name_of(const isti_dxf_blocks *blocks, uint32_t number) {
    return isti_names_at(&blocks->entities->blocks.spellings, number);
}

/* A block may be named before it is defined. */
static ist_status meet_block(isti_dxf_blocks *blocks, const isti_dxf_entity *entity) {
    if (!entity->has_block)
        return isti_input_fail(blocks->store.input, "the %s has no name", entity->type);
    while (blocks->blocks.count <= entity->block)
        IST_TRY(isti_list_add(&blocks->blocks, &(block){0}, sizeof(block)));
    return IST_OK;
}

/* Defining */

ist_status isti_dxf_defer(isti_dxf_blocks *blocks, ist_status status) {
    if (status != IST_BAD_DATA || !blocks->is_defining)
        return status;
    blocks->store.corners = 0;
    block *current = block_at(blocks, blocks->current);
    if (current->flaw)
        return IST_OK;
    current->flaw = blocks->flaws.length + 1;
    isti_text_add(&blocks->flaws, ist_last_error(), strlen(ist_last_error()) + 1);
    return isti_text_check(&blocks->flaws, "a block");
}

ist_status isti_dxf_block_begin(isti_dxf_blocks *blocks, const isti_dxf_entity *entity) {
    const isti_input *input = blocks->store.input;
    IST_TRY(isti_dxf_block_end(blocks));
    IST_TRY(meet_block(blocks, entity));
    if (blocks->has_placed)
        return isti_input_fail(input, "a BLOCK comes after the drawing's INSERTs");
    block *fresh = block_at(blocks, entity->block), earlier = *fresh;
    *fresh = (block){DEFINED, .first_vertex = blocks->store.vertices.count,
                     .first_triangle = blocks->store.triangles.count, .first_piece = blocks->pieces.count,
                     .flaw = earlier.flaw};
    memcpy(fresh->base, entity->points[0], sizeof fresh->base);
    blocks->current = entity->block;
    blocks->is_defining = true;
    if (entity->flags & IS_EXTERNAL)
        return isti_dxf_defer(blocks,
                              isti_input_fail(input, "the block is another file; bind it to the drawing"));
    if (earlier.end_piece > earlier.first_piece)
        return isti_dxf_defer(blocks, isti_input_fail(input, "the block is defined twice"));
    return IST_OK;
}

ist_status isti_dxf_block_end(isti_dxf_blocks *blocks) {
    if (!blocks->is_defining)
        return IST_OK;
    block *current = block_at(blocks, blocks->current);
    blocks->is_defining = false;
    current->end_vertex = blocks->store.vertices.count;
    current->end_triangle = blocks->store.triangles.count;
    current->end_piece = blocks->pieces.count;
    if (current->flaw) /* its polygons may name vertices that never came */
        blocks->store.polygons.count = 0;
    return isti_builder_finish(&blocks->store);
}

static ist_status add_piece(isti_dxf_blocks *blocks, uint32_t layer, uint64_t insert_number) {
    piece next = {(uint32_t)blocks->store.triangles.count, layer, insert_number};
    if (insert_number == NO_INSERT && blocks->pieces.count > block_at(blocks, blocks->current)->first_piece) {
        const piece *latest = (const piece *)blocks->pieces.items + blocks->pieces.count - 1;
        if (latest->insert == NO_INSERT && latest->layer == layer)
            return IST_OK;
    }
    return isti_list_add(&blocks->pieces, &next, sizeof next);
}

static const char *layer_name(const isti_dxf_blocks *blocks, uint32_t layer) {
    return layer == ISTI_DXF_NO_LAYER ? "" : isti_names_at(&blocks->entities->layers.spellings, layer);
}

ist_status isti_dxf_set_layer(isti_dxf_blocks *blocks, uint32_t layer, isti_mesh_builder *mesh) {
    if (blocks->is_defining)
        return add_piece(blocks, layer, NO_INSERT);
    const char *name = layer_name(blocks, layer);
    return isti_builder_name_surface(mesh, (isti_span){name, strlen(name)});
}

/* Measuring, which finds every reason to refuse an INSERT before any of it is placed */

static ist_status refuse_nesting(const isti_dxf_blocks *blocks) {
    isti_input_fail(blocks->store.input, "blocks are nested past the limit of %d", ISTI_DXF_MAX_NESTING);
    return IST_OVER_LIMIT;
}

static double cost_of(const isti_dxf_blocks *blocks, const insert *one) {
    return block_at(blocks, one->block)->cost * one->copies[0] * one->copies[1];
}

static ist_status measure(const isti_dxf_blocks *blocks, uint32_t number, int depth) {
    const isti_input *input = blocks->store.input;
    block *one = block_at(blocks, number);
    if (one->state == UNDEFINED)
        return isti_input_fail(input, "the block '%s' is not defined", name_of(blocks, number));
    if (one->state == BEING_MEASURED)
        return isti_input_fail(input, "the block '%s' contains itself", name_of(blocks, number));
    if (one->flaw)
        return ist_fail(IST_BAD_DATA, "%s (in the block '%s')", blocks->flaws.bytes + one->flaw - 1,
                        name_of(blocks, number));
    if (depth + (int)isti_max((uint64_t)one->nesting, 1) > ISTI_DXF_MAX_NESTING)
        return refuse_nesting(blocks);
    if (one->state == MEASURED)
        return IST_OK;
    one->state = BEING_MEASURED;
    one->nesting = 1;
    one->cost = (double)(one->end_triangle - one->first_triangle);
    for (uint64_t k = one->first_piece; k < one->end_piece; k++) {
        const piece *part = (const piece *)blocks->pieces.items + k;
        if (part->insert == NO_INSERT)
            continue;
        const insert *inner = (const insert *)blocks->inserts.items + part->insert;
        IST_TRY(measure(blocks, inner->block, depth + 1));
        one->cost += cost_of(blocks, inner);
        if (one->nesting <= block_at(blocks, inner->block)->nesting)
            one->nesting = block_at(blocks, inner->block)->nesting + 1;
    }
    if (one->cost > 0)
        one->cost += (double)(one->end_vertex - one->first_vertex + one->end_piece - one->first_piece);
    one->state = MEASURED;
    return IST_OK;
}

/* Placing */

static ist_status place(isti_dxf_blocks *blocks, const insert *one, uint32_t layer,
                        const isti_transform *outer, isti_mesh_builder *mesh);

/* A mirror would turn a solid inside out, so there the corners are reversed. */
static ist_status copy_triangles(const isti_dxf_blocks *blocks, uint64_t first, uint64_t end, double shift,
                                 bool is_mirrored, isti_mesh_builder *mesh) {
    const uint32_t *corners = blocks->store.triangles.items;
    for (uint64_t i = first; i < end; i++) {
        for (size_t k = 0; k < 3; k++)
            IST_TRY(isti_builder_add_corner(mesh, corners[3 * i + (is_mirrored ? (3 - k) % 3 : k)] + shift,
                                            mesh->vertices.count));
        IST_TRY(isti_builder_end_face(mesh));
    }
    return IST_OK;
}

/* What is on layer 0 in a block takes the layer of the INSERT. */
static ist_status place_copy(isti_dxf_blocks *blocks, const block *source, uint32_t outer_layer,
                             const isti_transform *transform, isti_mesh_builder *mesh) {
    double shift = (double)mesh->vertices.count - (double)source->first_vertex;
    for (uint64_t i = source->first_vertex; i < source->end_vertex; i++) {
        double point[3];
        isti_transform_apply(transform, (const double *)blocks->store.vertices.items + 3 * i, point);
        IST_TRY(isti_builder_add_vertex(mesh, point));
    }
    const piece *pieces = blocks->pieces.items;
    for (uint64_t k = source->first_piece; k < source->end_piece; k++) {
        const char *name = layer_name(blocks, pieces[k].layer);
        uint32_t layer = !*name || strcmp(name, "0") == 0 ? outer_layer : pieces[k].layer;
        if (pieces[k].insert != NO_INSERT) {
            IST_TRY(place(blocks, (const insert *)blocks->inserts.items + pieces[k].insert, layer, transform,
                          mesh));
            continue;
        }
        uint64_t end = k + 1 < source->end_piece ? pieces[k + 1].first_triangle : source->end_triangle;
        IST_TRY(isti_dxf_set_layer(blocks, layer, mesh));
        IST_TRY(copy_triangles(blocks, pieces[k].first_triangle, end, shift,
                               isti_transform_mirrors(transform), mesh));
    }
    return IST_OK;
}

/* The rows and columns turn with the block, but are not scaled with it. */
static ist_status place(isti_dxf_blocks *blocks, const insert *one, uint32_t layer,
                        const isti_transform *outer, isti_mesh_builder *mesh) {
    const block *source = block_at(blocks, one->block);
    if (source->cost == 0)
        return IST_OK;
    isti_transform frame = isti_transform_compose(*outer, one->frame);
    isti_transform scaled =
        isti_transform_compose(isti_transform_scale(one->scales),
                               isti_transform_shift(-source->base[0], -source->base[1], -source->base[2]));
    for (uint32_t row = 0; row < one->copies[1]; row++)
        for (uint32_t column = 0; column < one->copies[0]; column++) {
            isti_transform step = isti_transform_shift(column * one->spacings[0], row * one->spacings[1], 0);
            isti_transform transform = isti_transform_compose(frame, isti_transform_compose(step, scaled));
            IST_TRY(place_copy(blocks, source, layer, &transform, mesh));
        }
    return IST_OK;
}

/* Copies with no space between them count as one. */
static insert insert_of(const isti_dxf_entity *entity) {
    const double *at = entity->points[0];
    const int32_t counts[] = {entity->flags, entity->numbers[0]};
    insert one = {entity->block};
    for (int k = 0; k < 2; k++) {
        one.spacings[k] = entity->spacings[k];
        one.copies[k] = counts[k] > 1 && one.spacings[k] != 0 ? (uint32_t)counts[k] : 1;
    }
    memcpy(one.scales, entity->scales, sizeof one.scales);
    one.frame = isti_transform_compose(isti_transform_from_plane(entity->normal),
                                       isti_transform_compose(isti_transform_shift(at[0], at[1], at[2]),
                                                              isti_transform_turn(entity->degrees)));
    return one;
}

ist_status isti_dxf_insert(isti_dxf_blocks *blocks, const isti_dxf_entity *entity, isti_mesh_builder *mesh) {
    IST_TRY(meet_block(blocks, entity));
    insert one = insert_of(entity);
    if (blocks->is_defining) {
        IST_TRY(isti_list_add(&blocks->inserts, &one, sizeof one));
        return add_piece(blocks, entity->layer, blocks->inserts.count - 1);
    }
    blocks->has_placed = true;
    IST_TRY(measure(blocks, one.block, 0));
    blocks->placed += cost_of(blocks, &one);
    if (blocks->placed > ISTI_DXF_MAX_PLACED) {
        isti_input_fail(mesh->input, "the INSERTs pass the limit of %d vertices, triangles and blocks",
                        ISTI_DXF_MAX_PLACED);
        return IST_OVER_LIMIT;
    }
    isti_transform identity = isti_transform_shift(0, 0, 0);
    return place(blocks, &one, entity->layer, &identity, mesh);
}
