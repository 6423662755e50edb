/* The header of a PLY file: which elements follow, and what each of their properties means to a mesh. */
#ifndef ISTI_GEOMETRY_FORMATS_PLY_HEADER_H
#define ISTI_GEOMETRY_FORMATS_PLY_HEADER_H

#include "formats/builder.h"

typedef enum isti_ply_role {
    ISTI_PLY_X, /* the first three are axes */
    ISTI_PLY_Y,
    ISTI_PLY_Z,
    ISTI_PLY_CORNERS,
    ISTI_PLY_IGNORED
} isti_ply_role;

typedef struct isti_ply_property {
    ist_scalar type;
    ist_scalar count_type; /* 0 unless it is a list */
    isti_ply_role role;
} isti_ply_property;

typedef enum isti_ply_kind {
    ISTI_PLY_OTHER,
    ISTI_PLY_VERTEX,
    ISTI_PLY_FACE,
    ISTI_PLY_STRIPS
} isti_ply_kind;

typedef struct isti_ply_element {
    isti_ply_kind kind;
    char description[ISTI_QUOTED_BYTES + 16]; /* for messages: "'vertex' elements" */
    uint64_t count;
    uint64_t first_property, property_count;
    unsigned roles; /* a bit for each that its properties have */
} isti_ply_element;

typedef struct isti_ply_header {
    bool is_binary, is_big_endian;
    uint64_t vertex_count;
    isti_list elements, properties;
} isti_ply_header;

/* Fills a zeroed header, and leaves the input at the data. Release the header even after a failure. */
ist_status isti_ply_header_read(isti_input *input, isti_ply_header *header);
void isti_ply_header_release(isti_ply_header *header);

#endif
