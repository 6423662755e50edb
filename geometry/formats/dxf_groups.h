/* The groups of a DXF file, text or binary: each is a code, and a value whose type the code decides. */
#ifndef ISTI_GEOMETRY_FORMATS_DXF_GROUPS_H
#define ISTI_GEOMETRY_FORMATS_DXF_GROUPS_H

#include "base/text.h"
#include "io/input.h"

#include <iconv.h>

#define ISTI_DXF_NO_GROUP (-1) /* the code at the end of the file */
#define ISTI_DXF_MAX_NAME_BYTES 2048

/* Starts as all zeros but for the input. */
typedef struct isti_dxf_groups {
    isti_input *input;
    int code;       /* of the latest group */
    isti_span text; /* its value, unless that is a number in a binary file; it lasts until the next */

    /* The rest is private. */
    double number;
    size_t code_bytes; /* 0 in a text file */
    bool has_code_page;
    iconv_t code_page;
    isti_text room;
} isti_dxf_groups;

/* Whether a file that begins so is a DXF, or a DWG, which gets a message of its own. */
bool isti_dxf_recognize(isti_span start);

ist_status isti_dxf_groups_begin(isti_dxf_groups *groups);
void isti_dxf_groups_release(isti_dxf_groups *groups);

/* Reads the next group that is no comment. */
ist_status isti_dxf_next(isti_dxf_groups *groups);

/* Each gives the latest value, whose code must be one for a number. */
ist_status isti_dxf_real(const isti_dxf_groups *groups, double *out);
ist_status isti_dxf_integer(const isti_dxf_groups *groups, int32_t *out);

/* Takes the latest value, such as ANSI_1251, as the encoding of names that are not UTF-8. Where the C library
 * lacks it, they are read as Windows-1252. */
void isti_dxf_set_code_page(isti_dxf_groups *groups);

/* Replaces `name` with the latest value in UTF-8, its \U+XXXX escapes resolved. */
ist_status isti_dxf_name(isti_dxf_groups *groups, isti_text *name);

#endif
