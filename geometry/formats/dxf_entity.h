/* What the groups of one DXF entity say. */
#ifndef ISTI_GEOMETRY_FORMATS_DXF_ENTITY_H
#define ISTI_GEOMETRY_FORMATS_DXF_ENTITY_H

#include "base/names.h"
#include "formats/dxf_groups.h"
#include "formats/list.h"

typedef enum isti_dxf_kind {
    ISTI_DXF_UNREADABLE, /* it may hold a surface: a solid model, or some program's own entity */
    ISTI_DXF_NO_SURFACE,
    ISTI_DXF_CURVE, /* no surface, unless it has a thickness */
    ISTI_DXF_3DFACE,
    ISTI_DXF_SOLID, /* a flat face, despite its name */
    ISTI_DXF_POLYLINE,
    ISTI_DXF_VERTEX,
    ISTI_DXF_MESH,
    ISTI_DXF_INSERT,
    ISTI_DXF_BLOCK,
    ISTI_DXF_END_OF_BLOCK
} isti_dxf_kind;

/* Names of layers or of blocks, numbered from 0 as they first come. Letter case does not count, and the first
 * spelling is kept. All zeros is empty. */
typedef struct isti_dxf_symbols {
    isti_names spellings, keys;
    isti_text spelling, key;
    isti_text latest; /* as the file has it; most entities repeat their neighbour's */
    uint32_t latest_number;
} isti_dxf_symbols;

/* An entity that names no layer has this one. */
#define ISTI_DXF_NO_LAYER UINT32_MAX

/* Absent groups have their defaults. */
typedef struct isti_dxf_entity {
    isti_dxf_kind kind;
    char type[ISTI_QUOTED_BYTES + 1];
    uint64_t line, byte; /* where it begins */
    uint32_t layer, block;
    bool has_block, is_on_paper;
    double points[4][3];   /* groups 10 to 13, 20 to 23 and 30 to 33 */
    unsigned char axes[4]; /* of each point, a bit for each that was given */
    double elevation, thickness, degrees;
    double scales[3], spacings[2], normal[3];
    int32_t flags;      /* group 70 */
    int32_t numbers[4]; /* groups 71 to 74, whose meaning depends on the kind */
    int32_t smoothing, vertex_count, face_list_length; /* of a MESH */
} isti_dxf_entity;

/* Starts as all zeros but for the groups' input. */
typedef struct isti_dxf_entities {
    isti_dxf_groups groups;
    isti_dxf_symbols layers, blocks;
    isti_list vertices, face_list; /* of the latest MESH: three doubles each, and int32_t */
} isti_dxf_entities;

/* The latest group has code 0, and begins an entity. This reads up to the next such group. */
ist_status isti_dxf_read_entity(isti_dxf_entities *entities, isti_dxf_entity *entity);

void isti_dxf_entities_release(isti_dxf_entities *entities);

#endif
