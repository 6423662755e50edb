#include "data/column.h"

#include <inttypes.h>

ist_status isti_column_measure(const ist_field *field, uint64_t capacity, size_t *bytes) {
    size_t own = 0;
    if (!isti_multiply(capacity, isti_column_width(field), &own) ||
        !isti_round_up(own, ISTI_STORAGE_ALIGNMENT, &own) || !isti_add(*bytes, own, bytes) ||
        *bytes > PTRDIFF_MAX)
        return ist_fail(IST_OUT_OF_MEMORY, "no address space has room for %" PRIu64 " rows of '%s'", capacity,
                        field->name);
    return IST_OK;
}
