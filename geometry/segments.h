/* Segments in a pipeline. */
#ifndef ISTI_GEOMETRY_SEGMENTS_H
#define ISTI_GEOMETRY_SEGMENTS_H

#include <isthmus/pipeline.h>

/* Rows of six numbers travel whole, which is much faster than picking out their halves. If the two arrays are
 * such halves, this makes one of them and gives the bytes from a start to its end. Otherwise it gives 0. */
static inline size_t isti_join_ends(ist_pipeline_array *starts, ist_pipeline_array *ends) {
    size_t bytes = starts->item_bytes;
    if (ends->item_bytes != bytes || ends->items.stride != starts->items.stride ||
        (uintptr_t)ends->items.data != (uintptr_t)starts->items.data + bytes)
        return 0;
    starts->item_bytes += bytes;
    *ends = (ist_pipeline_array){0};
    return bytes;
}

#endif
