/* The blocks of a DXF file, and the copies of them that INSERTs place. A flaw in a block matters only if the
 * block is placed. */
#ifndef ISTI_GEOMETRY_FORMATS_DXF_BLOCKS_H
#define ISTI_GEOMETRY_FORMATS_DXF_BLOCKS_H

#include "formats/builder.h"
#include "formats/dxf_entity.h"

#define ISTI_DXF_MAX_NESTING 64

/* The most vertices, triangles and copies of blocks, together, that a file's INSERTs may make. A few lines
 * can ask for more than any memory holds. The fuzzer's build lowers it. */
#ifndef ISTI_DXF_MAX_PLACED
#define ISTI_DXF_MAX_PLACED 100000000
#endif

typedef struct isti_dxf_blocks {
    isti_mesh_builder store; /* takes the faces of the block being defined */
    bool is_defining;

    /* The rest is private. */
    const isti_dxf_entities *entities;
    isti_list blocks, pieces, inserts;
    isti_text flaws;
    uint32_t current;
    double placed;
    bool has_placed;
} isti_dxf_blocks;

void isti_dxf_blocks_init(isti_dxf_blocks *blocks, const isti_dxf_entities *entities);
void isti_dxf_blocks_release(isti_dxf_blocks *blocks);

/* `entity` is a BLOCK. It ends the one before, if that lacks its ENDBLK. */
ist_status isti_dxf_block_begin(isti_dxf_blocks *blocks, const isti_dxf_entity *entity);
ist_status isti_dxf_block_end(isti_dxf_blocks *blocks);

/* Names the layer of the faces that follow: in the block being defined if there is one, and else in `mesh`.
 */
ist_status isti_dxf_set_layer(isti_dxf_blocks *blocks, uint32_t layer, isti_mesh_builder *mesh);

/* Adds an INSERT to the block being defined if there is one, and else places its copies in `mesh`. */
ist_status isti_dxf_insert(isti_dxf_blocks *blocks, const isti_dxf_entity *entity, isti_mesh_builder *mesh);

/* Takes a failure of an entity. In a block it is kept, with its message, until the block is placed. */
ist_status isti_dxf_defer(isti_dxf_blocks *blocks, ist_status status);

#endif
