/* The jagged vector, for containers that exchange rows with one. */
#ifndef ISTI_DATA_JAGGED_H
#define ISTI_DATA_JAGGED_H

#include <isthmus/jagged.h>

#include "data/jagged_layout.h"
#include "data/section.h"
#include "kernel/ref.h"

struct ist_jagged {
    isti_jagged_layout layout;
    isti_storage storage;
    bool is_column; /* of a table, which owns this struct and the block */
};

isti_section isti_jagged_section(const ist_jagged *jagged);

#endif
