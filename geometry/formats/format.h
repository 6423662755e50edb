/* What a mesh format provides. To add one, write its file and list it in load.c. */
#ifndef ISTI_GEOMETRY_FORMATS_FORMAT_H
#define ISTI_GEOMETRY_FORMATS_FORMAT_H

#include "formats/builder.h"

typedef struct isti_mesh_format {
    const char *extension;
    /* Whether a file that begins with `start` is plainly of this format. */
    bool (*recognize)(isti_span start);
    /* It may be given a file that it did not recognize, and then says what is wrong with it. */
    ist_status (*read)(isti_input *input, isti_mesh_builder *builder);
} isti_mesh_format;

extern const isti_mesh_format isti_dxf_format, isti_obj_format, isti_off_format, isti_ply_format,
    isti_stl_format, isti_tsurf_format;

/* The most that `recognize` is shown. */
#define ISTI_START_BYTES 4096

/* A binary STL may begin with anything, and only its size gives it away. */
bool isti_is_binary_stl(isti_span start, uint64_t size);

/* Refuses anything but a little padding after the data that a header counted. */
ist_status isti_check_end(isti_input *input, bool is_binary);

#endif
