/* The jagged vector, for containers that exchange rows with one. */
#ifndef ISTI_DATA_JAGGED_H
#define ISTI_DATA_JAGGED_H

#include <isthmus/jagged.h>

#include "data/jagged_layout.h"

struct ist_jagged {
    isti_jagged_layout layout;
    isti_storage storage;
};

/* Makes one of the first `row_count` rows in another block, which end at the layout's capacity. */
ist_status isti_jagged_extract(const isti_jagged_layout *layout, const isti_storage *storage,
                               uint64_t row_count, ist_resource *resource, ist_stream *stream,
                               ist_jagged **out);

#endif
