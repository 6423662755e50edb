/* Files that are nothing but rows of three float32 or int32. */
#ifndef ISTI_GEOMETRY_RSI_RAW_INPUT_H
#define ISTI_GEOMETRY_RSI_RAW_INPUT_H

#include <isthmus/mesh.h>

#include "io/input.h"

/* Refuses a file whose size is known and is not that of whole rows. Close the input even after a failure. */
ist_status isti_raw_open(const char *path, isti_input *input);

/* The file's rows, or ISTI_UNKNOWN_SIZE. */
uint64_t isti_raw_count(const isti_input *input);

/* Gives up to `most` rows, and fewer only at the end. They last until the input's next call. */
ist_status isti_raw_read(isti_input *input, ist_scalar type, uint64_t most, ist_triples *rows);

ist_status isti_raw_load_mesh(const char *vertices, const char *triangles, const ist_mesh_options *options,
                              ist_mesh **out);

#endif
